import { EXIT_CODES, messageOf, UsageError } from '../../contract/errors.ts';
import { readShare } from '../../contract/units.ts';
import { compareRuns } from '../../reports/comparison/compare.ts';
import { comparisonSummary } from '../../reports/comparison/comparison-summary.ts';
import type { NamedRun } from '../../reports/comparison/likeness.ts';
import { readResultFile } from '../../runner/outputs/saved-file.ts';
import { STACK_TARGET_KEYS } from '../../stack/scenario/stack-scenario.ts';

export interface CompareFlags {
  readonly baseline: string[];
  readonly candidate: string[];
  readonly tolerance?: string;
  readonly figure?: string[];
}

function readTolerance(text: string): number {
  try {
    return readShare(text);
  } catch (error) {
    throw new UsageError(`--tolerance: ${messageOf(error)}`);
  }
}

function readRuns(files: readonly string[]): Promise<NamedRun[]> {
  return Promise.all(files.map(async (name) => ({ name, result: await readResultFile(name) })));
}

export async function compare(flags: CompareFlags): Promise<number> {
  const tolerance = flags.tolerance === undefined ? undefined : readTolerance(flags.tolerance);
  const sides = { baseline: await readRuns(flags.baseline), candidate: await readRuns(flags.candidate) };
  const comparison = compareRuns(sides, { tolerance, figures: flags.figure, targetKeys: STACK_TARGET_KEYS });
  console.log(comparisonSummary(comparison));
  return EXIT_CODES[comparison.verdict];
}
