import { expect, it } from 'vitest';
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
