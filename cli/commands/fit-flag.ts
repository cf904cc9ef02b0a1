import { UsageError } from '../../contract/errors.ts';
import { needsOf } from '../../runner/machine/fit.ts';
import { largestFit } from '../../runner/machine/largest-fit.ts';
import { describeMachine } from '../../runner/machine/machine.ts';
import type { Overrides } from '../../runner/scenario-file/load.ts';
import { loadScenario } from '../scenarios.ts';

export interface FitFlags extends Overrides {
  readonly fit?: boolean;
  readonly agents?: string;
}

/** Turns `--fit` into `--viewers` where the scenario is too large for this machine, and says so. */
export async function withFittedViewers<Flags extends FitFlags>(nameOrFile: string, flags: Flags): Promise<Flags> {
  if (!flags.fit) return flags;
  if (flags.agents !== undefined)
    throw new UsageError('--fit sizes a run for this machine, so it cannot go with --agents.');
  const { scenario, kind } = await loadScenario(nameOrFile, flags);
  const machine = describeMachine();
  const smaller = largestFit(scenario, (scaled) => needsOf({ scenario: scaled, kind }, machine));
  if (smaller === undefined) return flags;
  console.log(`${smaller.notice}\n`);
  return { ...flags, viewers: String(smaller.viewers) };
}
