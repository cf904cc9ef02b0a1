/** How a gateway's figures grow with its viewers, in the model. */

import { parseRule } from '../../contract/budget-rule.ts';
import { findFigure } from '../../contract/figure-path.ts';
import { nameWithScope, readFigure } from '../../reports/figures.ts';
import type { BindingCurve, Bound, CapacityPlan } from '../capacity-schema.ts';
import { dedicated, joinedShareOf, LEAST_JOINED, type ModelOutcome, type Planning, runModel } from './bounds.ts';
import { memoryOf } from './gateway-memory.ts';
import type { Modeller } from './modelling.ts';

const CURVE_POINTS = 12;

interface Sample extends ModelOutcome {
  /** For each gateway. */
  readonly viewers: number;
  readonly joinedShare: number;
}

/** From the smallest trial to a little past the limit, evenly on a logarithmic axis, and at the limit itself. */
function samplesOf(planning: Planning, modelOf: Modeller, limit: number): Sample[] {
  const { scenario, capacity } = planning;
  const { gateways } = capacity.conditions;
  const tried = capacity.trials.flatMap(({ kind, viewers }) => (kind === 'viewers' ? viewers : []));
  const least = scenario.viewers.length;
  const from = Math.max(least, Math.min(...tried, (limit * gateways) / 4));
  const to = Math.max(...tried, 1.5 * limit * gateways);
  const even = Array.from({ length: CURVE_POINTS }, (_, index) => from * (to / from) ** (index / (CURVE_POINTS - 1)));
  const audiences = new Set([...even, Math.max(least, limit * gateways)].map(Math.round).sort((a, b) => a - b));
  const joinedShare = joinedShareOf(scenario, modelOf, gateways);
  return [...audiences].map((audience) => {
    const outcome = runModel(modelOf(audience, dedicated(planning, gateways)), scenario);
    return { ...outcome, viewers: audience / gateways, joinedShare: joinedShare(outcome) };
  });
}

/** The figure whose limit sets the tightest bound. A bound that was measured has none, since trials show it. */
function bindingCurveOf(planning: Planning, bound: Bound, samples: readonly Sample[]): BindingCurve | undefined {
  const pointsOf = (read: (sample: Sample) => number | null): BindingCurve['points'] =>
    samples.flatMap((sample) => {
      const value = read(sample);
      return value === null ? [] : { viewers: sample.viewers, value };
    });
  const memory = memoryOf(planning.capacity, 'value');
  if (bound.resource === 'memory' && memory !== undefined) {
    const points = pointsOf(({ viewers }) => memory.idleBytes + viewers * memory.eachBytes);
    return { title: 'Memory of a gateway', unit: 'bytes', limit: planning.deployment.gatewayMemoryBytes, points };
  }
  if (bound.rule !== undefined) {
    const { path, unit, limit } = parseRule(bound.rule);
    const points = pointsOf(({ measurements }) => readFigure(measurements, path));
    return { title: nameWithScope(findFigure(path)), path, unit, limit, points };
  }
  if (bound.cause === 'joins') {
    const points = pointsOf(({ joinedShare }) => joinedShare);
    return { title: 'Viewers who are in by the last event', unit: 'share', limit: LEAST_JOINED, points };
  }
  if (bound.cause !== 'events') return undefined;
  const title = `Share of the ${bound.resource === 'cpu' ? 'core' : 'link'} that the events need`;
  return { title, unit: 'share', limit: 1, points: pointsOf(({ viewers }) => viewers / bound.viewers) };
}

/** An audience that has not all joined is not on `curve`, since its ages are those of fewer viewers than it says. */
export function curvesOf(planning: Planning, modelOf: Modeller, bound: Bound): Pick<CapacityPlan, 'curve' | 'binding'> {
  const samples = samplesOf(planning, modelOf, bound.viewers);
  const curve = samples.flatMap(({ viewers, joinedShare, measurements: { deliveryAge, joinTime } }) =>
    deliveryAge.p50 && deliveryAge.p99 && joinedShare >= LEAST_JOINED
      ? { viewers, ageP50Ms: deliveryAge.p50, ageP99Ms: deliveryAge.p99, joinP99Ms: joinTime.p99 }
      : [],
  );
  return { curve, binding: bindingCurveOf(planning, bound, samples) };
}
