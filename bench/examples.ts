// Runs each example twice against its real server, and fails unless every run passes. Build first.
//   npx jiti bench/examples.ts [--viewers N] [--duration D] [--counts-only] [names]

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { delimiter, join, parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { messageOf } from '../contract/errors.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { PACKAGE_ROOT } from '../runner/package-root.ts';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { findNatsServer } from '../stack/processes/nats-binary.ts';
import { LOOPBACK, PortClaims } from '../stack/processes/ports.ts';

interface Place {
  readonly dir: string;
  /** A copy of a server's config, with free ports in place of these. */
  config(file: string, ...defaultPorts: number[]): string;
  /** A further free port. */
  port(): Promise<number>;
}

type Server = (place: Place) => Promise<string[]>;

const MAIN = fileURLToPath(new URL('dist/cli/main.js', PACKAGE_ROOT));
const START_WITHIN_MS = 30_000;
/** RabbitMQ takes no new viewers while it deletes the queues of the run before. */
const QUEUE_DELETION_MS = 20_000;
const exampleFile = (name: string): string => fileURLToPath(new URL(`scenarios/examples/${name}`, PACKAGE_ROOT));

const nchan: Server = async ({ dir, config }) => ['nginx', '-p', dir, '-e', 'stderr', '-c', config('nchan.conf', 8080)];
const nats: Server = async ({ config }) => [(await findNatsServer()).path, '-c', config('nats.conf', 4222, 4280)];
const rabbitMq: Server = async ({ dir, port }) => [
  'env',
  `TMPDIR=${dir}`,
  `DIST_PORT=${await port()}`,
  `EPMD_PORT=${await port()}`,
  'bash',
  exampleFile('rabbitmq.sh'),
];

/** Their servers are slow to start, so they run only when they are named. */
const HEAVY = ['rabbitmq-stomp', 'actioncable'];

const SERVERS: Record<string, Server> = {
  'nchan-websocket.yaml': nchan,
  'nchan-sse.yaml': nchan,
  'socket-io.yaml': async () => [process.execPath, exampleFile('socket-io-server.mjs')],
  'socket-io-login.yaml': async () => [process.execPath, exampleFile('socket-io-login-server.mjs')],
  'mosquitto.yaml': async ({ config }) => ['mosquitto', '-c', config('mosquitto.conf', 1883)],
  'nats-tcp.yaml': nats,
  'nats-websocket.yaml': nats,
  'graphql-ws.yaml': async () => [process.execPath, exampleFile('graphql-ws-server.mjs')],
  'rabbitmq-stomp.yaml': rabbitMq,
  'actioncable.yaml': async () => [
    'sh',
    '-c',
    'exec puma -b "tcp://127.0.0.1:$PORT" "$0"',
    exampleFile('actioncable.ru'),
  ],
  'auction.ts': async () => [process.execPath, exampleFile('auction-server.mjs')],
};

const { values: flags, positionals: names } = parseArgs({
  options: { viewers: { type: 'string' }, duration: { type: 'string' }, 'counts-only': { type: 'boolean' } },
  allowPositionals: true,
});
const runFlags = [
  ...(flags.viewers ? ['--viewers', flags.viewers] : []),
  ...(flags.duration ? ['--duration', flags.duration] : []),
  // The default budgets stay: nothing lost, duplicated or reordered, and no failed join or disconnect.
  ...(flags['counts-only'] ? ['budgets=[]', 'generator.maxLag=30s', 'joinTimeout=30s'] : []).flatMap((set) => [
    '--set',
    set,
  ]),
];

function outputOf(child: ChildProcess): () => string {
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => (output += chunk));
  child.on('error', (error) => (output += error.message));
  return () => output;
}

async function untilListening(port: number, server: ChildProcess): Promise<void> {
  const output = outputOf(server);
  const deadlineMs = performance.now() + START_WITHIN_MS;
  while (server.exitCode === null && performance.now() < deadlineMs) {
    const socket = connect(port, LOOPBACK);
    const isUp = await once(socket, 'connect').catch(() => undefined);
    socket.destroy();
    if (isUp) return;
    await sleep(50);
  }
  throw new Error(`its server did not start: ${output()}`);
}

function summary({ verdict, viewers, deliveries, deliveryAge, joinTime }: Result): string {
  const { expected, lost, duplicated, reordered } = deliveries;
  const counts = Object.entries({ joined: viewers.joined, expected, lost, duplicated, reordered });
  const times = `p99 age ${formatMs(deliveryAge.p99)}, p99 join ${formatMs(joinTime.p99)}`;
  return `${verdict}: ${counts.map(([name, count]) => `${formatCount(count)} ${name}`).join(', ')}, ${times}`;
}

async function runTwice(file: string, supervisor: Supervisor, claims: PortClaims): Promise<void> {
  const dir = supervisor.scratchDir();
  const ports = [await claims.claim(), await claims.claim()] as const;
  // Debian keeps servers in /usr/sbin, which is not on an ordinary user's path.
  const PATH = [process.env.PATH, '/usr/sbin'].join(delimiter);
  const env = { ...process.env, PATH, PORT: `${ports[0]}`, WS_PORT: `${ports[1]}`, SECOND_PORT: `${ports[1]}` };
  function config(name: string, ...defaultPorts: number[]): string {
    const text = readFileSync(exampleFile(name), 'utf8');
    const moved = text.replace(/\b\d+\b/g, (number) => `${ports[defaultPorts.indexOf(Number(number))] ?? number}`);
    writeFileSync(join(dir, name), moved);
    return join(dir, name);
  }
  const [command = '', ...args] = (await SERVERS[file]?.({ dir, config, port: () => claims.claim() })) ?? [];
  const server = supervisor.spawn(command, args, { env });
  await untilListening(ports[0], server);
  if (SERVERS[file] === rabbitMq) await untilListening(ports[1], server);

  for (const round of [1, 2]) {
    if (round > 1 && SERVERS[file] === rabbitMq) await sleep(QUEUE_DELETION_MS);
    const out = join(dir, `run-${round}`);
    const cli = supervisor.spawn(process.execPath, [MAIN, 'run', exampleFile(file), '--out', out, ...runFlags], {
      env,
    });
    const output = outputOf(cli);
    const [code] = await once(cli, 'close');
    if (code !== 0) throw new Error(`run ${round} exited with ${code}:\n${output()}`);
    const result: Result = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
    if (!result.deliveries.delivered) throw new Error(`run ${round} delivered nothing:\n${output()}`);
    console.log(`${parse(file).name.padEnd(16)} run ${round}  ${summary(result)}`);
  }
}

async function work(queue: string[]): Promise<void> {
  for (let file = queue.shift(); file !== undefined; file = queue.shift()) {
    const supervisor = new Supervisor();
    const claims = new PortClaims();
    try {
      await runTwice(file, supervisor, claims);
    } catch (error) {
      console.error(`${parse(file).name} FAILED: ${messageOf(error)}`);
      process.exitCode = 1;
    } finally {
      await supervisor.close();
      claims.release();
    }
  }
}

const known = Object.keys(SERVERS).map((file) => parse(file).name);
if (names.some((name) => !known.includes(name))) {
  console.error(`The examples are ${known.join(', ')}.`);
  process.exit(2);
}
const chosen = names.length > 0 ? names : known.filter((name) => !HEAVY.includes(name));
const queue = Object.keys(SERVERS).filter((file) => chosen.includes(parse(file).name));
// Runs that share the machine spoil each other's times, and never each other's counts.
await Promise.all(Array.from({ length: flags['counts-only'] ? 3 : 1 }, () => work(queue)));
