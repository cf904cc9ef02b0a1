import { expect, it } from 'vitest';
import { HeldObservations } from './held-observations.ts';
import { openLedger } from './ledger.fixture.ts';

/** The first subscription ended at 200 and is owed one event. The viewer's other topic goes on. */
function switching() {
  const opened = openLedger({ topics: 2, switches: true });
  opened.subscribe(0, { untilMs: 200 });
  opened.subscribe(0, { subscription: 1, topic: 1 });
  opened.tell(1, 100);
  opened.learn([], 250);
  return opened;
}

it("lets a subscription end while a later event waits for its author's news", () => {
  const { ledger, arrive } = switching();
  arrive(1, 100, 101, { topic: 0 });
  arrive(1, 300, 301, { topic: 1 });
  expect([ledger.hasPending(0), ledger.canSettle(0, 302)]).toEqual([true, true]);
});

it('keeps a subscription open while an event that it is owed may be held', () => {
  const { ledger, arrive } = switching();
  arrive(1, 300, 301, { topic: 1 });
  arrive(1, 100, 302, { topic: 0 });
  expect(ledger.canSettle(0, 303)).toBe(false);
});

it('keeps a subscription open while a snapshot of its own is held', () => {
  const { ledger, arrive } = switching();
  arrive(1, 100, 101, { topic: 0 });
  arrive(1, 300, 301, { topic: 1 });
  ledger.snapshot(0, 1, 302, 0);
  expect(ledger.canSettle(0, 303)).toBe(false);
});

it('keeps what still waits, in order, when it gives back the room of a backlog', () => {
  const held = new HeldObservations(2);
  for (let atMs = 0; atMs < 300_000; atMs++) held.add(atMs % 100_000 === 7 ? 1 : 0, -1, undefined, NaN, atMs, 0);
  for (let round = 0; round < 2; round++) held.release((viewer) => viewer === 0);
  held.add(1, -1, undefined, NaN, 300_000, 0);
  const times: number[] = [];
  held.release((_viewer, _subscription, _received, _value, atMs) => times.push(atMs) > 0);
  expect(times).toEqual([7, 100_007, 200_007, 300_000]);
  expect([held.has(0), held.has(1)]).toEqual([false, false]);
});
