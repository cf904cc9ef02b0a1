import type { Chaos, FaultSpec } from '../contract/fault-schema.ts';
import { type Random, seededRandom } from '../contract/random.ts';
import type { Amounts, Between, Candidate, FaultCatalog } from './fault-kind.ts';

/** Each fault has an equal slot of the span. It takes at most the first share of that, and leaves the last quiet. */
const LONGEST_SHARE = 0.5;
const QUIET_SHARE = 0.4;

/** Takes one random number, which can then be scaled to any range. */
function nextOf(random: Random): Between {
  const fraction = random();
  return (low, high) => Math.floor(low + fraction * (high - low));
}

/** The faults to choose among, each as likely as the next. A seed chooses by position, so the order must not change. */
function candidatesOf(catalog: FaultCatalog, amounts: Amounts): (Candidate<unknown> & { key: string })[] {
  const kinds = Object.entries(catalog.kinds);
  const onEach = kinds.filter(([, { draw }]) => draw === 'eachComponent');
  const candidates = [
    ...catalog.components.flatMap((value) => onEach.map(([key]) => ({ key, value }))),
    ...kinds.flatMap(([key, { draw }]) =>
      typeof draw === 'function' ? draw(amounts, catalog).map((candidate) => ({ key, ...candidate })) : [],
    ),
  ];
  return candidates.filter(
    ({ key, value }) => catalog.kinds[key]?.on !== 'components' || (catalog.canTake?.(key, String(value)) ?? true),
  );
}

/** The keys of the kinds of fault that `chaos` has something to draw on. */
export function drawableKinds(catalog: FaultCatalog): string[] {
  const least: Between = (low) => low;
  const candidates = candidatesOf(catalog, { percent: least, timeMs: least, bytesPerSecond: least });
  return [...new Set(candidates.map(({ key }) => key))];
}

/** Draws faults that follow one another between `from` and `until`, with a quiet time after each. */
export function drawChaos(chaos: Chaos, seed: number, catalog: FaultCatalog): FaultSpec[] {
  const { faults, from, until, longest, kinds } = chaos;
  const random = seededRandom(seed, 'chaos');
  const slotMs = (until - from) / faults;
  const longestMs = Math.min(longest, slotMs * LONGEST_SHARE);
  return Array.from({ length: faults }, (_, slot) => {
    const forMs = nextOf(random)(longestMs / 2, longestMs) || longestMs;
    const atMs = from + slot * slotMs + nextOf(random)(0, slotMs * (1 - QUIET_SHARE) - forMs);
    // Every fault uses up the same random numbers, so a new kind changes nothing for a chaos that lists its kinds.
    const amounts = { percent: nextOf(random), timeMs: nextOf(random), bytesPerSecond: nextOf(random) };
    const candidates = candidatesOf(catalog, amounts).filter(({ key }) => kinds?.includes(key) ?? true);
    const { key, value, ...shared } = candidates[nextOf(random)(0, candidates.length)]!;
    return { at: atMs, for: forMs, [key]: value, ...shared };
  });
}
