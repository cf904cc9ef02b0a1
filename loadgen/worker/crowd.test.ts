import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { streamSync } from '../sync/stream-sync.ts';
import { Tally } from '../tally/tally.ts';
import { Crowd } from './crowd.ts';
import { Pace } from './pace.ts';
import { ViewerTable } from './viewer-table.ts';

/** Two open viewers that await a confirmation, on a clock that the test moves. */
function openCrowd() {
  const clock = { nowMs: 0 };
  const pace = new Pace(new Tally());
  vi.spyOn(pace, 'now').mockImplementation(() => clock.nowMs);
  const seen = [];
  const note = (what) => (viewer) => seen.push([what, viewer, pace.atMs]);
  const initial = { state: undefined, digest: '' };
  const messages = {
    welcome: { events: [], head: NaN },
    event: { events: [{ sequence: 1, applyTo: (picture) => picture }], head: undefined },
  };
  const crowd = new Crowd({
    plan: { seed: 1, groups: [], topics: {}, target: { url: [], subscribed: { where: {} } } },
    roster: { size: 2, topic: new Uint32Array(2) },
    table: new ViewerTable(2, initial),
    witness: { waited() {}, opened() {}, subscribed: note('subscribed'), event: note('event'), caughtUp: note('live') },
    protocol: () => ({ confirms: false }),
    reader: () => ({ message: (bytes) => messages[String(bytes)], stencilOf() {} }),
    sync: streamSync,
    pace,
    initial,
  });
  for (const viewer of [0, 1]) crowd.opened(viewer);
  const receive = (viewer, text) => crowd.message(viewer, Buffer.from(text), 0, text.length);

  /** The process loses its core for 50 ms between two reads of one turn. */
  async function readAheadWithPause(first, second) {
    pace.afterNap = () => {
      pace.readAhead();
      receive(0, first);
      clock.nowMs += 50;
      pace.readAhead();
      receive(1, second);
      return 2;
    };
    pace.read();
    await nextTurn();
  }
  return { seen, receive, readAheadWithPause };
}

test('never dates a new event from before it was read', async () => {
  const { seen, readAheadWithPause } = openCrowd();
  await readAheadWithPause('welcome', 'event');
  expect(seen).toContainEqual(['event', 1, 50]);
});

test('never dates a subscription from before its confirmation was read', async () => {
  const { seen, readAheadWithPause } = openCrowd();
  await readAheadWithPause('welcome', 'welcome');
  expect(seen).toContainEqual(['subscribed', 1, 50]);
});

test('does not end a join on an event that comes before the confirmation', () => {
  const { seen, receive } = openCrowd();
  receive(0, 'event');
  receive(0, 'welcome');
  expect(seen.map(([what]) => what)).toEqual(['event', 'subscribed', 'live']);
});
