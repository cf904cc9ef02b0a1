import { EXIT_CODES } from '../../contract/errors.ts';
import { share } from '../../contract/quantity-schemas.ts';
import { compareRuns } from '../../reports/comparison/compare.ts';
import { comparisonSummary } from '../../reports/comparison/comparison-summary.ts';
import type { NamedRun } from '../../reports/comparison/likeness.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { writeComparison } from '../../runner/outputs/comparison-files.ts';
import { reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { saveAndShow } from '../../runner/outputs/outputs.ts';
import { readResultFile } from '../../runner/outputs/saved-file.ts';
import { STACK_TARGET_KEYS } from '../../stack/scenario/stack-scenario.ts';
import { readOptionalFlag } from './flags.ts';
import { outDirOfCompare } from './out-dirs.ts';

export interface CompareFlags {
  readonly baseline: string[];
  readonly candidate: string[];
  readonly tolerance?: string;
  readonly figure?: string[];
  readonly out?: string;
}

function readRuns(files: readonly string[]): Promise<NamedRun[]> {
  return Promise.all(files.map(async (name) => ({ name, result: await readResultFile(name) })));
}

export function compare(flags: CompareFlags): Promise<number> {
  return withDisposers(async (defer) => {
    const openOutDir = await reserveOutDir(outDirOfCompare(flags), defer);
    const tolerance = readOptionalFlag('--tolerance', flags.tolerance, share);
    const sides = { baseline: await readRuns(flags.baseline), candidate: await readRuns(flags.candidate) };
    const comparison = compareRuns(sides, { tolerance, figures: flags.figure, targetKeys: STACK_TARGET_KEYS });
    const summary = comparisonSummary(comparison);
    if (flags.out === undefined) console.log(summary);
    else {
      const outDir = await openOutDir('comparison');
      await saveAndShow(
        outDir,
        () => writeComparison(outDir, { comparison, sides }),
        () => summary,
      );
    }
    return EXIT_CODES[comparison.verdict];
  });
}
