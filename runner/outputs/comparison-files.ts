import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunComparison, Sides } from '../../reports/comparison/compare.ts';
import { comparisonHtml } from '../../reports/comparison/comparison-html.ts';
import { comparisonJunit } from '../../reports/comparison/comparison-junit.ts';
import { comparisonMarkdown } from '../../reports/comparison/comparison-markdown.ts';
import { readChartCode, saveDocuments } from './outputs.ts';

interface Compared {
  readonly comparison: RunComparison;
  readonly sides: Sides;
}

/** No name is that of a run's report, so a comparison can share a run's folder. */
const RENDERERS: Record<string, (compared: Compared) => string | Promise<string>> = {
  'comparison.junit.xml': ({ comparison, sides }) => comparisonJunit(comparison, sides),
  'comparison.md': ({ comparison, sides }) => comparisonMarkdown(comparison, sides),
  'comparison.html': async ({ comparison, sides }) => comparisonHtml(comparison, sides, await readChartCode()),
};

export async function clearComparison(outDir: string): Promise<void> {
  for (const name of Object.keys(RENDERERS)) await rm(join(outDir, name), { force: true });
}

export const writeComparison = (outDir: string, compared: Compared): Promise<void> =>
  saveDocuments(outDir, RENDERERS, compared);
