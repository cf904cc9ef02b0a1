// Calibrates on one gateway, makes real runs that the model was not fitted to, and prints how far off it is,
// as the table for docs/reference/capacity-model.md. Build first.
//   npx jiti bench/model-trial.ts [--cache DIR] [--scale 0.1] [--only NAME]...
// Real runs are kept in the cache, so a second go takes seconds. They need a machine with nothing else to do.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import type { Capacity } from '../capacity/capacity-schema.ts';
import { readCapacityFile } from '../capacity/planning/capacity-file.ts';
import { modelledResult } from '../capacity/planning/modelled-result.ts';
import { calibrate } from '../capacity/search/calibrate.ts';
import { layoutFor } from '../cli/commands/simulate.ts';
import { loadScenario } from '../cli/scenarios.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { median } from '../reports/comparison/shift.ts';
import { readResultFile } from '../runner/outputs/saved-file.ts';
import { PACKAGE_ROOT } from '../runner/package-root.ts';
import { CALIBRATION, CALIBRATION_VIEWERS, CASES, type ModelCase } from './model-trial-cases.ts';

const MAIN = fileURLToPath(new URL('dist/cli/main.js', PACKAGE_ROOT));
/** Seven minutes, less the time that a run takes to stop. */
const COLLECT_WITHIN_MS = 410_000;
const GOAL = 0.25;

const FIGURES: Record<string, (result: Result) => number | null> = {
  'Age p50': ({ deliveryAge }) => deliveryAge.p50,
  'Age p99': ({ deliveryAge }) => deliveryAge.p99,
  'Join p99': ({ joinTime }) => joinTime.p99,
};

const { values } = parseArgs({
  options: {
    cache: { type: 'string' },
    scale: { type: 'string', default: '1' },
    only: { type: 'string', multiple: true },
  },
});
const scale = Number(values.scale);
if (!(scale > 0 && scale <= 1)) throw new Error('--scale must be above 0 and at most 1.');
const cache = join(values.cache ?? 'grandstand-results/model-trial', `scale-${scale}`);
const deadlineMs = performance.now() + COLLECT_WITHIN_MS;

const scenarioFile = ({ name }: ModelCase): string => join(cache, `${name}.json`);
const doneFile = ({ name }: ModelCase): string => join(cache, name, 'done');

function collect(modelCase: ModelCase, command: string, ...flags: string[]): void {
  const leftMs = Math.floor(deadlineMs - performance.now());
  if (existsSync(doneFile(modelCase)) || leftMs < 1000 * modelCase.seconds) return;
  console.error(`${modelCase.title} (${formatMs(leftMs)} left)`);
  writeFileSync(scenarioFile(modelCase), JSON.stringify(modelCase.scenario(scale)));
  const args = [MAIN, command, scenarioFile(modelCase), '--out', join(cache, modelCase.name), ...flags];
  const { status } = spawnSync(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'], timeout: leftMs });
  // Whatever its verdict, a run that came to one is a measurement, and is never taken again for a better one.
  if (status === 0 || status === 1 || status === 3) writeFileSync(doneFile(modelCase), '');
}

/** From the saved trials, so that a change to the calibration needs no new runs either. */
async function recalibrated(): Promise<Capacity> {
  const folder = join(cache, CALIBRATION.name);
  const capacity = await readCapacityFile(join(folder, 'capacity.json'));
  const runs = await Promise.all(
    capacity.trials.map(async (trial) => ({
      trial,
      result: await readResultFile(join(folder, trial.folder, 'result.json')),
    })),
  );
  return { ...capacity, calibration: calibrate(runs, capacity.conditions.gateways) };
}

mkdirSync(cache, { recursive: true });
collect(CALIBRATION, 'capacity', '--max-viewers', String(Math.ceil(CALIBRATION_VIEWERS * scale)), '--cool-down', '0s');
if (!existsSync(doneFile(CALIBRATION))) throw new Error('The calibration did not finish.');
for (const modelCase of CASES) if (values.only?.includes(modelCase.name) ?? true) collect(modelCase, 'run');

const capacity = await recalibrated();
const percent = (share: number): string => `${Math.round(100 * share)}%`;
const errors: number[][] = [];
const rows: string[][] = [];
for (const modelCase of CASES.filter((one) => existsSync(doneFile(one)))) {
  const measured = await readResultFile(join(cache, modelCase.name, 'result.json'));
  const loaded = await loadScenario(scenarioFile(modelCase));
  const modelled = await modelledResult(loaded, capacity, layoutFor(loaded, capacity, { layout: 'shared' }));
  const pairs = Object.values(FIGURES).map((read) => {
    const [real, model] = [read(measured), read(modelled)];
    return { real, model, error: real === null || model === null ? Infinity : model / real - 1 };
  });
  errors.push(pairs.map(({ error }) => Math.abs(error)));
  rows.push([
    modelCase.title + (measured.verdict === 'pass' ? '' : ` (the real run: ${measured.verdict})`),
    ...pairs.map(
      ({ real, model, error }) => `${formatMs(real)} / ${formatMs(model)} (${error > 0 ? '+' : ''}${percent(error)})`,
    ),
  ]);
}

const medians = Object.keys(FIGURES).map((_, figure) => median(errors.map((row) => row[figure] ?? Infinity)));
const table = [
  ['Run', ...Object.keys(FIGURES).map((name) => `${name}, measured / modelled`)],
  ['---', ...medians.map(() => '---')],
  ...rows,
  ['**Median error**', ...medians.map((median) => `**${percent(median)}**`)],
];
const { cpu, cores, arch, platform } = capacity.machine;
console.log(table.map((row) => `| ${row.join(' | ')} |`).join('\n'));
console.log(
  `\nThe median of all ${errors.flat().length} errors is ${percent(median(errors.flat()))}. Calibrated on one gateway with at most ${formatCount(capacity.maxViewers)} viewers, on ${cores} ${cpu} cores (${platform} ${arch}, Node ${capacity.versions.node}).`,
);
if (scale < 1) console.log(`Every audience was ${percent(scale)} of what its row says.`);
if (rows.length < CASES.length)
  console.log(`${CASES.length - rows.length} runs are missing. Run this again to add them.`);
process.exitCode = rows.length === CASES.length && medians.every((median) => median <= GOAL) ? 0 : 1;
