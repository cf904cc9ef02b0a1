/**
 * Three agents in network namespaces, one with its clock 100 ms ahead, against the same scenario on one machine.
 * As root on Linux, with iproute2 and libfaketime, after a build: npx jiti bench/agents-trial.ts [viewers]
 */

import { type ChildProcess, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { interruptSignal } from '../cli/commands/interrupts.ts';
import { type Result, resultSchema } from '../contract/result.ts';
import { textTable } from '../reports/text-table.ts';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { findNatsServer } from '../stack/processes/nats-binary.ts';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const AGENTS = [1, 2, 3];
const MOST_AGE_GAP_MS = 5;
const STEP_WITHIN_MS = 120_000;

/** Host 0 holds the bridge, the system and the controller. No namespace has a route to anywhere else. */
const namespaceOf = (host: number): string => `grandstand-${process.pid}-${host}`;
const addressOf = (host: number): string => `10.77.0.${host + 1}`;
const HUB = addressOf(0);
const NATS_URL = `nats://${HUB}:4222`;
/** Only the trial's own processes are on the bridge. */
const CONTROL_FLAGS = ['--nats', NATS_URL, '--allow-insecure-nats'];

const scenario = {
  name: 'agents-trial',
  duration: '25s',
  target: { stack: 'match', engine: `http://${HUB}:8080`, urls: `http://${HUB}:8081` },
  topics: { name: 'match-{{runId}}' },
  // Everyone is in before the first event, so that what is owed does not depend on timing.
  publish: { at: '5s', rate: '5/s' },
  viewers: [{ name: 'all', count: Number(process.argv[2] ?? 600), over: '2s' }],
  generator: { workers: AGENTS.length },
};

const supervisor = new Supervisor();
const folder = supervisor.scratchDir();
const interrupted = interruptSignal();
const namespaces: string[] = [];

function ip(command: string): void {
  execFileSync('ip', command.split(' '));
}

function buildNetwork(): void {
  for (const host of [0, ...AGENTS]) {
    const [own, hub] = [namespaceOf(host), namespaceOf(0)];
    ip(`netns add ${own}`);
    namespaces.push(own);
    if (host === 0) ip(`-n ${hub} link add lan type bridge`);
    else {
      ip(`-n ${hub} link add port${host} type veth peer name lan netns ${own}`);
      ip(`-n ${hub} link set port${host} master lan up`);
    }
    ip(`-n ${own} address add ${addressOf(host)}/24 dev lan`);
    for (const device of ['lan', 'lo']) ip(`-n ${own} link set ${device} up`);
  }
}

/** libfaketime gives the monotonic clock the faked time too, which puts that one decades ahead. */
function clocksAhead(): NodeJS.ProcessEnv {
  const library = readdirSync('/usr/lib')
    .map((name) => join('/usr/lib', name, 'faketime/libfaketime.so.1'))
    .find((file) => existsSync(file));
  if (library === undefined) throw new Error('libfaketime is not installed.');
  return { LD_PRELOAD: library, FAKETIME: '+0.1', FAKETIME_DONT_FAKE_MONOTONIC: '0' };
}

/** Resolves once the process has printed `cue`. */
async function startOn(host: number, command: string[], cue: string, env = {}): Promise<ChildProcess> {
  const child = supervisor.spawn('ip', ['netns', 'exec', namespaceOf(host), ...command], {
    env: { ...process.env, ...env },
  });
  let output = '';
  await new Promise<void>((resolve, reject) => {
    const fail = (): void => reject(new Error(`${command.join(' ')} did not print "${cue}":\n${output}`));
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        if (output.includes(cue)) resolve();
      });
    }
    child.on('close', fail);
    interrupted.addEventListener('abort', fail);
    setTimeout(fail, STEP_WITHIN_MS).unref();
  });
  return child;
}

const grandstand = (...args: string[]): string[] => [process.execPath, MAIN, ...args];

async function run(name: string, ...flags: string[]): Promise<Result> {
  console.log(`Running on ${name}...`);
  const [file, outDir] = [join(folder, 'scenario.json'), join(folder, name)];
  writeFileSync(file, JSON.stringify(scenario));
  await once(await startOn(0, grandstand('run', file, '--out', outDir, ...flags), 'Saved in'), 'close');
  return resultSchema.parse(JSON.parse(readFileSync(join(outDir, 'result.json'), 'utf8')));
}

function countsOf({ viewers, events, deliveries, wrongState }: Result): Record<string, number | null> {
  return { joined: viewers.joined, events: events.accepted, ...deliveries, wrongState };
}

/** Whether the two agree. */
function compare(alone: Result, spread: Result): boolean {
  const row = (name: string, read: (result: Result) => unknown): string[] => [
    name,
    `${read(alone)}`,
    `${read(spread)}`,
  ];
  const counts = Object.keys(countsOf(alone)).map((name) => row(name, (result) => countsOf(result)[name]));
  const figures = textTable([
    ['', 'One machine', 'Three agents'],
    row('verdict', ({ verdict }) => verdict),
    ...counts,
    row('median age, ms', ({ deliveryAge }) => deliveryAge.p50),
    row('p99 age, ms', ({ deliveryAge }) => deliveryAge.p99),
    row('clock error, ms', ({ generator }) => generator.clockError),
  ]);
  const keys = ['name', 'wallClockOffset', 'monotonicOffset', 'roundTrip', 'clockError'] as const;
  const clocks = textTable([[...keys], ...spread.agents.map((agent) => keys.map((key) => `${agent[key]}`))]);
  const isEqual = counts.every(([, left, right]) => left === right);
  const gapMs = Math.abs((alone.deliveryAge.p50 ?? NaN) - (spread.deliveryAge.p50 ?? NaN));
  const finding = `The counts ${isEqual ? 'are the same' : 'differ'}, and the median ages are ${gapMs.toFixed(1)} ms apart.`;
  console.log(['', ...figures, '', ...clocks, '', finding].join('\n'));
  return isEqual && gapMs <= MOST_AGE_GAP_MS;
}

try {
  const skewed = clocksAhead();
  buildNetwork();
  await startOn(0, [(await findNatsServer()).path, '--addr', HUB, '-js', '-sd', folder], 'Server is ready');
  for (const part of ['engine', 'gateway']) {
    await startOn(0, grandstand('serve', part, '--nats', NATS_URL, '--host', HUB), 'serves');
  }
  for (const host of AGENTS) {
    const command = grandstand('agent', ...CONTROL_FLAGS, '--name', `agent-${host}`);
    await startOn(host, command, 'Waiting for a run', host === 2 ? skewed : {});
  }
  const alone = await run('one machine');
  const spread = await run('three agents', '--agents', `${AGENTS.length}`, ...CONTROL_FLAGS);
  process.exitCode = compare(alone, spread) ? 0 : 1;
} finally {
  await supervisor.close();
  for (const namespace of namespaces) ip(`netns delete ${namespace}`);
}
