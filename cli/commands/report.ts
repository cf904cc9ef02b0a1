import { realpath } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
import { terminalSummary } from '../../reports/terminal-summary.ts';
import { judge } from '../../reports/verdict.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { REPORT_FILES, saveAndShow, writeReports } from '../../runner/outputs/outputs.ts';
import { readResultFile } from '../../runner/outputs/saved-file.ts';
import { outDirOfReport } from './out-dirs.ts';

export interface ReportFlags {
  readonly out?: string;
  readonly budget?: string[];
}

/** The profile stays beside the result, so a report elsewhere needs another way to it. */
function seenFrom(outDir: string, resultDir: string, result: Result): Result {
  const { profile } = result.run;
  if (profile === null) return result;
  const file = relative(outDir, resolve(resultDir, profile.file));
  return { ...result, run: { ...result.run, profile: { ...profile, file } } };
}

async function refuseToReplace(file: string, outDir: string): Promise<void> {
  const real = (path: string): Promise<string> => realpath(path).catch(() => path);
  const [input, folder] = [await real(file), await real(outDir)];
  if (REPORT_FILES.some((name) => join(folder, name) === input))
    throw new UsageError(`A report would take the place of ${file}. Rename it, or choose another folder with --out.`);
}

export function report(file: string, flags: ReportFlags): Promise<number> {
  return withDisposers(async (defer) => {
    const openOutDir = await reserveOutDir(outDirOfReport(flags, file), defer);
    const saved = await readResultFile(file);
    if (saved.mode === 'modelled' && flags.budget !== undefined) {
      throw new UsageError(
        `${file} is modelled, and does not keep the model's range, so other budgets cannot be settled from it. Put them in the scenario, and simulate again.`,
      );
    }
    const result = flags.budget === undefined ? saved : { ...saved, ...judge(saved, flags.budget, saved.doubts) };
    await refuseToReplace(file, flags.out ?? dirname(file));
    const outDir = await openOutDir(result.scenario.name);
    await saveAndShow(
      outDir,
      () => writeReports(outDir, seenFrom(outDir, dirname(file), result)),
      () => terminalSummary(result),
    );
    return EXIT_CODES[result.verdict];
  });
}
