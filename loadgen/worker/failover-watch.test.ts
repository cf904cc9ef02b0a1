import { expect, test } from 'vitest';
import { FailoverWatch } from './failover-watch.ts';

/** Viewer 9 is on a poor link. Each fault here begins at 1,000 ms. */
function watching(knowsDueTimes = true) {
  const watch = new FailoverWatch({ lateMs: 500, knowsDueTimes, isWatched: (viewer) => viewer !== 9 });
  watch.begin(0, 1000);
  return watch;
}

test.each([
  [
    'runs from the fault until the last late event',
    [
      [0, 1400, 3000, 0],
      [1, 2000, 3050, 0],
      [1, 3000, 3060, 0],
    ],
    3000,
    2050,
  ],
  [
    'is the longest wait if none is late',
    [
      [0, 2000, 2300, 0],
      [0, 2900, 2905, 0],
    ],
    3000,
    300,
  ],
  [
    'counts no part of a wait from before the fault',
    [
      [0, 700, 1100, 0],
      [0, 1200, 1201, 0],
    ],
    3000,
    100,
  ],
  [
    "is not stretched by the generator's own lag",
    [
      [0, 1100, 1105, 0],
      [0, 3500, 4100, 590],
    ],
    3000,
    600,
  ],
  [
    'leaves out viewers on a poor link',
    [
      [9, 1100, 5000, 0],
      [0, 1100, 1104, 0],
    ],
    3000,
    4,
  ],
  [
    'is unknown if no event was due in the fault',
    [
      [0, 990, 1001, 0],
      [0, 3100, 3101, 0],
    ],
    3000,
    null,
  ],
  ['of a brief fault is shown by the next event', [[0, 2500, 2502, 0]], 1001, 2],
  ['of a brief fault is unknown with no event', [], 1001, null],
])('the failover time %s', (_, deliveries, endedAtMs, expected) => {
  const watch = watching();
  for (const delivery of deliveries) watch.waited(...delivery);
  expect([watch.end(0, endedAtMs), watch.isWatching]).toEqual([expected, false]);
});

test('a run that only watches knows of a failover only from viewers that were stale', () => {
  const [quiet, cut] = [watching(false), watching(false)];
  quiet.waited(0, 1001, 1002, 0);
  cut.wasStale(0, 1494);
  expect([quiet.end(0, 3000), cut.end(0, 3000)]).toEqual([null, 494]);
});

test('a stale viewer counts for each fault that has begun and is not over', () => {
  const watch = watching();
  watch.begin(1, 2000);
  watch.wasStale(0, 2600);
  watch.begin(2, 2700);
  watch.waited(0, 2800, 2803, 0);
  expect([0, 1, 2].map((fault) => watch.end(fault, 4000))).toEqual([1600, 600, 3]);
});
