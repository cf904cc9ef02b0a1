import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Result } from '../../contract/result.ts';
import type { Supervisor } from '../../runner/processes/supervisor.ts';
import type { Job, Setting } from '../cost/clients/client.ts';
import { commandFor, resultIn, scenarioOf } from '../cost/clients/grandstand.ts';
import { pidsRunning } from '../cost/process-tree.ts';
import type { ServerCounts } from '../cost/servers/server.ts';
import { type Footprint, footprintOf } from './footprint.ts';

const POLL_MS = 100;
export const LEAD_MS = 500;

export interface TrialFlags {
  readonly clientNode: string;
  readonly plain?: boolean;
  readonly viewers?: number;
  readonly rate?: number;
  readonly seconds?: number;
  readonly cycles?: number;
}

export interface WholeRun {
  isRunning(): boolean;
  workerPids(): number[];
  footprint(): Footprint;
  /** Gives the server's counts once this one has reached `least`. Throws if the run ends first. */
  until(count: keyof ServerCounts, least: number, onPoll?: () => void): Promise<Required<ServerCounts>>;
  /** Waits for the run to end by itself, and prints its verdict. */
  result(): Promise<Result>;
}

export const joinOverMs = ({ cell }: Setting): number => Math.ceil((1000 * cell.viewers) / cell.joinsPerSecond);

export const publishUrl = ({ server }: Setting, scheme: 'http' | 'ws'): string =>
  new URL('/publish', server.urls[0]).href.replace(/^ws/, scheme);

/** Runs the cell's crowd through the command line, on any core, with the default timeouts and budgets. */
export function startRun(
  setting: Setting,
  supervisor: Supervisor,
  { maxSilence, ...keys }: { readonly duration: string; readonly [key: string]: unknown },
): WholeRun {
  const dir = supervisor.scratchDir();
  const job: Job = {
    ...setting,
    index: 0,
    dir,
    viewers: setting.cell.viewers,
    leadMs: LEAD_MS,
    joinOverMs: joinOverMs(setting),
  };
  const { target, viewers } = scenarioOf(job);
  const scenario = { target: { ...target, maxSilence }, viewers, ...keys };
  const [program = '', ...args] = commandFor(job, scenario).argv;
  const child = supervisor.spawn(program, args, { cwd: dir, stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(child, 'exit');
  const { pid } = child;
  if (pid === undefined) throw new Error(`Cannot start ${program}.`);
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  const workerPids = (): number[] => pidsRunning(pid, 'worker-process.js');

  async function result(): Promise<Result> {
    await exited;
    const saved = resultIn(dir);
    console.log(`Verdict: ${saved.verdict}. ${saved.reasons.join(' ')}`);
    const { full, resumed } = saved.tlsHandshakes;
    console.log(`Sockets: ${saved.generator.sockets}. TLS handshakes: ${full ?? 0} full, ${resumed ?? 0} resumed.`);
    return saved;
  }

  return {
    isRunning,
    workerPids,
    result,
    footprint: () => footprintOf(pid, workerPids()),
    async until(count, least, onPoll) {
      for (; ; await sleep(POLL_MS)) {
        const counts = { snapshots: 0, sent: 0, published: 0, ...(await setting.server.counts()) };
        onPoll?.();
        if (counts[count] >= least) return counts;
        if (isRunning()) continue;
        await result();
        throw new Error(`The run ended when the server's count of "${count}" was ${counts[count]}, not ${least}.`);
      }
    },
  };
}

/** Prints the run's count of deliveries beside the server's, and gives whether they agree with nothing amiss. */
export async function isExact({ server }: Setting, { deliveries }: Result): Promise<boolean> {
  const { sent } = await server.counts();
  const { delivered, lost, duplicated, reordered } = deliveries;
  console.log(
    `The server sent ${sent}. The run counted ${delivered} delivered, ${lost} lost, ${duplicated} duplicated and ${reordered} reordered.`,
  );
  return delivered === sent && lost === 0 && duplicated === 0 && reordered === 0;
}
