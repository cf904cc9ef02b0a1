import { realpath } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
import { terminalSummary } from '../../reports/terminal-summary.ts';
import { judge } from '../../reports/verdict.ts';
import { prepareOutDir, REPORT_FILES, writeReports } from '../running/outputs.ts';
import { readResultFile } from './result-file.ts';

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

export async function report(file: string, flags: ReportFlags): Promise<number> {
  const saved = await readResultFile(file);
  const result = flags.budget === undefined ? saved : { ...saved, ...judge(saved, flags.budget) };
  const outDir = await prepareOutDir(flags.out ?? dirname(file), result.scenario.name);
  const [input, folder] = [await realpath(file).catch(() => file), await realpath(outDir)];
  if (REPORT_FILES.some((name) => join(folder, name) === input))
    throw new UsageError(`A report would take the place of ${file}. Rename it, or choose another folder with --out.`);
  await writeReports(outDir, seenFrom(outDir, dirname(file), result));
  console.log(`${terminalSummary(result)}\n\nSaved in ${outDir}`);
  return EXIT_CODES[result.verdict];
}
