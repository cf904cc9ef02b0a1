import { UsageError } from '../../contract/errors.ts';
import { formatBytes } from '../../contract/format.ts';
import { median } from '../../reports/comparison/shift.ts';
import { workersFor } from '../../runner/machine/sizing.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import type { Bound, Capacity, CapacityPlan, Deployment } from '../capacity-schema.ts';
import { largestTrials } from '../report/trust.ts';
import { audienceTrial, peakJoinRate } from '../search/trial-shapes.ts';
import { type Layout, LEFT_OUT } from '../simulation/model.ts';
import type { CostLevel } from '../simulation/unit-costs.ts';
import { assumptionsOf, unknownsOf } from './assumptions.ts';
import { dedicated, measuredBounds, memoryBound, modelledBound, type Planning, runModel } from './bounds.ts';
import { curvesOf } from './curves.ts';
import { sizeFleets } from './fleets.ts';
import { generatorMachinesFor } from './generator-machines.ts';
import { playFleet, zoneLossOf } from './losses.ts';
import { ERROR_FACTORS, type RangeEnd } from './model-error.ts';
import { type Modeller, modellerFor } from './modelling.ts';
import { atRangeEnd } from './range-ends.ts';
import { wavesOf } from './waves.ts';

/** Compares the model with the largest trial that held, by simulating that trial as it was run. */
async function fitOf(planning: Planning): Promise<CapacityPlan['fit']> {
  const { scenario, capacity } = planning;
  const { maxViewers, machine, conditions, calibration } = capacity;
  const trials = largestTrials(capacity);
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

/** A link never carries more than its rate, but a time on it may be as much too low as any that the model gives. */
function bandwidthAt(end: RangeEnd, bound: Bound): Bound {
  if (end === 'low' || bound.cause === 'events') return bound;
  return { ...bound, viewers: Math.floor(bound.viewers / ERROR_FACTORS.high) };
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
  const measured = measuredBounds(planning, model !== undefined);
  const bandwidth = model && (modelledBound(planning, model.modelOf, 'bandwidth') ?? nobody('bandwidth'));
  const boundsAt = (level: CostLevel, ...modelledBounds: (Bound | undefined)[]): Bound[] =>
    [...measured, ...modelledBounds, memoryBound(planning, level)]
      .filter((bound) => bound !== undefined)
      .sort((a, b) => a.viewers - b.viewers);
  const bounds = boundsAt('value', bandwidth, model?.cpu);
  const [tightest] = bounds;
  if (!tightest?.viewers) {
    throw new UsageError(
      tightest?.resource === 'memory'
        ? `--gateway-memory: a gateway needs more than ${formatBytes(deployment.gatewayMemoryBytes)} with no viewer at all.`
        : '--gateway-bandwidth: on such a link the model holds the budgets at no audience.',
    );
  }
  const limitAt = (end: RangeEnd): number => {
    const cpu = model && (modelledBound(planning, atRangeEnd(model.modelOf, end), 'cpu') ?? nobody('cpu'));
    return boundsAt(end, bandwidth && bandwidthAt(end, bandwidth), cpu)[0]?.viewers ?? 0;
  };
  const limit = tightest.viewers;
  const limits = {
    bounds,
    limitRange: { low: Math.min(limit, limitAt('high')), high: Math.max(limit, limitAt('low')) },
  };
  const sizing = sizeFleets(capacity, limits, deployment);
  const outcomes = sizing.fleets.map(
    (fleet) => model && playFleet(planning, model.modelOf, deployment.audience, fleet),
  );
  return {
    ...sizing,
    ...limits,
    fleets: sizing.fleets.map((fleet, index) => {
      const { measurements, missed = [] } = outcomes[index] ?? {};
      const backP99Ms = measurements?.windows.during?.resyncTime.p99 ?? null;
      return {
        ...fleet,
        modelled: measurements ? { ageP99Ms: measurements.deliveryAge.p99, backP99Ms, missed } : null,
      };
    }),
    zoneLoss: model && zoneLossOf(planning, model.modelOf, limit),
    generatorMachines: await generatorMachinesFor(planning),
    ...(model ? curvesOf(planning, model.modelOf, tightest) : { curve: [] }),
    fit: model ? await fitOf(planning) : null,
    unknown: unknownsOf(planning, typeof modelled === 'string' ? modelled : undefined, outcomes[0]?.unchecked ?? []),
    assumptions: assumptionsOf(planning, model !== undefined),
    leftOut: [...LEFT_OUT],
  };
}
