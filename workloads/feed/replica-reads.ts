import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../contract/random.ts';

const SLOW_READ_SHARE = 0.01;
const SLOW_READ_MS = 250;

export interface Read<Value> {
  readonly value: Value;
  /** Whether the caller had to wait for a slow replica. Unlike a stopwatch, this does not depend on the machine. */
  readonly wasSlow: boolean;
}

/** Gets a value, given a way to ask one more replica for it. */
export type ReadPolicy = <Value>(ask: () => Promise<Read<Value>>) => Promise<Read<Value>>;

/** Asks one replica, which now and then really stalls before it reads. */
export async function askReplica<Value>(random: Random, read: () => Promise<Value>): Promise<Read<Value>> {
  const wasSlow = random() < SLOW_READ_SHARE;
  if (wasSlow) await sleep(SLOW_READ_MS);
  return { value: await read(), wasSlow };
}

export const unhedged: ReadPolicy = (ask) => ask();

/** Asks three and waits for the first two, so it is slow only if two are. */
export const hedged: ReadPolicy = async (ask) => {
  const [a, b, c] = [ask(), ask(), ask()];
  const [one, other] = await Promise.any([Promise.all([a, b]), Promise.all([a, c]), Promise.all([b, c])]);
  return { value: one.value, wasSlow: one.wasSlow || other.wasSlow };
};

/** The share of pages that wait for a slow replica, when each of their posts is a miss. */
export function predictedSlowPages(posts: number): { hedged: number; unhedged: number } {
  const twoOfThree = 3 * SLOW_READ_SHARE ** 2 - 2 * SLOW_READ_SHARE ** 3;
  return { hedged: 1 - (1 - twoOfThree) ** posts, unhedged: 1 - (1 - SLOW_READ_SHARE) ** posts };
}
