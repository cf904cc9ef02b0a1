/**
 * How often `compare` is right on real runs:
 *
 *   npx jiti bench/compare-trial.ts <pool folder> [--runs 30] [--viewers 2000] [--duration 15s] [--seed 1]
 *
 * It fills the folder with runs of `steady`, keeping those that are there, and draws five runs a side from them. The
 * regressions are real results whose ages were multiplied afterwards, since a really slower link is another load.
 */

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { formatCount, formatMs } from '../contract/format.ts';
import { type Random, seededRandom } from '../contract/random.ts';
import type { Latency, Verdict } from '../contract/result.ts';
import { compareRuns } from '../reports/comparison/compare.ts';
import type { NamedRun } from '../reports/comparison/likeness.ts';
import { median } from '../reports/comparison/shift.ts';
import { readFigure } from '../reports/figures.ts';
import { textTable } from '../reports/text-table.ts';
import { readResultFile } from '../runner/outputs/saved-file.ts';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const RUNS_A_SIDE = 5;
const SLOWDOWN = 1.5;
/** Twenty draws are a rough measure, so the same trial is also made many times over. */
const MANY_DRAWS = 1000;

type Percentile = keyof Latency['floor'];

const TRIALS: readonly { name: string; draws: number; slowed: readonly Percentile[] }[] = [
  { name: 'identical set-ups', draws: 20, slowed: [] },
  { name: `every age × ${SLOWDOWN} (scaled)`, draws: 10, slowed: ['p50', 'p90', 'p99', 'p999', 'max'] },
  { name: `p99 age alone × ${SLOWDOWN} (scaled)`, draws: 10, slowed: ['p99', 'p999', 'max'] },
];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '30' },
    viewers: { type: 'string', default: '2000' },
    duration: { type: 'string', default: '15s' },
    seed: { type: 'string', default: '1' },
  },
});

async function fillPool(folder: string): Promise<NamedRun[]> {
  mkdirSync(folder, { recursive: true });
  const files = (): string[] =>
    readdirSync(folder)
      .sort()
      .map((name) => join(folder, name, 'result.json'))
      .filter(existsSync);
  for (let have = files().length; have < Number(flags.runs); have++) {
    console.error(`Run ${have + 1} of ${flags.runs}`);
    const size = ['--viewers', flags.viewers, '--duration', flags.duration];
    const run = spawnSync(process.execPath, [MAIN, 'run', 'steady', ...size, '--out', join(folder, `${Date.now()}`)]);
    if (files().length === have) throw new Error(`The run gave no result: ${run.stderr}`);
  }
  return Promise.all(files().map(async (name) => ({ name, result: await readResultFile(name) })));
}

function slow({ name, result }: NamedRun, percentiles: readonly Percentile[]): NamedRun {
  const deliveryAge = structuredClone(result.deliveryAge);
  for (const key of percentiles) {
    const addedMs = (deliveryAge[key] ?? 0) * (SLOWDOWN - 1);
    for (const ages of [deliveryAge, deliveryAge.floor]) ages[key] = (ages[key] ?? 0) + addedMs;
  }
  return { name, result: { ...result, deliveryAge } };
}

function tally(pool: readonly NamedRun[], slowed: readonly Percentile[], draws: number, random: Random): string[] {
  const verdicts: Record<Verdict, number> = { pass: 0, inconclusive: 0, fail: 0 };
  const doubted = new Map<string, number>();
  for (let draw = 0; draw < draws; draw++) {
    const rest = [...pool];
    const side = (): NamedRun[] =>
      Array.from({ length: RUNS_A_SIDE }).flatMap(() => rest.splice(Math.floor(random() * rest.length), 1));
    const { verdict, changes } = compareRuns({ baseline: side(), candidate: side().map((run) => slow(run, slowed)) });
    verdicts[verdict]++;
    for (const { path } of changes.filter((change) => change.verdict !== 'pass'))
      doubted.set(path, (doubted.get(path) ?? 0) + 1);
  }
  const figures = [...doubted].map(([path, count]) => `${path} ${count}`).join(', ');
  return [...[draws, ...Object.values(verdicts)].map(formatCount), figures];
}

function spreadOf(pool: readonly NamedRun[], path: string): string[] {
  const values = pool.flatMap(({ result }) => readFigure(result, path) ?? []);
  const middle = median(values);
  // Scaled so that it is the standard deviation where the noise is log-normal.
  const spread = 1.4826 * median(values.map((value) => Math.abs(Math.log(value / middle))));
  return [path, ...[Math.min(...values), middle, Math.max(...values)].map(formatMs), `${Math.round(spread * 100)}%`];
}

const [folder] = positionals;
if (folder === undefined) throw new Error('Name a folder for the pool of runs.');
const pool = await fillPool(folder);
if (pool.length < 2 * RUNS_A_SIDE) throw new Error(`The pool needs ${2 * RUNS_A_SIDE} runs and has ${pool.length}.`);

const passed = pool.filter(({ result }) => result.verdict === 'pass').length;
const spreads = ['deliveryAge.p50', 'deliveryAge.p99', 'joinTime.p99'].map((path) => spreadOf(pool, path));
const counts = TRIALS.flatMap(({ name, draws, slowed }) =>
  [draws, MANY_DRAWS].map((times) => [name, ...tally(pool, slowed, times, seededRandom(Number(flags.seed), name))]),
);
console.log(
  [
    `${pool.length} runs, of which ${passed} passed. Seed ${flags.seed}.`,
    ...textTable([['Figure', 'Least', 'Median', 'Most', 'Spread'], ...spreads]),
    '',
    ...textTable([['Trial', 'Draws', 'Pass', 'Inconclusive', 'Fail', 'Figures that did not pass'], ...counts]),
  ].join('\n'),
);
