/** Reads this machine's processes: from /proc on Linux, and from `ps` elsewhere. */

import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

export interface Lineage {
  readonly pid: number;
  readonly parent: number;
  /** The id of the process that leads its session, where that is known. */
  readonly session?: number;
}

export interface ProcessStatus extends Lineage {
  /** Tells it from an earlier process with the same id. */
  readonly startedAt: string;
  readonly cpuMs: number;
  /** The CPU time of the children that have ended and that it has waited for. */
  readonly endedChildrenCpuMs: number;
  readonly memoryBytes: number;
  /** It has ended, and its parent has not yet waited for it. */
  readonly isZombie: boolean;
}

export interface ProcessTable {
  /** Every process. One that has outlived its parent may still be listed under that parent. */
  list(): Promise<readonly Lineage[]>;
  /** Undefined if there is no such process. It may be as old as the last `list`. */
  status(pid: number): ProcessStatus | undefined;
}

/** Linux reports CPU time in hundredths of a second, whatever the kernel's own tick is. */
const TICK_MS = 10;
/** The components of a run are read one after another, and share one listing. */
const LISTING_LASTS_MS = 50;

function procFile(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

function statOf(pid: number): Omit<ProcessStatus, 'memoryBytes'> | undefined {
  const text = procFile(pid, 'stat');
  if (!text) return undefined;
  // The second field is the program's name in brackets, which may itself hold brackets and spaces.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  return {
    pid,
    parent: field(4),
    session: field(6),
    startedAt: String(field(22)),
    cpuMs: TICK_MS * (field(14) + field(15)),
    endedChildrenCpuMs: TICK_MS * (field(16) + field(17)),
    isZombie: fields[0] === 'Z',
  };
}

/** A listing reads only the processes that are new since the last, so a busy machine's others cost almost nothing. */
export function procTable(): ProcessTable {
  let known = new Map<number, Lineage>();
  return {
    async list() {
      const before = known;
      const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
      const found = pids.flatMap((pid) => before.get(pid) ?? statOf(pid) ?? []);
      known = new Map(found.map((lineage) => [lineage.pid, lineage]));
      return found;
    },
    status(pid) {
      const stat = statOf(pid);
      const status = stat && procFile(pid, 'status');
      if (stat === undefined || status === undefined) return undefined;
      return { ...stat, memoryBytes: 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) };
    },
  };
}

/** Reads `[[days-]hours:]minutes:seconds`. */
function clockTimeMs(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return 1000 * (seconds + 60 * (minutes + 60 * (hours + 24 * days)));
}

export function psTable(): ProcessTable {
  let known = new Map<number, ProcessStatus>();
  return {
    async list() {
      const columns = ['pid', 'ppid', 'rss', 'time', 'state'].flatMap((name) => ['-o', `${name}=`]);
      const { stdout } = await promisify(execFile)('ps', ['-A', ...columns], { maxBuffer: Infinity });
      const found = stdout
        .trim()
        .split('\n')
        .map((line): ProcessStatus => {
          const [pid, parent, kilobytes, time = '', state = ''] = line.trim().split(/\s+/);
          return {
            pid: Number(pid),
            parent: Number(parent),
            startedAt: '',
            cpuMs: clockTimeMs(time),
            endedChildrenCpuMs: 0,
            memoryBytes: 1024 * Number(kilobytes),
            isZombie: state.startsWith('Z'),
          };
        });
      known = new Map(found.map((status) => [status.pid, status]));
      return found;
    },
    status: (pid) => known.get(pid),
  };
}

export function openProcessTable(): ProcessTable {
  const table = process.platform === 'linux' ? procTable() : psTable();
  let listing: { atMs: number; processes: Promise<readonly Lineage[]> } | undefined;
  return {
    status: table.status,
    list() {
      const atMs = performance.now();
      if (listing === undefined || atMs - listing.atMs > LISTING_LASTS_MS) listing = { atMs, processes: table.list() };
      return listing.processes;
    },
  };
}
