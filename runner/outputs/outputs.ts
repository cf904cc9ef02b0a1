import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, SaveError } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';
import { CHART_SCRIPT, type ChartCode } from '../../reports/html/chart-blocks.ts';
import { reportHtml } from '../../reports/html/report-html.ts';
import { junitXml } from '../../reports/junit-xml.ts';
import { missesCsv } from '../../reports/misses-csv.ts';
import { summaryMarkdown } from '../../reports/summary-markdown.ts';
import { timelineCsv } from '../../reports/timeline-csv.ts';
import { browserScript } from './browser-script.ts';
import { setAside } from './out-dir.ts';

/** A reader sees the old file or the new one, and never a part. */
export async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text, { flush: true });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error;
  }
}

/** Saves a copy in the temporary folder, and gives a sentence that says where, or nothing if that fails too. */
async function saveCopy(name: string, text: string): Promise<string> {
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(tmpdir(), 'grandstand-unsaved-'));
    await writeAtomically(join(folder, name), text);
    return ` It is kept as ${join(folder, name)}`;
  } catch {
    if (folder !== undefined) await rm(folder, { recursive: true, force: true }).catch(() => undefined);
    return '';
  }
}

/** Saves data that cannot be made again. Throws a `SaveError`, once it has tried to keep a copy elsewhere. */
export async function saveJson(outDir: string, name: string, value: object): Promise<void> {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  try {
    await mkdir(outDir, { recursive: true });
    await writeAtomically(join(outDir, name), text);
  } catch (error) {
    const message = `${name} could not be saved in ${outDir}: ${messageOf(error)}.`;
    throw new SaveError(message + (await saveCopy(name, text)), value);
  }
}

/** Writes each document that it can, and then throws a `SaveError` that names the others. */
export async function saveDocuments<Value>(
  outDir: string,
  renderers: Readonly<Record<string, (value: Value) => string | Promise<string>>>,
  value: Value,
): Promise<void> {
  const failures: string[] = [];
  for (const [name, render] of Object.entries(renderers)) {
    try {
      await writeAtomically(join(outDir, name), await render(value));
    } catch (error) {
      failures.push(`${name} could not be saved in ${outDir}: ${messageOf(error)}.`);
    }
  }
  if (failures.length > 0) throw new SaveError(failures.join('\n'), value);
}

/** Prints what was found whether or not it can be saved. */
export async function saveAndShow(outDir: string, save: () => Promise<unknown>, show: () => string): Promise<void> {
  try {
    await save();
  } finally {
    console.log(show());
  }
  console.log(`\nSaved in ${outDir}`);
}

export async function readChartCode(): Promise<ChartCode> {
  const { resolve } = createRequire(import.meta.url);
  const read = (file: string): Promise<string> => readFile(file, 'utf8');
  return {
    library: await read(resolve('uplot/dist/uPlot.iife.min.js')),
    libraryStyle: await read(resolve('uplot/dist/uPlot.min.css')),
    script: await browserScript(CHART_SCRIPT),
  };
}

const RENDERERS: Record<string, (result: Result) => string | Promise<string>> = {
  'junit.xml': junitXml,
  'summary.md': summaryMarkdown,
  'timeline.csv': timelineCsv,
  'misses.csv': missesCsv,
  'report.html': async (result) => reportHtml(result, await readChartCode()),
};

export const REPORT_FILES: readonly string[] = Object.keys(RENDERERS);

export async function clearReports(outDir: string): Promise<void> {
  for (const report of REPORT_FILES) await rm(join(outDir, report), { force: true });
}

export async function clearOutputs(outDir: string): Promise<void> {
  await clearReports(outDir);
  await setAside(join(outDir, 'result.json'));
}

export const writeReports = (outDir: string, result: Result): Promise<void> => saveDocuments(outDir, RENDERERS, result);

/** The result goes first, since everything else can be made again from it. Throws a `SaveError`. */
export async function writeOutputs(outDir: string, result: Result): Promise<void> {
  await saveJson(outDir, 'result.json', result);
  await writeReports(outDir, result);
}
