import type { Layout, Model } from '../simulation/model.ts';
import type { SideCosts } from '../simulation/unit-costs.ts';
import { ERROR_FACTORS, type RangeEnd } from './model-error.ts';
import type { Modeller } from './modelling.ts';

/**
 * Makes models at one end of the range. Each CPU cost is the further of two: that end of what the trials gave, and the
 * median moved by the model's worst error. They are not added up, since the error holds the spread of real runs too.
 */
export function atRangeEnd(modelOf: Modeller, end: RangeEnd): Modeller {
  const further = (measured: number, median: number): number =>
    (end === 'high' ? Math.max : Math.min)(measured, median * ERROR_FACTORS[end]);
  function side(measured: SideCosts, median: SideCosts): SideCosts {
    const costs = { ...measured };
    for (const key of Object.keys(costs) as (keyof SideCosts)[]) costs[key] = further(measured[key], median[key]);
    return costs;
  }
  return (viewers: number, layout: Layout): Model => {
    const model = modelOf(viewers, layout, end);
    const { costs } = model;
    const median = modelOf(viewers, layout).costs;
    const moved = {
      gateway: side(costs.gateway, median.gateway),
      generator: side(costs.generator, median.generator),
      firstEventMs: further(costs.firstEventMs, median.firstEventMs),
    };
    return { ...model, costs: { ...costs, ...moved } };
  };
}
