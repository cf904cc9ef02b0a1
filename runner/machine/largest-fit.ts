import { formatCount } from '../../contract/format.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { scaleViewers } from '../scenario-file/scale.ts';
import { type Need, shortfallsOf } from './fit.ts';
import { audienceOf } from './sizing.ts';

export interface SmallerRun {
  readonly viewers: number;
  /** Tells the user of the change, and how to run the whole scenario. */
  readonly notice: string;
}

/** The next number down that has two significant digits. */
function roundNumberBelow(count: number): number {
  const step = 10 ** Math.max(0, String(count - 1).length - 2);
  return Math.floor((count - 1) / step) * step;
}

/** The largest round audience that fits. Undefined if the scenario fits as it is, or with no audience at all. */
export function largestFit(scenario: Scenario, needsOf: (scenario: Scenario) => Need[]): SmallerRun | undefined {
  const shortfalls = shortfallsOf(needsOf(scenario));
  if (shortfalls.length === 0) return undefined;
  const audience = audienceOf(scenario);
  const least = scenario.viewers.length;
  for (let viewers = roundNumberBelow(audience); viewers >= least; viewers = roundNumberBelow(viewers)) {
    if (shortfallsOf(needsOf(scaleViewers(scenario, viewers))).length > 0) continue;
    const change = `${formatCount(audience)} viewers do not fit this machine, so this run has ${formatCount(viewers)}.`;
    return { viewers, notice: [change, ...shortfalls].join('\n') };
  }
  return undefined;
}
