import type { FaultSpec } from '../../contract/fault-schema.ts';
import { formatCount, formatMs } from '../../contract/format.ts';
import { RESULT_FORMAT_VERSION, type Result } from '../../contract/result.ts';
import { joinRateOf } from '../../loadgen/plan/plan-groups.ts';
import { counted } from '../../reports/headline.ts';
import { judge } from '../../reports/verdict.ts';
import { audienceOf } from '../../runner/machine/sizing.ts';
import { VERSION } from '../../runner/package-root.ts';
import { newRunId } from '../../runner/run-scenario.ts';
import type { ResolvedScenario } from '../../runner/scenario-file/load.ts';
import type { Capacity } from '../capacity-schema.ts';
import { conditionsOf, formatBandwidth, formatJoinRate, reachOf } from '../report/findings.ts';
import { type Layout, LEFT_OUT, type Model } from '../simulation/model.ts';
import { simulate } from '../simulation/simulate.ts';
import { modellerFor } from './modelling.ts';

function describe(layout: Layout): string {
  const gateways = counted(layout.gateways, 'gateway');
  return layout.kind === 'dedicated'
    ? `Dedicated layout: ${gateways}, each with a core and ${formatBandwidth(layout.bytesPerSecond)} to itself, and no load generator.`
    : `Shared layout: ${gateways} and ${counted(layout.workers, 'worker')} on the ${counted(layout.cores, 'core')} of one machine.`;
}

/** Pings go by the clock and not by the event, so their share of a delivery's cost depends on the rate. */
function rateCaveat({ eventsPerSecond }: Model, { calibration }: Capacity): string[] {
  const calibrated = calibration.eventsPerSecond?.value ?? eventsPerSecond;
  if (eventsPerSecond >= calibrated / 1.5 && eventsPerSecond <= calibrated * 1.5) return [];
  return [
    `Costs were measured at ${formatCount(calibrated)} events a second. At ${formatCount(eventsPerSecond)}, a real delivery is likely to cost ${eventsPerSecond < calibrated ? 'more' : 'less'}, since it carries another share of the pings.`,
  ];
}

function crowdingCaveat({ layout }: Model, { calibration }: Capacity): string[] {
  if (layout.kind !== 'shared' || layout.gateways + layout.workers <= layout.cores || calibration.crowding) return [];
  return [
    'Its processes outnumber the cores, which makes a delivery dearer. The calibration does not say by how much.',
  ];
}

/** The gateways that carry the audience at the worst moment. If all are down, it comes back to all of them. */
function fewestServing({ layout, outages }: Model): number {
  const downAt = (ms: number): number =>
    new Set(outages.flatMap(({ atMs, forMs, gateways }) => (atMs <= ms && ms < atMs + forMs ? gateways : []))).size;
  return Math.min(layout.gateways, ...outages.map(({ atMs }) => layout.gateways - downAt(atMs) || layout.gateways));
}

/** The same for the calibration's trials, as far as its saved scenario shows. */
function fewestTried({ conditions, scenario }: Capacity): number {
  const faults = (scenario.faults ?? []) as readonly Partial<FaultSpec>[];
  const losesOne = faults.some(({ kill, which }) => kill === 'gateway' && which !== 'all');
  return Math.max(1, conditions.gateways - Number(losesOne));
}

/** What the real trials say against a pass. A server may give out for reasons that no cost shows, such as a limit. */
function doubtsFromTrials(model: Model, peakViewers: number, capacity: Capacity): string[] {
  const { plan, layout } = model;
  const { maxViewers, viewersLimit, maxJoinRate, joinRateLimit, conditions } = capacity;
  const joinRate = Math.max(...plan.groups.map((group) => joinRateOf(group).peak));
  const fit = capacity.plan?.fit ?? null;
  return [
    fit !== null &&
      fit.measuredMs > 2 * fit.modelledMs &&
      `For the calibration's own largest trial the model gives a p99 age of ${formatMs(fit.modelledMs)}, and ${formatMs(fit.measuredMs)} was measured. Calibrate again on a machine with nothing else to do.`,
    viewersLimit.by === 'target' &&
      peakViewers / fewestServing(model) > (maxViewers ?? 0) / fewestTried(capacity) &&
      `A gateway has more viewers than a real one held: the target gave out at ${formatCount(viewersLimit.at)} on ${counted(conditions.gateways, 'gateway')}.`,
    joinRateLimit.by === 'target' &&
      joinRate / layout.gateways > (maxJoinRate ?? 0) / conditions.gateways &&
      `Each gateway gets joins faster than a real one took them: the target gave out at ${formatJoinRate(joinRateLimit.at)} on ${counted(conditions.gateways, 'gateway')}.`,
  ].filter((doubt) => doubt !== false);
}

/** Simulates a scenario. It passes only if it does so at the highest costs that were measured too. */
export async function modelledResult(loaded: ResolvedScenario, capacity: Capacity, layout: Layout): Promise<Result> {
  const { scenario } = loaded;
  const viewers = audienceOf(scenario);
  const { modelOf, script } = await modellerFor(scenario, capacity);
  const model = modelOf(viewers, layout);
  const { measurements, elapsedMs, ...details } = simulate(model);
  if (judge(measurements, scenario.budgets).verdict === 'pass') {
    const dearer = judge(simulate(modelOf(viewers, layout, 'high')).measurements, scenario.budgets);
    measurements.generator.problems.push(
      ...dearer.reasons.map((reason) => `At the highest costs that the calibration measured: ${reason}`),
      ...doubtsFromTrials(model, measurements.viewers.peak, capacity),
    );
  }
  const judgement = judge(measurements, scenario.budgets);
  return {
    formatVersion: RESULT_FORMAT_VERSION,
    mode: 'modelled',
    ...judgement,
    notChecked: [...judgement.notChecked, ...LEFT_OUT.map((what) => `Left out of the model. ${what}`)],
    ...measurements,
    ...details,
    examples: [],
    finalState: null,
    run: {
      id: newRunId(),
      startedAt: new Date().toISOString(),
      elapsed: elapsedMs,
      interrupted: false,
      flaw: null,
      designViewers: script.designViewers,
      model: [
        describe(layout),
        `${reachOf(capacity, viewers, viewers / layout.gateways)} ${conditionsOf(capacity)}`,
        ...rateCaveat(model, capacity),
        ...crowdingCaveat(model, capacity),
      ],
      profile: null,
    },
    scenario: loaded.shown,
    machine: capacity.machine,
    agents: [],
    versions: { ...capacity.versions, grandstand: VERSION },
  };
}
