import type { Doubt } from '../../contract/doubt.ts';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import { counted, formatCount, formatMs } from '../../contract/format.ts';
import { RESULT_FORMAT_VERSION, type Result } from '../../contract/result.ts';
import { joinRateOf } from '../../loadgen/plan/plan-groups.ts';
import { stateDoubt } from '../../reports/doubts.ts';
import { audienceOf } from '../../runner/machine/sizing.ts';
import { VERSION } from '../../runner/package-root.ts';
import { newRunId } from '../../runner/run-scenario.ts';
import type { ResolvedScenario } from '../../runner/targets/target.ts';
import type { Capacity } from '../capacity-schema.ts';
import { formatBandwidth, formatJoinRate } from '../report/findings.ts';
import { conditionsOf, ERROR_SENTENCE, measuredAgesOf, noiseWarning, reachOf } from '../report/trust.ts';
import type { Layout, Model } from '../simulation/model.ts';
import { simulate } from '../simulation/simulate.ts';
import { judgeModelled, type ModelledFigures, rangeOf } from './modelled-verdict.ts';
import { modellerFor } from './modelling.ts';
import { atRangeEnd } from './range-ends.ts';

const RANGED_FIGURES = { 'deliveryAge.p99': 'the p99 delivery age', 'joinTime.p99': 'the p99 join time' };

function describe(layout: Layout): string {
  const gateways = counted(layout.gateways, 'gateway');
  return layout.kind === 'dedicated'
    ? `Dedicated layout: ${gateways}, each with a core and ${formatBandwidth(layout.bytesPerSecond)} to itself, and no load generator.`
    : `Shared layout: ${gateways} and ${counted(layout.workers, 'worker')} on the ${counted(layout.cores, 'core')} of one machine.`;
}

/** Pings are sent on a timer and not for each event, so their share of a delivery's cost depends on the event rate. */
function rateCaveat({ eventsPerSecond }: Model, { calibration }: Capacity): string[] {
  const calibrated = calibration.eventsPerSecond?.value ?? eventsPerSecond;
  if (eventsPerSecond >= calibrated / 1.5 && eventsPerSecond <= calibrated * 1.5) return [];
  return [
    `Costs were measured at ${counted(calibrated, 'event')} a second. At ${formatCount(eventsPerSecond)}, a real delivery is likely to cost ${eventsPerSecond < calibrated ? 'more' : 'less'}, since it carries another share of the pings.`,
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

/** The gateways that carried the audience at the worst moment of a trial, as far as the saved scenario shows. */
function fewestTried({ conditions, scenario }: Capacity): number {
  const faults = (scenario.faults ?? []) as readonly Partial<FaultSpec>[];
  const losesOne = faults.some(({ kill, which }) => kill === 'gateway' && which !== 'all');
  return Math.max(1, conditions.gateways - Number(losesOne));
}

/**
 * Reasons from the real trials to doubt a pass. A server may give out for a reason that no cost shows, such as a limit.
 */
function doubtsFromTrials(model: Model, peakViewers: number, capacity: Capacity): Doubt[] {
  const { plan, layout } = model;
  const { maxViewers, viewersLimit, maxJoinRate, joinRateLimit, conditions } = capacity;
  const joinRate = Math.max(...plan.groups.map((group) => joinRateOf(group).peak));
  const fit = capacity.plan?.fit ?? null;
  const { gateways } = conditions;
  const doubts: Doubt[] = [];
  if (fit !== null && fit.measuredMs > 2 * fit.modelledMs)
    doubts.push({ kind: 'modelMisfit', modelledMs: fit.modelledMs, measured: measuredAgesOf(capacity) });
  if (viewersLimit.by === 'target' && peakViewers / fewestServing(model) > (maxViewers ?? 0) / fewestTried(capacity))
    doubts.push({ kind: 'modelBeyondViewers', limit: formatCount(viewersLimit.at), gateways });
  if (joinRateLimit.by === 'target' && joinRate / layout.gateways > (maxJoinRate ?? 0) / gateways)
    doubts.push({ kind: 'modelBeyondJoinRate', limit: formatJoinRate(joinRateLimit.at), gateways });
  return doubts;
}

function rangeSentence(figures: ModelledFigures): string[] {
  const ranges = Object.entries(RANGED_FIGURES).flatMap(([path, name]) => {
    const range = rangeOf(figures, path);
    return range ? `${name} is ${range.map(formatMs).join(' to ')}` : [];
  });
  return ranges.length > 0 ? [`Across the model's range, ${ranges.join(', and ')}. ${ERROR_SENTENCE}`] : [];
}

/** Simulates a scenario at the median costs, and at both ends of the model's range. */
export async function modelledResult(loaded: ResolvedScenario, capacity: Capacity, layout: Layout): Promise<Result> {
  const { scenario } = loaded;
  const viewers = audienceOf(scenario);
  const modelOf = await modellerFor(loaded, capacity);
  const model = modelOf(viewers, layout);
  const { measurements, elapsedMs, ...details } = simulate(model);
  const ends = (['low', 'high'] as const).map(
    (end) => simulate(atRangeEnd(modelOf, end)(viewers, layout)).measurements,
  );
  const figures = { usual: measurements, ends };
  const judgement = judgeModelled(figures, scenario.budgets);
  const doubts =
    judgement.verdict === 'fail' ? [] : doubtsFromTrials(model, measurements.viewers.peak, capacity).map(stateDoubt);
  return {
    formatVersion: RESULT_FORMAT_VERSION,
    mode: 'modelled',
    ...judgement,
    verdict: doubts.length > 0 ? 'inconclusive' : judgement.verdict,
    reasons: [...judgement.reasons, ...doubts.map(({ text }) => text)],
    doubts: [...judgement.doubts, ...doubts],
    ...measurements,
    ...details,
    examples: [],
    topics: null,
    moments: {},
    finalState: null,
    run: {
      id: newRunId(),
      startedAt: new Date().toISOString(),
      elapsed: elapsedMs,
      interrupted: false,
      flaw: null,
      designViewers: loaded.kind.outline(scenario).designViewers ?? null,
      model: [
        describe(layout),
        `${reachOf(capacity, viewers, viewers / layout.gateways)} ${conditionsOf(capacity)}`,
        ...rangeSentence(figures),
        ...noiseWarning(capacity),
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
