import type { Lineage, ProcessStatus, ProcessTable } from './process-table.ts';
import type { ReadUsage } from './usage.ts';

interface Member extends ProcessStatus {
  /** How many readings have found it. */
  readonly readings: number;
}

type Members = ReadonlyMap<number, Member>;

/** A child that has lasted this many readings is a part of the component, such as a worker, and not a passing job. */
const LASTING_READINGS = 5;
const MOST_PASSES = 3;

const totalCpuMs = ({ cpuMs, endedChildrenCpuMs }: ProcessStatus): number => cpuMs + endedChildrenCpuMs;

/** The seeds and all that descends from them, parents first. The run's own processes are no part of a component. */
export function descendants(seeds: readonly number[], listing: readonly Lineage[]): Set<number> {
  const children = new Map<number, number[]>();
  for (const { pid, parent } of listing) {
    if (!children.has(parent)) children.set(parent, []);
    if (pid !== process.pid) children.get(parent)?.push(pid);
  }
  const found = new Set(seeds);
  for (const pid of found) for (const child of children.get(pid) ?? []) found.add(child);
  return found;
}

/**
 * A child's CPU time moves to its parent when it ends. Parents are read first, so each tick is found exactly once unless
 * a child ends between the two reads, and then the pass is made again.
 */
function readTogether(pids: Iterable<number>, table: ProcessTable): ProcessStatus[] {
  for (let pass = 1, wanted = [...pids]; ; pass++) {
    const found = wanted.flatMap((pid) => table.status(pid) ?? []);
    if (found.length === wanted.length || pass === MOST_PASSES) return found;
    wanted = found.map(({ pid }) => pid);
  }
}

/** The CPU time between two readings, with that of the children that began or ended between them. */
function cpuMsBetween(before: Members, now: Members, ended: readonly Member[]): number {
  const countedMs = new Map<number, number>();
  const endedByPid = new Map(ended.map((member) => [member.pid, member]));
  for (const member of ended) {
    let heir = member.parent;
    for (let steps = 0; steps < ended.length && endedByPid.has(heir); steps++)
      heir = endedByPid.get(heir)?.parent ?? heir;
    countedMs.set(heir, (countedMs.get(heir) ?? 0) + totalCpuMs(member));
  }
  let sumMs = 0;
  for (const { pid, readings, cpuMs, endedChildrenCpuMs } of now.values()) {
    const last = readings > 1 ? before.get(pid) : undefined;
    const inheritedMs = endedChildrenCpuMs - (last?.endedChildrenCpuMs ?? 0) - (countedMs.get(pid) ?? 0);
    // A parent that does not wait for its children inherits nothing from them.
    sumMs += cpuMs - (last?.cpuMs ?? 0) + Math.max(0, inheritedMs);
  }
  return sumMs;
}

/** Follows a process and, unless it stands `alone`, all its descendants. `pidOf` changes when it is started again. */
export function processUsage(pidOf: () => number | undefined, table: ProcessTable, alone = false): ReadUsage {
  let members: Members = new Map();
  let isFirst = true;

  const isKnown = ({ pid, startedAt }: ProcessStatus): boolean => members.get(pid)?.startedAt === startedAt;

  function pidsOf(root: ProcessStatus, listing: readonly Lineage[]): Iterable<number> {
    if (alone) return [root.pid];
    // A child that has outlived its parent is known from an earlier reading, or by a session that the run began.
    const known = [...members.keys()].flatMap((pid) => table.status(pid) ?? []).filter(isKnown);
    const inSession = root.parent === process.pid ? listing.filter(({ session }) => session === root.pid) : [];
    const seeds = [root, ...known, ...inSession].map(({ pid }) => pid);
    return descendants(seeds, listing);
  }

  return async () => {
    const listing = await table.list();
    const pid = pidOf();
    if (pid === undefined) {
      isFirst = false;
      return undefined;
    }
    const root = table.status(pid);
    if (root === undefined || root.isZombie) throw new Error(`no process has the id ${pid}`);
    const found = readTogether(pidsOf(root, listing), table).map(
      (status): Member => ({
        ...status,
        readings: 1 + (isKnown(status) ? (members.get(status.pid)?.readings ?? 0) : 0),
      }),
    );
    const now = new Map(found.map((member) => [member.pid, member]));
    const ended = [...members.values()].filter((member) => (now.get(member.pid)?.readings ?? 1) === 1);
    const usage = {
      cpuMs: isFirst ? undefined : cpuMsBetween(members, now, ended),
      memoryBytes: found.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0),
      localBytes: root.memoryBytes,
      hasRestarted: (members.size > 0 && !isKnown(root)) || ended.some(({ readings }) => readings >= LASTING_READINGS),
    };
    members = now;
    isFirst = false;
    return usage;
  };
}
