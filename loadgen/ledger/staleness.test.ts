import { expect, test } from 'vitest';
import { openLedger } from './ledger.fixture.ts';

/** One viewer, which has the first of three events. They are due at 100, 200 and 300 ms. */
function afterFirstEvent(untilMs = Infinity) {
  const opened = openLedger();
  const staleUntil: number[] = [];
  opened.subscribe(0, { untilMs });
  for (const sequence of [1, 2, 3]) opened.tell(sequence, 100 * sequence);
  opened.arrive(1, 100, 101);
  opened.ledger.tellWaits({ waited() {}, wasStale: (_viewer, atMs) => staleUntil.push(atMs) });
  return { ...opened, staleUntil };
}

test('a viewer that lost an event is behind only until it has a later one', () => {
  const { ledger, arrive, settle, staleUntil } = afterFirstEvent();
  expect(ledger.deliveryStatus(0, -Infinity, 250)).toBe('behind');
  arrive(3, 300, 301);
  expect(ledger.deliveryStatus(0, -Infinity, 250)).toBe('gaps');
  settle(5000);
  expect(staleUntil).toEqual([301]);
});

test('a viewer that leaves while it is behind was stale until it left', () => {
  const { settle, staleUntil } = afterFirstEvent(2000);
  settle(5000);
  expect(staleUntil).toEqual([2000]);
});
