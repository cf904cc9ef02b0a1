/**
 * A key that is missing from a delivery is corruption only if other deliveries have it, and no one worker knows that.
 * So workers count each kind of defect apart, and the controller decides which of them count.
 */

import type { Counter } from './tally.ts';

const PREFIX = 'defect:';
/** Keeps the number of kinds small where a server garbles a large body at random. */
const MOST_CHANGED_KEYS = 3;
const MOST_MISSING_KEYS = 32;

type Defect = [shape: number, changed: string[], missing: string[]];

/** Undefined where nothing is changed or missing. */
export function defectCounter(
  shape: number,
  { changed, missing }: { changed: string[]; missing: string[] },
): Counter | undefined {
  if (changed.length + missing.length === 0) return undefined;
  const defect: Defect = [shape, changed.slice(0, MOST_CHANGED_KEYS), missing.slice(0, MOST_MISSING_KEYS)];
  return `${PREFIX}${JSON.stringify(defect)}`;
}

/** How many deliveries were corrupted, in all and for each key. */
export function corruptionIn(
  counts: ReadonlyMap<Counter, number>,
  wasReturned: (shape: number, key: string) => boolean,
): { total: number; byKey: Map<string, number> } {
  const byKey = new Map<string, number>();
  let total = 0;
  for (const [counter, count] of counts) {
    if (!counter.startsWith(PREFIX)) continue;
    const [shape, changed, missing]: Defect = JSON.parse(counter.slice(PREFIX.length));
    const keys = [...changed, ...missing.filter((key) => wasReturned(shape, key))];
    if (keys.length > 0) total += count;
    for (const key of keys) byKey.set(key, (byKey.get(key) ?? 0) + count);
  }
  return { total, byKey };
}
