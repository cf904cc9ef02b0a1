import { expect, test } from 'vitest';
import { BehindWatch } from './behind-watch.ts';
import type { MeterParts } from './viewer-meter.ts';
import { PHASE } from './viewer-table.ts';

/** Beats for 3 s from 10 s on. Odd viewers are the second group, and each question to the ledger takes `askMs`. */
function watched(size: number, isBehind: (viewer: number, dueByMs: number) => boolean, askMs = 0, origin = 'authors') {
  let spentMs = 0;
  const numbers = Array.from({ length: size + 1 }, (_, viewer) => viewer);
  const deliveryStatus = (viewer, _from, dueByMs) => {
    spentMs += askMs;
    return isBehind(viewer, dueByMs) ? 'behind' : 'current';
  };
  const watch = new BehindWatch({
    plan: { origin, groups: [{}, {}] },
    viewerPlan: { size, group: numbers.map((viewer) => viewer % 2), firstSubscription: numbers },
    table: { phase: numbers.map(() => PHASE.subscribed) },
    ledger: { hasPending: () => false, deliveryStatus },
    clock: { now: () => spentMs },
  } as unknown as MeterParts);
  for (let nowMs = 10_000; nowMs <= 13_000; nowMs += 25) watch.beat(nowMs);
  return { groups: watch.byGroup, spentMs };
}

test('viewers count by group once they are a second behind, with the furthest to within 2%', () => {
  const lacksFromMs = [Infinity, 12_500, 4000, Infinity, 9000, Infinity];
  const { groups } = watched(6, (viewer, dueByMs) => dueByMs > lacksFromMs[viewer]!);
  expect(groups).toMatchObject([{ viewers: 2 }, { viewers: 0, worstMs: 0 }]);
  expect(groups![0]!.worstMs).toSatisfy((ms) => ms <= 9000 && ms >= 9000 / 1.02);
});

test('a viewer that lost an event and has the newest is not behind', () => {
  expect(watched(1, (_, dueByMs) => dueByMs > 5000 && dueByMs < 12_900).groups![0]!.viewers).toBe(0);
});

test('a crowd too large for the spare time is estimated, and takes no more of that time', () => {
  const { groups, spentMs } = watched(100_000, (viewer, dueByMs) => viewer >= 75_000 && dueByMs > 5000, 0.005);
  expect((groups![0]!.viewers + groups![1]!.viewers) / 25_000).toBeCloseTo(1, 1);
  expect(spentMs).toBeLessThan(3000 / 50);
});

test('a run that learns of events only at its end claims nothing', () => {
  expect(watched(2, () => false, 0, 'log').groups).toBeUndefined();
});
