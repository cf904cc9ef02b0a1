import { describe, expect, it } from 'vitest';
import { openLedger, recordOf } from './ledger.fixture.ts';

it("sees that topics share a counter when another worker's sightings always come late", () => {
  const { subscribe, arrive, learn, settle, counts } = openLedger({ watched: true });
  subscribe(0);
  for (const sequence of [2, 4, 6]) {
    arrive(sequence, sequence * 100, sequence * 100 + 1);
    learn([recordOf(sequence - 1, sequence * 100, { topic: 1, author: '' })], sequence * 100);
  }
  settle(1000);
  expect(counts).toEqual({ delivered: 3 });
});

it("does not take a topic whose numbers lie in a gap of another's for one that shares its counter", () => {
  const { subscribe, arrive, learn, settle, counts } = openLedger({ watched: true });
  subscribe(0);
  arrive(5, -60_000, 1);
  arrive(100, 100, 101);
  learn(
    [50, 51].map((sequence) => recordOf(sequence, 150, { topic: 1, author: '' })),
    200,
  );
  arrive(102, 300, 301);
  settle(1000);
  expect(counts).toEqual({ delivered: 2, lost: 1 });
});

describe('with no sequence, the head', () => {
  function movesOf(arrivals: [stampMs: number, atMs: number][]): number {
    const { ledger, subscribe, arrive } = openLedger({ watched: true, sequenced: false });
    subscribe(0);
    for (const [stampMs, atMs] of arrivals) arrive(NaN, stampMs, atMs);
    return ledger.takeReport().sightings.length;
  }

  it("moves on after the target's clock has stepped back", () => {
    expect(movesOf([100, -59_000, -58_000].map((stampMs, index) => [stampMs, 101 + index * 1000]))).toBe(3);
  });

  it.for([
    ['the future', 3.6e6],
    ['before the run', -60_000],
  ])('moves only once for a repeated stamp from %s', ([, stampMs]) => {
    expect(movesOf([100, stampMs, stampMs, stampMs].map((each, index) => [each, 101 + index * 1000]))).toBe(2);
  });

  it('does not move for an event that it has had', () => {
    expect(movesOf([100, 2100, 100].map((stampMs, index) => [stampMs, 101 + index * 2000]))).toBe(2);
  });
});
