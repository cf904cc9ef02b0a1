/**
 * A key that is missing from a delivery is corruption only if other deliveries have it, and no one worker knows that.
 * So workers count each kind of defect apart, and the controller decides which of them count.
 */

import { WRONGS, type Wrong } from '../../contract/evidence.ts';
import type { Counter } from './tally.ts';

const PREFIX = 'defect:';
/** Keeps the number of kinds small where a server garbles a large body at random. */
const MOST_CHANGED_KEYS = 3;
const MOST_MISSING_KEYS = 32;

type Defect = [shape: number, changed: string[], missing: string[]];

/** Whether any delivery had this key of this shape of body. */
export type WasReturned = (shape: number, key: string) => boolean;

/** Undefined where nothing is changed or missing. */
export function defectCounter(
  shape: number,
  { changed, missing }: { changed: string[]; missing: string[] },
): `defect:${string}` | undefined {
  if (changed.length + missing.length === 0) return undefined;
  const defect: Defect = [shape, changed.slice(0, MOST_CHANGED_KEYS), missing.slice(0, MOST_MISSING_KEYS)];
  return `${PREFIX}${JSON.stringify(defect)}`;
}

function corruptedKeysOf(counter: string, wasReturned: WasReturned): string[] {
  const [shape, changed, missing]: Defect = JSON.parse(counter.slice(PREFIX.length));
  return [...changed, ...missing.filter((key) => wasReturned(shape, key))];
}

/** Whether the counter is of a defect that only lacks keys, and so may turn out not to be corruption. */
export const mayBeHarmless = (counter: string): boolean =>
  counter.startsWith(PREFIX) && corruptedKeysOf(counter, () => false).length === 0;

/** What a counter says went wrong with an event, if anything. */
export function wrongOf(counter: string, wasReturned: WasReturned = () => false): Wrong | undefined {
  if (!counter.startsWith(PREFIX)) return WRONGS.find((wrong) => wrong === counter);
  return corruptedKeysOf(counter, wasReturned).length > 0 ? 'corrupted' : undefined;
}

/** How many deliveries were corrupted, in all and for each key. */
export function corruptionIn(
  counts: ReadonlyMap<Counter, number>,
  wasReturned: WasReturned,
): { total: number; byKey: Map<string, number> } {
  const byKey = new Map<string, number>();
  let total = 0;
  for (const [counter, count] of counts) {
    if (!counter.startsWith(PREFIX)) continue;
    const keys = corruptedKeysOf(counter, wasReturned);
    if (keys.length > 0) total += count;
    for (const key of keys) byKey.set(key, (byKey.get(key) ?? 0) + count);
  }
  return { total, byKey };
}
