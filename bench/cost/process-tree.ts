import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Linux gives programs 100 ticks a second, whatever the kernel's own rate. */
const TICK_US = 10_000;
/** Above what any client's or server's timers take, and below what reading takes. */
const QUIET_CORES = 0.15;
const QUIET_WITHIN_MS = 60_000;

export interface TreeUsage {
  readonly cpuUs: number;
  /** Some thread is on a core, or waiting for one. */
  readonly isRunnable: boolean;
  readonly pids: readonly number[];
}

/** A process or thread may end between being listed and being read. Its parent's figures then hold its time. */
function unlessGone<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return otherwise;
    throw error;
  }
}

const readProc = (path: string): string => unlessGone(() => readFileSync(`/proc/${path}`, 'latin1'), '');

/** From the state on. The name before it may hold spaces and brackets. */
function statFields(path: string): string[] {
  const text = readProc(`${path}/stat`);
  return text.slice(text.lastIndexOf(')') + 2).split(' ');
}

/** User and system time of these processes and all their descendants, living or not. */
export function usageOf(rootPids: readonly number[]): TreeUsage {
  const pids = [...rootPids];
  let cpuUs = 0;
  let isRunnable = false;
  for (const pid of pids) {
    let threadsUs = 0;
    for (const thread of unlessGone(() => readdirSync(`/proc/${pid}/task`), [])) {
      const path = `${pid}/task/${thread}`;
      threadsUs += Number(readProc(`${path}/schedstat`).split(' ')[0]) / 1000;
      isRunnable ||= statFields(path)[0] === 'R';
      pids.push(...readProc(`${path}/children`).split(' ').filter(Boolean).map(Number));
    }
    const [user = 0, system = 0, childUser = 0, childSystem = 0] = statFields(`${pid}`).slice(11, 15).map(Number);
    // The threads' own clocks are exact. The process's is rounded down, and is the larger only if a thread has exited.
    cpuUs += Math.max(threadsUs, (user + system) * TICK_US) + (childUser + childSystem) * TICK_US;
  }
  return { cpuUs, isRunnable, pids };
}

function sumKibibytes(pids: readonly number[], file: string, line: RegExp): number {
  const matches = pids.flatMap((pid) => [...readProc(`${pid}/${file}`).matchAll(line)]);
  return 1024 * matches.reduce((sum, match) => sum + Number(match[1]), 0);
}

/** Resident memory less pages of files, which would count a program's code again for each process that runs it. */
export function anonymousBytesByPid({ pids }: TreeUsage): Map<number, number> {
  return new Map(pids.map((pid) => [pid, sumKibibytes([pid], 'status', /^Rss(?:Anon|Shmem):\s+(\d+)/gm)]));
}

/** A process that shrank, by collecting the garbage of its start, does not offset another's viewers. */
export function grownBytes(before: ReadonlyMap<number, number>, now: TreeUsage): number {
  const growths = [...anonymousBytesByPid(now)].map(([pid, bytes]) => bytes - (before.get(pid) ?? 0));
  return growths.reduce((sum, bytes) => sum + Math.max(0, bytes), 0);
}

export function residentBytes(pids: readonly number[]): number {
  return sumKibibytes(pids, 'status', /^VmRSS:\s+(\d+)/gm);
}

export function openDescriptors(pids: readonly number[]): number {
  return pids.reduce((sum, pid) => sum + unlessGone(() => readdirSync(`/proc/${pid}/fd`).length, 0), 0);
}

/** Those of a process and its descendants whose command line has this text. */
export function pidsRunning(rootPid: number, text: string): number[] {
  return usageOf([rootPid]).pids.filter((pid) => readProc(`${pid}/cmdline`).includes(text));
}

export function proportionalBytes({ pids }: TreeUsage): number {
  return sumKibibytes(pids, 'smaps_rollup', /^Pss:\s+(\d+)/gm);
}

/** Resolves once these trees have together been all but idle for `windowMs`. */
export async function untilQuiet(rootPids: readonly number[], windowMs: number): Promise<void> {
  const deadlineMs = performance.now() + QUIET_WITHIN_MS;
  for (let before = usageOf(rootPids); performance.now() < deadlineMs; ) {
    const fromMs = performance.now();
    await sleep(windowMs);
    const after = usageOf(rootPids);
    if (!after.isRunnable && after.cpuUs - before.cpuUs < QUIET_CORES * (performance.now() - fromMs) * 1000) return;
    before = after;
  }
  throw new Error(`was still busy after ${QUIET_WITHIN_MS / 1000} s`);
}
