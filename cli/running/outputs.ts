import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
import { BROWSER_MODULES, type ChartCode, reportHtml } from '../../reports/html/report-html.ts';
import { junitXml } from '../../reports/junit-xml.ts';
import { summaryMarkdown } from '../../reports/summary-markdown.ts';
import { timelineCsv } from '../../reports/timeline-csv.ts';
import { PACKAGE_ROOT } from '../package-root.ts';

const RESULTS_FOLDER = 'grandstand-results';

/** Makes the folder for a command's outputs before the work starts, so that no run ends with nowhere to go. */
export async function prepareOutDir(chosen: string | undefined, name: string): Promise<string> {
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const outDir =
    chosen ?? join(RESULTS_FOLDER, `${name.replace(/[^\p{L}\p{N}_-]+/gu, '-').slice(0, 60)}-${stamp}-${process.pid}`);
  try {
    await mkdir(outDir, { recursive: true });
  } catch (error) {
    throw new StartError(`The output folder cannot be made: ${messageOf(error)}`);
  }
  return outDir;
}

/** A reader sees the old file or the new one, and never a part. */
export async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, file);
}

export async function readChartCode(): Promise<ChartCode> {
  const { resolve } = createRequire(import.meta.url);
  const read = (file: string | URL): Promise<string> => readFile(file, 'utf8');
  return {
    library: await read(resolve('uplot/dist/uPlot.iife.min.js')),
    libraryStyle: await read(resolve('uplot/dist/uPlot.min.css')),
    modules: await Promise.all(BROWSER_MODULES.map((path) => read(new URL(`dist/${path}`, PACKAGE_ROOT)))),
  };
}

const RENDERERS: Record<string, (result: Result) => string | Promise<string>> = {
  'junit.xml': junitXml,
  'summary.md': summaryMarkdown,
  'timeline.csv': timelineCsv,
  'report.html': async (result) => reportHtml(result, await readChartCode()),
};

export const REPORT_FILES: readonly string[] = Object.keys(RENDERERS);

/** The folder for a run. If it then cannot start or crashes, an earlier run's pass must not be taken for its own. */
export async function prepareRunDir(chosen: string | undefined, name: string): Promise<string> {
  const outDir = await prepareOutDir(chosen, name);
  const result = join(outDir, 'result.json');
  if (!existsSync(result)) return outDir;
  await rename(result, `${result}.previous`);
  for (const report of REPORT_FILES) await rm(join(outDir, report), { force: true });
  return outDir;
}

export async function writeReports(outDir: string, result: Result): Promise<void> {
  for (const [name, render] of Object.entries(RENDERERS))
    await writeAtomically(join(outDir, name), await render(result));
}

/** The result goes first, since everything else can be made again from it. */
export async function writeOutputs(outDir: string, result: Result): Promise<void> {
  await writeAtomically(join(outDir, 'result.json'), `${JSON.stringify(result, null, 2)}\n`);
  await writeReports(outDir, result);
}
