import { freemem } from 'node:os';
import type { Doubt } from '../../contract/doubt.ts';
import { cgroupRooms, type MemoryRoom } from './cgroup-memory.ts';

const READ_EVERY_MS = 250;
/** Settling the accounts and writing the result need some room too. */
const RESERVE_SHARE = 0.05;
const MOST_RESERVE_BYTES = 1e9;

function isTight({ limitBytes, leftBytes }: MemoryRoom): boolean {
  return leftBytes < Math.min(RESERVE_SHARE * limitBytes, MOST_RESERVE_BYTES);
}

/** Stops the run before the kernel would kill some process of its own choosing. Gives the function that ends the watch. */
export function guardMemory(
  stop: (why: Doubt) => void,
  machineBytes: number,
  usedBytes: () => number,
  containerRooms: () => MemoryRoom[] = cgroupRooms,
): () => void {
  const timer = setInterval(() => {
    // Only Linux counts what its caches would give back as free.
    const leftBytes = Math.min(process.platform === 'linux' ? freemem() : Infinity, machineBytes - usedBytes());
    const tight = [{ limitBytes: machineBytes, leftBytes }, ...containerRooms()].find(isTight);
    if (tight !== undefined) stop({ kind: 'memoryLow', leftBytes: Math.max(0, tight.leftBytes) });
  }, READ_EVERY_MS);
  return () => clearInterval(timer);
}
