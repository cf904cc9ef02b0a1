import fc from 'fast-check';
import { expect, it } from 'vitest';
import { snapshotSync } from './snapshot-sync.ts';

/** A state is the list of sequences applied, so that a skip or a repeat shows. */
const pictureThrough = (sequence: number) => ({
  state: Array.from({ length: sequence }, (_, at) => at + 1),
  digest: '',
});
const event = (sequence: number, isCorrection = false) => ({
  sequence,
  sentAt: NaN,
  isCorrection,
  applyTo: ({ state }) => ({ state: [...state, sequence], digest: '' }),
});

function viewer() {
  const seen = { asked: [], resyncs: [], shown: [], sequence: NaN, picture: pictureThrough(0) };
  const sync = snapshotSync({
    subscriptions: 1,
    allowsSkips: false,
    fetchSnapshot: (_viewer, atLeast, again) => seen.asked.push({ atLeast, again }),
    resync: (_viewer, cause) => seen.resyncs.push(cause),
    show(_viewer, sequence, picture) {
      Object.assign(seen, { sequence, picture });
      seen.shown.push([sequence, picture]);
    },
    sequence: () => seen.sequence,
    picture: () => seen.picture,
  });
  return {
    sync,
    seen,
    answer: (sequence: number) => sync.snapshot(0, { sequence, picture: pictureThrough(sequence) }),
  };
}

it('drops what the snapshot covers and applies the rest, with no resync', () => {
  const { sync, seen, answer } = viewer();
  sync.subscribed(0, 3);
  for (const sequence of [4, 5, 6]) sync.event(0, event(sequence));
  answer(5);
  expect(seen).toMatchObject({ asked: [{ atLeast: 3 }], resyncs: [], picture: pictureThrough(6) });
});

it('asks for a snapshot that covers a correction, and backs off when it gets a stale one', () => {
  const { sync, seen, answer } = viewer();
  sync.subscribed(0, 3);
  answer(3);
  sync.event(0, event(4, true));
  answer(3);
  answer(4);
  expect(seen.asked.slice(1)).toEqual([
    { atLeast: 4, again: false },
    { atLeast: 4, again: true },
  ]);
  expect(seen.shown.map(([sequence]) => sequence)).toEqual([3, 4]);
});

it('only ever shows right pictures, and never goes back, whatever comes', () => {
  const step = fc.record({
    kind: fc.constantFrom('event', 'event', 'correction', 'snapshot', 'drop'),
    sequence: fc.integer({ min: 1, max: 10 }),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const { sync, seen, answer } = viewer();
      sync.subscribed(0, NaN);
      for (const { kind, sequence } of steps) {
        if (kind === 'drop') {
          seen.asked.length = 0;
          sync.dropped(0);
          sync.subscribed(0, NaN);
        } else if (kind !== 'snapshot') sync.event(0, event(sequence, kind === 'correction'));
        else if (seen.asked.pop()) answer(sequence);
      }
      const sequences = seen.shown.map(([sequence]) => sequence);
      expect(sequences).toEqual(sequences.toSorted((a, b) => a - b));
      for (const [sequence, picture] of seen.shown) expect(picture).toEqual(pictureThrough(sequence));
    }),
    { seed: 6, numRuns: 500 },
  );
});

it('goes on from its picture after a resume, and fetches only if the replay has a gap', () => {
  const { sync, seen, answer } = viewer();
  sync.subscribed(0, NaN);
  answer(3);
  // The second attempt to reconnect is the one that works.
  sync.dropped(0);
  sync.dropped(0);
  sync.event(0, event(4));
  sync.subscribed(0, NaN, true);
  sync.event(0, event(5));
  expect(seen).toMatchObject({ asked: [{ atLeast: 0 }], picture: pictureThrough(5) });
  sync.event(0, event(7));
  expect(seen).toMatchObject({ asked: [{ atLeast: 0 }, { atLeast: 6 }], resyncs: ['gap'] });
});

it.each([
  ['the resume failed', [], false],
  ['it was cut off while it held events for a snapshot', [5], true],
])('fetches after a reconnect if %s', (_, events, isResumed) => {
  const { sync, seen, answer } = viewer();
  sync.subscribed(0, NaN);
  answer(3);
  for (const sequence of events) sync.event(0, event(sequence));
  sync.dropped(0);
  seen.asked.length = 0;
  sync.subscribed(0, NaN, isResumed);
  expect(seen.asked).toHaveLength(1);
});
