// Runs scenarios over many seeds, and fails unless each run ends as expected and leaves nothing behind. Build first.
//   npx jiti bench/soak.ts [--preset chaos|flaws|workloads|cluster] [scenario[:flaw[:verdict[:figure]]]]...
//     [--seeds N] [--first-seed N] [--jobs N] [--out DIR] [--viewers N] [--duration D] [--set path=value]...

import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { z } from 'zod';
import { repeatCommand } from '../cli/commands/repeat-command.ts';
import { EXIT_CODES } from '../contract/errors.ts';
import { formatMs } from '../contract/format.ts';
import { type Result, resultSchema } from '../contract/result.ts';
import { PACKAGE_ROOT } from '../runner/package-root.ts';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { leftoversOf } from './soak-leftovers.ts';
import { type Flags, PRESETS, type SoakCase } from './soak-presets.ts';

interface Outcome {
  readonly soakCase: SoakCase;
  readonly recoveryMs: number | null;
  /** How many processes the run was seen to have. */
  readonly processes: number;
  /** With the command that repeats it. */
  readonly surprise: string | undefined;
}

const MAIN = fileURLToPath(new URL('dist/cli/main.js', PACKAGE_ROOT));
/** Only a run that hangs takes this long. */
const RUN_WITHIN_MS = 15 * 60_000;

const program: Command = new Command('soak')
  .argument('[cases...]', 'scenario[:flaw[:verdict[:figure]]]; with a flaw the verdict is fail by default')
  .option('--preset <NAME>', Object.keys(PRESETS).join(', '))
  .option('--seeds <N>', "how many seeds; the preset's own, or 10")
  .option('--first-seed <N>', 'where the seeds start', '1')
  .option('--jobs <N>', "how many runs at a time; the preset's own, or 2")
  .option('--out <DIR>', 'where surprises are kept', 'grandstand-results')
  .option('--viewers <N>', 'passed on to each run')
  .option('--duration <D>', 'passed on to each run')
  .option('--set <path=value>', 'passed on to each run', (value, earlier: string[] = []) => [...earlier, value])
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : EXIT_CODES.usage))
  .parse();

function read<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const parsed = schema.safeParse(input);
  return parsed.success ? parsed.data : program.error(z.prettifyError(parsed.error));
}

const whole = z.coerce.number().int().positive();
const options = read(
  z.object({
    preset: z.enum(Object.keys(PRESETS)).optional(),
    seeds: whole.optional(),
    firstSeed: whole,
    jobs: whole.optional(),
    out: z.string(),
  }),
  program.opts(),
);

function readCase(text: string): SoakCase {
  const [scenario = '', flaw, verdict, figure] = text.split(':');
  const expected = read(resultSchema.shape.verdict, verdict || (flaw ? 'fail' : 'pass'));
  return { scenario, flaw: flaw || undefined, flags: {}, verdict: expected, figure };
}

function surpriseIn(result: Result, { verdict, figure }: SoakCase): string | undefined {
  if (result.verdict !== verdict) return `${result.verdict}, not ${verdict}. ${result.reasons.join(' ')}`;
  if (figure === undefined) return undefined;
  const isAsExpected = result.budgets.some(
    (budget) => budget.verdict === verdict && budget.rule.split(/[<=>]/)[0]?.includes(figure),
  );
  return isAsExpected ? undefined : `${verdict}, but not on ${figure}. ${result.reasons.join(' ')}`;
}

async function runOnce(soakCase: SoakCase, seed: number, dir: string, supervisor: Supervisor): Promise<Outcome> {
  const { scenario, flaw, flags: own } = soakCase;
  const { viewers = own.viewers, duration = own.duration, set = [] } = program.opts<Flags>();
  const flags = { viewers, duration, set: [...(own.set ?? []), ...set], flaw, seed: String(seed) };
  const args = Object.entries(flags).flatMap(([name, value]) => [value ?? []].flat().map((one) => `--${name}=${one}`));
  mkdirSync(dir);
  const output = openSync(join(dir, 'output.log'), 'w');
  const tempDir = supervisor.scratchDir();
  const child = supervisor.spawn(process.execPath, [MAIN, 'run', scenario, ...args, '--out', dir], {
    stdio: ['ignore', output, output],
    env: { ...process.env, TMPDIR: tempDir },
    timeout: RUN_WITHIN_MS,
    killSignal: 'SIGKILL',
  });
  closeSync(output);
  const exited = once(child, 'exit');
  const { seen, left } = await leftoversOf(child.pid ?? Number.NaN, exited, tempDir);
  const [code, signal] = await exited;
  const file = join(dir, 'result.json');
  const result: Result | undefined = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  const hasEndedWell = result !== undefined && code === EXIT_CODES[result.verdict];
  const ending = hasEndedWell ? surpriseIn(result, soakCase) : `It ended with ${signal ?? `exit code ${code}`}.`;
  const surprise = left.length > 0 ? `It left ${left.join(', ')}. ${ending ?? ''}` : ending;
  if (surprise === undefined) rmSync(dir, { recursive: true });
  console.log(`${[scenario, flaw].join(' ').trim()}, seed ${seed}: ${surprise ?? `${soakCase.verdict}, as expected`}`);
  return {
    soakCase,
    processes: seen,
    recoveryMs: result?.recoveryTime ?? null,
    surprise: surprise && `${repeatCommand(scenario, flags, (text) => text)}\n  ${surprise}\n  See ${dir}`,
  };
}

function rowOf({ scenario, flaw = '', verdict, figure }: SoakCase, outcomes: readonly Outcome[]): object {
  const recoveries = outcomes.flatMap(({ recoveryMs }) => recoveryMs ?? []);
  return {
    scenario,
    flaw,
    expected: figure ? `${verdict} on ${figure}` : verdict,
    'as expected': `${outcomes.filter(({ surprise }) => surprise === undefined).length} of ${outcomes.length}`,
    'processes followed': outcomes.reduce((sum, { processes }) => sum + processes, 0),
    'slowest recovery': formatMs(recoveries.length > 0 ? Math.max(...recoveries) : null),
  };
}

const preset = options.preset === undefined ? undefined : PRESETS[options.preset];
const cases = [...(preset?.cases ?? []), ...program.args.map(readCase)];
if (cases.length === 0) program.error('Name a scenario or a preset.');
const seeds = Array.from({ length: options.seeds ?? preset?.seeds ?? 10 }, (_, index) => options.firstSeed + index);
mkdirSync(options.out, { recursive: true });
const folder = mkdtempSync(join(options.out, 'soak-'));
const supervisor = new Supervisor();
const outcomes: Outcome[] = [];
// The jobs share one iterator, so each takes the next run when it is free.
const runs = seeds.flatMap((seed) => cases.map((soakCase) => ({ soakCase, seed }))).entries();
await Promise.all(
  Array.from({ length: options.jobs ?? preset?.jobs ?? 2 }, async () => {
    for (const [index, { soakCase, seed }] of runs)
      outcomes.push(await runOnce(soakCase, seed, join(folder, String(index + 1)), supervisor));
  }),
);
await supervisor.close();

console.table(
  cases.map((one) =>
    rowOf(
      one,
      outcomes.filter(({ soakCase }) => soakCase === one),
    ),
  ),
);
const surprises = outcomes.flatMap(({ surprise }) => surprise ?? []);
for (const surprise of surprises) console.log(`\n${surprise}`);
if (surprises.length === 0) rmSync(folder, { recursive: true });
else process.exitCode = EXIT_CODES.fail;
