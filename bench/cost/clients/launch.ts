import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Supervisor } from '../../../runner/processes/supervisor.ts';
import type { Client, Count, Job, Setting } from './client.ts';

/** Under a limit of 20,000 open files. */
const MOST_PER_PROCESS = 19_000;
const LEAD_MS = 400;

export interface RunningClient {
  readonly pids: readonly number[];
  assertRunning(): void;
  /** Undefined for a client that keeps none. */
  count(): Promise<Count | undefined>;
}

/** Starts a client with all its processes, and all that they start, on one core. */
export function launchClient(client: Client, setting: Setting, supervisor: Supervisor, core: number): RunningClient {
  const { cell } = setting;
  const length = client.splitsItself ? 1 : Math.ceil(cell.viewers / MOST_PER_PROCESS);
  const processes = Array.from({ length }, (_, index) => {
    const job: Job = {
      ...setting,
      index,
      dir: supervisor.scratchDir(),
      viewers: Math.floor((cell.viewers + index) / length),
      leadMs: LEAD_MS * length,
      joinOverMs: Math.ceil((1000 * cell.viewers) / cell.joinsPerSecond),
    };
    const { argv, env } = client.prepare(job);
    const logPath = join(job.dir, 'output.log');
    const logFd = openSync(logPath, 'w');
    const child = supervisor.spawn('taskset', ['-c', `${core}`, ...argv], {
      cwd: job.dir,
      env: { ...process.env, ...env },
      stdio: ['ignore', logFd, logFd],
    });
    closeSync(logFd);
    return { job, child, logPath };
  });
  return {
    pids: processes.flatMap(({ child }) => child.pid ?? []),
    assertRunning() {
      const ended = processes.find(({ child }) => child.exitCode !== null || child.signalCode !== null);
      if (ended) throw new Error(`exited early: ${readFileSync(ended.logPath, 'utf8').trim().slice(-500)}`);
    },
    async count() {
      const { count } = client;
      if (count === undefined) return undefined;
      const counts = await Promise.all(processes.map(({ job, child }) => count(job, child)));
      return counts.reduce((a, b) => ({ received: a.received + b.received, faults: a.faults + b.faults }));
    },
  };
}
