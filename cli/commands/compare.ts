import { EXIT_CODES } from '../../contract/errors.ts';
import { share } from '../../contract/quantity-schemas.ts';
import { compareRuns } from '../../reports/comparison/compare.ts';
import { comparisonSummary } from '../../reports/comparison/comparison-summary.ts';
import type { NamedRun } from '../../reports/comparison/likeness.ts';
import { readResultFile } from '../../runner/outputs/saved-file.ts';
import { STACK_TARGET_KEYS } from '../../stack/scenario/stack-scenario.ts';
import { readOptionalFlag } from './flags.ts';

export interface CompareFlags {
  readonly baseline: string[];
  readonly candidate: string[];
  readonly tolerance?: string;
  readonly figure?: string[];
}

function readRuns(files: readonly string[]): Promise<NamedRun[]> {
  return Promise.all(files.map(async (name) => ({ name, result: await readResultFile(name) })));
}

export async function compare(flags: CompareFlags): Promise<number> {
  const tolerance = readOptionalFlag('--tolerance', flags.tolerance, share);
  const sides = { baseline: await readRuns(flags.baseline), candidate: await readRuns(flags.candidate) };
  const comparison = compareRuns(sides, { tolerance, figures: flags.figure, targetKeys: STACK_TARGET_KEYS });
  console.log(comparisonSummary(comparison));
  return EXIT_CODES[comparison.verdict];
}
