import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface MemoryRoom {
  readonly limitBytes: number;
  readonly leftBytes: number;
}

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

function roomIn(folder: string): MemoryRoom | undefined {
  const limitBytes = Number.parseInt(readOrEmpty(join(folder, 'memory.max')), 10);
  if (Number.isNaN(limitBytes)) return undefined;
  const chargedBytes = Number.parseInt(readOrEmpty(join(folder, 'memory.current')), 10);
  const stat = readOrEmpty(join(folder, 'memory.stat'));
  const bytesOf = (key: string): number => Number(new RegExp(`^${key} (\\d+)$`, 'm').exec(stat)?.[1]);
  // `file` would count tmpfs as free, and `slab_reclaimable` would count the inodes of open sockets as free.
  const leftBytes = limitBytes - chargedBytes + bytesOf('active_file') + bytesOf('inactive_file');
  return Number.isNaN(leftBytes) ? undefined : { limitBytes, leftBytes };
}

/**
 * What is left under each cgroup v2 memory limit on this process: its own group's, and those of the groups above it.
 * A group is charged for its sockets in the kernel too. Page cache counts as free, since the kernel gives it back.
 */
export function cgroupRooms(root = '/'): MemoryRoom[] {
  const names = /^0::(.*?)\/?$/m.exec(readOrEmpty(join(root, 'proc/self/cgroup')))?.[1]?.split('/');
  if (names === undefined) return [];
  return names.flatMap((_, depth) => roomIn(join(root, 'sys/fs/cgroup', ...names.slice(0, depth + 1))) ?? []);
}
