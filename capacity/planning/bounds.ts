/** The most viewers that one gateway can have, resource by resource. */

import { formatBytes } from '../../contract/format.ts';
import type { Judgement, Measurements } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { seatsOf } from '../../loadgen/plan/stays.ts';
import { judge } from '../../reports/verdict.ts';
import { audienceOf } from '../../runner/machine/sizing.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import type { Bound, Capacity, Deployment } from '../capacity-schema.ts';
import { formatBandwidth, formatJoinRate } from '../report/findings.ts';
import { searchOnce } from '../search/search.ts';
import type { Layout, Model } from '../simulation/model.ts';
import { simulate } from '../simulation/simulate.ts';
import { type CostLevel, FREE, withPacketHeaders } from '../simulation/unit-costs.ts';
import { memoryOf } from './gateway-memory.ts';
import type { Modeller } from './modelling.ts';

export interface Planning extends TargetedScenario {
  readonly capacity: Capacity & { readonly maxViewers: number };
  readonly deployment: Deployment;
  /** Joins a second of the scenario's fastest group, as it is written. */
  readonly joinRate: number;
}

const MOST_PER_GATEWAY = 5e6;

/** The audience with which `gathered` is worked out. Any will do for a share, if it is large enough to be smooth. */
const SAMPLE_VIEWERS = 10_000;
export const LEAST_JOINED = 0.95;

export const dedicated = ({ deployment }: Pick<Planning, 'deployment'>, gateways: number): Layout => ({
  kind: 'dedicated',
  gateways,
  bytesPerSecond: deployment.gatewayBytesPerSecond,
});

const withFreeCpu = (model: Model): Model => ({ ...model, costs: { ...model.costs, gateway: FREE, firstEventMs: 0 } });

export interface ModelOutcome {
  readonly measurements: Measurements;
  readonly missed: string[];
  readonly unchecked: string[];
  /** The largest share of the audience that one event was owed to. */
  readonly gathered: number;
}

/** Runs a model. A budget on a figure that the model does not have is neither kept nor missed. */
export function runModel(model: Model, { budgets }: Scenario): ModelOutcome {
  const { measurements, timeline } = simulate(model);
  const crowds = timeline.points.map(({ deliveries, events }) => (events > 0 ? deliveries / events : 0));
  const open = judge(measurements, budgets).budgets.filter(({ verdict }) => verdict !== null && verdict !== 'pass');
  const rules = (some: Judgement['budgets']): string[] => some.map(({ rule }) => rule);
  return {
    measurements,
    missed: rules(open.filter(({ value }) => value !== null)),
    unchecked: rules(open.filter(({ value }) => value === null)),
    gathered: Math.max(...crowds) / seatsOf(model.plan),
  };
}

/**
 * Gives a function for the viewers who had joined by a simulation's last event, as a share of those that the scenario
 * intends. If joins still queue then, the ages are those of a smaller crowd, and would let any audience pass.
 */
export function joinedShareOf(
  scenario: Scenario,
  modelOf: Modeller,
  gateways: number,
): (outcome: ModelOutcome) => number {
  const model = modelOf(SAMPLE_VIEWERS, { kind: 'dedicated', gateways, bytesPerSecond: Infinity });
  const meant = runModel(withFreeCpu(model), scenario).gathered;
  return ({ gathered }) => (meant > 0 ? gathered / meant : 1);
}

type Trouble = { readonly cause: NonNullable<Bound['cause']>; readonly rule?: string };

/** The model's bound for one resource, with the other unlimited. It is undefined if no audience keeps the budgets. */
export function modelledBound(
  { scenario, capacity, deployment }: Planning,
  modelOf: Modeller,
  resource: 'cpu' | 'bandwidth',
): Bound | undefined {
  const { gateways } = capacity.conditions;
  const bytesPerSecond = resource === 'cpu' ? Infinity : deployment.gatewayBytesPerSecond;
  const modelAt = (viewers: number): Model => {
    const model = modelOf(viewers * gateways, { kind: 'dedicated', gateways, bytesPerSecond });
    return resource === 'cpu' ? model : withFreeCpu(model);
  };
  const least = scenario.viewers.length;
  const { costs, eventsPerSecond } = modelAt(least);
  const cpuSeconds = (costs.gateway.deliveryMs + costs.gateway.followUpMs) / 1000;
  const secondsEach = Math.max(cpuSeconds, withPacketHeaders(costs.eventBytes) / bytesPerSecond);
  // Past this a gateway falls further behind with each event, though a short scenario may end before that shows.
  const most = Math.max(least, Math.floor(Math.min(MOST_PER_GATEWAY, 1 / eventsPerSecond / secondsEach)));
  const joinedShare = joinedShareOf(scenario, modelOf, gateways);
  const troubleAt = new Map<number, Trouble>();
  const { held, gaveOut } = searchOnce({ least, start: most, most }, (viewers) => {
    const outcome = runModel(modelAt(viewers), scenario);
    const [rule] = outcome.missed;
    if (rule !== undefined) troubleAt.set(viewers, { cause: 'budget', rule });
    else if (joinedShare(outcome) < LEAST_JOINED) troubleAt.set(viewers, { cause: 'joins' });
    return !troubleAt.has(viewers);
  });
  if (held === undefined) return undefined;
  const subject = resource === 'cpu' ? 'one core' : `a link of ${formatBandwidth(bytesPerSecond)}`;
  if (held === MOST_PER_GATEWAY) return { resource, viewers: held, note: 'No more was tried.' };
  const trouble = (gaveOut && troubleAt.get(gaveOut.load)) ?? { cause: 'events' };
  const failing = {
    budget: `misses ${trouble.rule}`,
    joins: 'has not let the crowd in by the last event',
    events: 'cannot keep up with the events',
  }[trouble.cause];
  return { resource, viewers: held, note: `With more, ${subject} ${failing}.`, ...trouble };
}

export function memoryBound({ capacity, deployment }: Planning, level: CostLevel): Bound | undefined {
  const memory = memoryOf(capacity, level);
  if (memory === undefined) return undefined;
  return {
    resource: 'memory',
    viewers: Math.max(0, Math.floor((deployment.gatewayMemoryBytes - memory.idleBytes) / memory.eachBytes)),
    note: `${formatBytes(memory.idleBytes)} idle and ${formatBytes(memory.eachBytes)} a viewer fill ${formatBytes(deployment.gatewayMemoryBytes)}.`,
  };
}

/** A plan never goes past where the real target gave out, and with no model it never goes past what was tried. */
export function measuredBounds({ scenario, capacity, joinRate }: Planning, hasModel: boolean): Bound[] {
  const { maxViewers, viewersLimit, maxJoinRate, joinRateLimit, conditions } = capacity;
  const why = (by: string): string =>
    by === 'target' ? 'The target gave out above' : 'With no model, the plan stays within';
  const bounds: Bound[] = [];
  if (!hasModel || viewersLimit.by === 'target') {
    const viewers = Math.max(1, Math.floor(maxViewers / conditions.gateways));
    bounds.push({ resource: 'measuredViewers', viewers, note: `${why(viewersLimit.by)} the audience that held.` });
  }
  if ((!hasModel || joinRateLimit.by === 'target') && maxJoinRate !== null && joinRate < Infinity) {
    const rate = maxJoinRate / conditions.gateways;
    bounds.push({
      resource: 'measuredJoins',
      viewers: Math.max(1, Math.floor((rate * audienceOf(scenario)) / joinRate)),
      note: `${why(joinRateLimit.by)} ${formatJoinRate(rate)}, which the scenario's ramps reach at this audience.`,
    });
  }
  return bounds;
}
