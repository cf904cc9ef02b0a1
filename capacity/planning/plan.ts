import { UsageError } from '../../contract/errors.ts';
import { formatBytes } from '../../contract/format.ts';
import { median } from '../../reports/comparison/shift.ts';
import { workersFor } from '../../runner/machine/sizing.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import type { Bound, Capacity, CapacityPlan, Deployment, Fleet } from '../capacity-schema.ts';
import { fleetsFor } from '../report/fleets.ts';
import { audienceTrial, peakJoinRate } from '../search/trial-shapes.ts';
import { type Layout, LEFT_OUT } from '../simulation/model.ts';
import { type CostLevel, withPacketHeaders } from '../simulation/unit-costs.ts';
import { assumptionsOf, unknownsOf } from './assumptions.ts';
import {
  joinedInTimeTest,
  type ModelOutcome,
  measuredBounds,
  memoryBound,
  memoryOf,
  modelledBound,
  type Planning,
  runModel,
} from './bounds.ts';
import { generatorMachinesFor } from './generator-machines.ts';
import { type Modeller, modellerFor } from './modelling.ts';
import { wavesOf } from './waves.ts';

const CURVE_POINTS = 12;
const LOSS_AT_SHARE = 0.75;

const dedicated = ({ deployment }: Pick<Planning, 'deployment'>, gateways: number): Layout => ({
  kind: 'dedicated',
  gateways,
  bytesPerSecond: deployment.gatewayBytesPerSecond,
});

/**
 * Models the ages from the smallest trial to a little past the limit, evenly on a logarithmic axis. An audience that
 * has not all joined is left out, since its ages are those of fewer viewers than the axis says.
 */
function curveOf(planning: Planning, modelOf: Modeller, limit: number): CapacityPlan['curve'] {
  const { scenario, capacity } = planning;
  const { gateways } = capacity.conditions;
  const tried = capacity.trials.flatMap(({ kind, viewers }) => (kind === 'viewers' ? viewers : []));
  const from = Math.max(scenario.viewers.length, Math.min(...tried, (limit * gateways) / 4));
  const to = Math.max(...tried, 1.5 * limit * gateways);
  const hasJoinedInTime = joinedInTimeTest(scenario, modelOf, gateways);
  return Array.from({ length: CURVE_POINTS }, (_, index) => {
    const viewers = Math.round(from * (to / from) ** (index / (CURVE_POINTS - 1)));
    const outcome = runModel(modelOf(viewers, dedicated(planning, gateways)), scenario);
    const { p50, p99 } = outcome.measurements.deliveryAge;
    return p50 && p99 && hasJoinedInTime(outcome) ? { viewers: viewers / gateways, ageP50Ms: p50, ageP99Ms: p99 } : [];
  }).flat();
}

function modelFleet(planning: Planning, modelOf: Modeller, fleet: Omit<Fleet, 'modelled'>): ModelOutcome {
  const { scenario, deployment } = planning;
  const model = modelOf(deployment.audience, dedicated(planning, fleet.gateways));
  const atMs = Math.round(LOSS_AT_SHARE * scenario.duration);
  const loss = {
    atMs,
    forMs: scenario.duration - atMs,
    gateways: Array.from({ length: fleet.spare }, (_, index) => index),
  };
  return runModel(fleet.spare > 0 ? { ...model, outages: [loss] } : model, scenario);
}

/** Compares the model with the largest trial that held, by simulating that trial as it was run. */
async function fitOf(planning: Planning): Promise<CapacityPlan['fit']> {
  const { scenario, capacity } = planning;
  const { maxViewers, machine, conditions, calibration } = capacity;
  const trials = capacity.trials.filter(
    ({ kind, viewers, verdict }) => kind === 'viewers' && viewers === maxViewers && verdict === 'pass',
  );
  const asRun = audienceTrial(maxViewers, trials[0]?.joinsPerSecond ?? Infinity, await wavesOf(planning))(scenario);
  const targeted = { scenario: asRun, kind: planning.kind };
  const { gateways, loopback } = conditions;
  const layout: Layout =
    loopback && calibration.generator.deliveryUs && calibration.generator.joinUs
      ? { kind: 'shared', gateways, workers: workersFor(targeted, machine), cores: machine.cores }
      : dedicated(planning, gateways);
  const modelOf = await modellerFor(targeted, capacity);
  const modelledMs = runModel(modelOf(maxViewers, layout), asRun).measurements.deliveryAge.p99;
  const measuredMs = median(trials.flatMap(({ ageP99Ms }) => ageP99Ms ?? []));
  return modelledMs && measuredMs ? { measuredMs, modelledMs } : null;
}

