import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { ViewerPlan } from '../plan/viewer-plan.ts';
import { TopicNames } from '../reading/topic-names.ts';
import { streamSync } from '../sync/stream-sync.ts';
import { Tally } from '../tally/tally.ts';
import { Crowd } from './crowd.ts';
import { ViewerTable } from './viewer-table.ts';
import { WorkerClock } from './worker-clock.ts';

/** Two open viewers that await a confirmation, on a clock that the test moves. */
function openCrowd() {
  const time = { nowMs: 0 };
  const clock = new WorkerClock(new Tally());
  vi.spyOn(clock, 'now').mockImplementation(() => time.nowMs);
  const seen = [];
  const note = (what) => (viewer) => seen.push([what, viewer, clock.atMs]);
  const initial = { state: undefined, digest: '' };
  const messages = {
    welcome: { events: [], confirms: { topic: -1, head: NaN } },
    event: { events: [{ sequence: 1, topic: -1, bodyTopic: -1, applyTo: (picture) => picture }] },
  };
  const plan = {
    seed: 1,
    workers: 1,
    groups: [{ count: 2, over: 0, shape: 'ramp', wavesAtMs: [0] }],
    topics: { count: 1, name: 'a', spread: 'even' },
    target: { url: [], subscribe: [], subscribed: { where: {} } },
  };
  const viewerPlan = new ViewerPlan(plan, 0);
  const parts = {
    plan,
    viewerPlan,
    names: new TopicNames(plan),
    table: new ViewerTable(viewerPlan, initial),
    meter: { waited() {}, listen() {}, attend() {}, caughtUp: note('live') },
    ledger: { reconnected() {}, subscribed: note('subscribed'), event: note('event') },
    protocol: () => ({ confirms: false }),
    reader: () => ({ message: (bytes) => messages[String(bytes)], patternOf() {} }),
    sync: streamSync,
    clock,
    initial,
    links: [],
    keepsPictures: true,
  };
  const crowd = new Crowd(parts, { shown() {} });
  for (const viewer of [0, 1]) crowd.opened(viewer);
  const receive = (viewer, text) => crowd.message(viewer, Buffer.from(text), 0, text.length);

  /** The process loses its core for 50 ms between two reads of one turn. */
  async function readWithPause(first, second) {
    clock.read();
    receive(0, first);
    time.nowMs += 50;
    clock.read();
    receive(1, second);
    await nextTurn();
  }
  return { crowd, seen, receive, readWithPause };
}

test('never dates a new event from before it was read', async () => {
  const { seen, readWithPause } = openCrowd();
  await readWithPause('welcome', 'event');
  expect(seen).toContainEqual(['event', 1, 50]);
});

test('never dates a subscription from before its confirmation was read', async () => {
  const { seen, readWithPause } = openCrowd();
  await readWithPause('welcome', 'welcome');
  expect(seen).toContainEqual(['subscribed', 1, 50]);
});

test('does not end a join on an event that comes before the confirmation', () => {
  const { seen, receive } = openCrowd();
  receive(0, 'event');
  receive(0, 'welcome');
  expect(seen.map(([what]) => what)).toEqual(['event', 'subscribed', 'live']);
});

test('once stopped, neither tells the closed accounts of a message nor reconnects', () => {
  const { crowd, seen, receive } = openCrowd();
  const connect = vi.spyOn(crowd.connections, 'connect');
  crowd.stop();
  crowd.ended(0, 'closed 1000');
  crowd.opened(0);
  receive(1, 'welcome');
  receive(1, 'event');
  expect([seen, connect.mock.calls]).toEqual([[], []]);
});
