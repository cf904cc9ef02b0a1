import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scope } from '../../loadgen/tally/scope.ts';
import { Tally } from '../../loadgen/tally/tally.ts';
import { BOUNDS_SECONDS, bucketsOf } from './age-buckets.ts';

function bucketsFor(samples: [ageMs: number, weight: number][]) {
  const tally = new Tally();
  const scope = new Scope();
  for (const [ageMs, weight] of samples) tally.at(0).sample('deliveryAge', ageMs, 0, weight);
  for (const cell of tally.take()) scope.add(cell);
  return bucketsOf(scope.histograms.get('deliveryAge')?.measured);
}

test('a sample on a bound is within it', () => {
  const { cumulative } = bucketsFor([
    [10, 9950],
    [900, 50],
  ]);
  expect([0.005, 0.01, 0.5, 1].map((bound) => cumulative[BOUNDS_SECONDS.indexOf(bound)])).toEqual([
    0, 9950, 9950, 10_000,
  ]);
});

test('buckets never flatter a sample, and err by a thousandth at most', () => {
  const sample = fc.tuple(fc.integer({ min: 0, max: 100_000 }), fc.integer({ min: 1, max: 1e9 }));
  fc.assert(
    fc.property(fc.array(sample), (samples) => {
      const within = (ms: number) => samples.reduce((sum, [ageMs, weight]) => sum + (ageMs <= ms ? weight : 0), 0);
      const sumSeconds = samples.reduce((sum, [ageMs, weight]) => sum + (ageMs * weight) / 1000, 0);
      const found = bucketsFor(samples);
      expect(found.count).toBe(within(Infinity));
      expect(Math.abs(found.sumSeconds - sumSeconds)).toBeLessThanOrEqual(sumSeconds / 1000);
      for (const [at, bound] of BOUNDS_SECONDS.entries()) {
        expect(found.cumulative[at]).toBeLessThanOrEqual(within(bound * 1000));
        expect(found.cumulative[at]).toBeGreaterThanOrEqual(within(bound * 999));
      }
    }),
  );
});