/** The model and its bound on CPU, or why there is none. */
async function modelFor(planning: Planning): Promise<{ modelOf: Modeller; cpu: Bound } | string> {
  try {
    const modelOf = await modellerFor(planning, planning.capacity);
    const cpu = modelledBound(planning, modelOf, 'cpu');
    return cpu ? { modelOf, cpu } : 'The model holds the budgets at no audience.';
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

/** How many gateways an audience needs. null if no audience held, since there is then nothing to build on. */
export async function planCapacity(
  { scenario, kind }: TargetedScenario,
  found: Capacity,
  deployment: Deployment,
): Promise<CapacityPlan | null> {
  if (found.maxViewers === null) return null;
  const capacity = { ...found, maxViewers: found.maxViewers };
  const joinRate = peakJoinRate(scenario, await wavesOf({ scenario, kind }));
  const planning: Planning = { scenario, kind, capacity, deployment, joinRate };
  const modelled = await modelFor(planning);
  const model = typeof modelled === 'string' ? undefined : modelled;
  const nobody = (resource: Bound['resource']): Bound => ({ resource, viewers: 0, note: '' });
  const fixed = [
    ...measuredBounds(planning, model !== undefined),
    model && (modelledBound(planning, model.modelOf, 'bandwidth') ?? nobody('bandwidth')),
  ];
  const boundsAt = (level: CostLevel, cpu: Bound | undefined): Bound[] =>
    [...fixed, cpu, memoryBound(planning, level)]
      .filter((bound) => bound !== undefined)
      .sort((a, b) => a.viewers - b.viewers);
  const bounds = boundsAt('value', model?.cpu);
  const limit = bounds[0]?.viewers ?? 0;
  if (limit === 0) {
    throw new UsageError(
      bounds[0]?.resource === 'memory'
        ? `--gateway-memory: a gateway needs more than ${formatBytes(deployment.gatewayMemoryBytes)} with no viewer at all.`
        : '--gateway-bandwidth: on such a link the model holds the budgets at no audience.',
    );
  }
  const fewestAt = (level: CostLevel): number => {
    const cpu = model && (modelledBound(planning, model.modelOf, 'cpu', level) ?? nobody('cpu'));
    return Math.ceil(deployment.audience / Math.max(1, boundsAt(level, cpu)[0]?.viewers ?? 0));
  };
  const fewest = Math.ceil(deployment.audience / limit);

  const viewers = Math.max(1, Math.floor(limit * (1 - deployment.headroom)));
  const memory = memoryOf(capacity, 'value');
  const { bytesPerDelivery, eventsPerSecond } = capacity.calibration;
  const bytesPerSecond =
    bytesPerDelivery &&
    eventsPerSecond &&
    deployment.audience * withPacketHeaders(bytesPerDelivery.value) * eventsPerSecond.value;
  const memoryBytes = memory ? memory.idleBytes + Math.min(viewers, deployment.audience) * memory.eachBytes : null;
  const fleets = fleetsFor(deployment, { viewers, cores: model ? 1 : null, memoryBytes }, bytesPerSecond);
  const outcomes = fleets.map((fleet) => model && modelFleet(planning, model.modelOf, fleet));
  return {
    wishes: deployment,
    bounds,
    viewersPerGateway: viewers,
    fewestGateways: { low: Math.min(fewest, fewestAt('low')), value: fewest, high: Math.max(fewest, fewestAt('high')) },
    fleets: fleets.map((fleet, index) => {
      const { measurements, missed = [] } = outcomes[index] ?? {};
      const backP99Ms = measurements?.windows.during?.resyncTime.p99 ?? null;
      return {
        ...fleet,
        modelled: measurements ? { ageP99Ms: measurements.deliveryAge.p99, backP99Ms, missed } : null,
      };
    }),
    bytesPerSecond,
    generatorMachines: await generatorMachinesFor(planning),
    curve: model ? curveOf(planning, model.modelOf, limit) : [],
    fit: model ? await fitOf(planning) : null,
    unknown: unknownsOf(planning, typeof modelled === 'string' ? modelled : undefined, outcomes[0]?.unchecked ?? []),
    assumptions: assumptionsOf(planning, model !== undefined),
    leftOut: [...LEFT_OUT],
  };
}
