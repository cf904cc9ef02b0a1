import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../../contract/errors.ts';
import { chooseServerBuild } from '../../gateways/server-build.ts';
import { findNatsServer } from '../../stack/processes/nats-binary.ts';
import { broadcastsOf, CELLS, type Cell, type ClientName, namesOf, resized } from './cells.ts';
import type { Presence } from './clients/client.ts';
import { versionFrom } from './clients/programs.ts';
import { CLIENT_NAMES, CLIENTS } from './clients/table.ts';
import { measure } from './measure.ts';
import { describeHardware, earlierTrials, type Outcome, readTrials, writeTrials } from './records.ts';
import { tablesOf } from './tables.ts';

/** The harness shares the server's core, and what it starts stays there unless it is a client. */
const SERVER_CORE = 0;
const CLIENT_CORE = 1;

interface Flags {
  readonly cells: string[];
  readonly clients: string[];
  readonly clientNode: string[];
  readonly rounds: number;
  readonly viewers?: number;
  readonly list?: boolean;
  readonly json?: string;
  readonly replace?: boolean;
  readonly from?: string;
}

const command: Command = new Command('bench');
const refuse = (message: string): never => command.error(message, { exitCode: 2 });
const positive = (text: string): number => (/^[1-9]\d*$/.test(text) ? Number(text) : refuse(`${text} is not a count.`));
const among = (known: readonly string[]) => (text: string) =>
  text
    .split(',')
    .map((name) => (known.includes(name) ? name : refuse(`No "${name}" among ${[...new Set(known)].join(', ')}.`)));

command
  .description('Measures what a viewer costs Grandstand and its peers, and prints Markdown tables.')
  .option('--cells <names>', 'cells or whole suites', among(CELLS.flatMap(namesOf)), ['base'])
  .option('--clients <names>', 'clients', among(CLIENT_NAMES), CLIENT_NAMES)
  .option(
    '--client-node <paths>',
    'each Node to run the clients on; servers stay on this one',
    (text) => text.split(',').map((path) => resolve(path)),
    [process.execPath],
  )
  .option('--rounds <count>', 'rounds of each client on each cell', positive, 3)
  .option('--viewers <count>', 'shrink the cells, to check that they work', positive)
  .option('--json <file>', 'add each round to this file, and print all that it holds')
  .option('--replace', "first drop the file's earlier rounds of the chosen cells and clients")
  .option('--from <file>', 'print the tables of such a file, and measure nothing')
  .option('--list', 'list the cells and clients');

function list(): void {
  for (const cell of CELLS) {
    const load = `${cell.viewers} viewers at ${cell.joinsPerSecond}/s, ${broadcastsOf(cell)} broadcasts of ${cell.eventBytes} B`;
    console.log(`${cell.suite.padEnd(10)} ${cell.name.padEnd(22)} ${load} at ${cell.deliveriesPerSecond} deliveries/s`);
  }
  for (const name of CLIENT_NAMES) {
    const presence = CLIENTS[name].find();
    console.log(
      `client     ${name.padEnd(22)} ${'version' in presence ? presence.version : `missing: ${presence.missing}`}`,
    );
  }
}

async function serverVersion({ server }: Cell): Promise<string> {
  if (server === 'nats') return `nats-server ${(await findNatsServer()).version}`;
  if (server === 'socket.io') return `socket.io ${createRequire(import.meta.url)('socket.io/package.json').version}`;
  return chooseServerBuild().name;
}

async function attempt(cell: Cell, client: ClientName, presence: Presence, nodePath: string): Promise<Outcome> {
  if ('missing' in presence) return { kind: 'not run', reason: presence.missing };
  const reason = CLIENTS[client].cannot?.(cell);
  if (reason !== undefined) return { kind: 'n/a', reason };
  const startMs = performance.now();
  try {
    const figures = await measure(cell, CLIENTS[client], nodePath, CLIENT_CORE);
    return { kind: 'measured', figures, seconds: (performance.now() - startMs) / 1000 };
  } catch (error) {
    return { kind: 'failed', reason: messageOf(error) };
  }
}

function progressOf(outcome: Outcome): string {
  if (outcome.kind !== 'measured') return `${outcome.kind}: ${outcome.reason}`;
  const { deliveryUs, joinUs, viewerBytes } = outcome.figures;
  return `${deliveryUs === undefined ? '' : `${deliveryUs.toFixed(2)} µs a delivery, `}${joinUs.toFixed(0)} µs a join, ${viewerBytes.toFixed(0)} B a viewer (took ${outcome.seconds.toFixed(1)} s)`;
}

async function run(flags: Flags): Promise<void> {
  if (process.platform !== 'linux') refuse('The benchmark needs Linux, for taskset, ss and /proc.');
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', `${SERVER_CORE}`, `${process.pid}`]);
  const nodes = flags.clientNode.map((nodePath) => ({ nodePath, node: versionFrom(nodePath, '--version') }));
  const pairs = CELLS.filter((cell) => namesOf(cell).some((name) => flags.cells.includes(name)))
    .map((cell) => (flags.viewers ? resized(cell, flags.viewers) : cell))
    .flatMap((cell) => cell.clients.filter((name) => flags.clients.includes(name)).map((client) => ({ cell, client })))
    .flatMap((pair) => nodes.map((node) => ({ ...pair, ...node })));
  if (pairs.length === 0) refuse('None of those clients runs on those cells.');
  const hardware = describeHardware();
  const trials = earlierTrials(flags.json).filter(
    (old) =>
      !(
        flags.replace &&
        pairs.some(
          ({ cell, client, node }) => cell.name === old.cell.name && client === old.client && node === old.node,
        )
      ),
  );

  for (let round = 1; round <= flags.rounds; round++) {
    // Every other round runs backwards, so that no client always follows the same one.
    for (const { cell, client, node, nodePath } of round % 2 === 1 ? pairs : pairs.toReversed()) {
      const presence = CLIENTS[client].find();
      const outcome = await attempt(cell, client, presence, nodePath);
      const versions = [`Node ${process.versions.node} for the servers`, await serverVersion(cell)];
      if ('version' in presence) versions.push(`${client} ${presence.version}`);
      trials.push({ cell, client, node, hardware, versions, outcome });
      if (flags.json) writeTrials(flags.json, trials);
      if (outcome.kind === 'failed') process.exitCode = 1;
      console.error(`round ${round}, Node ${node}, ${cell.name}, ${client}: ${progressOf(outcome)}`);
    }
  }
  console.log(tablesOf(trials));
}

const flags = command.parse().opts<Flags>();
try {
  if (flags.list) list();
  else if (flags.from) console.log(tablesOf(readTrials(flags.from)));
  else await run(flags);
} catch (error) {
  refuse(messageOf(error));
}
