import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stackScenarioSchema } from '../../stack/scenario/stack-scenario.ts';
import { stackKind } from '../../stack/stack-kind.ts';
import { scaleDuration, scaleViewers } from './scale.ts';

const scenarioOf = (parts: object) =>
  stackScenarioSchema.parse({ name: 's', duration: '60s', target: { stack: 'match' }, ...parts });

function scaledCounts(counts: number[], total: number) {
  const viewers = counts.map((count, index) => ({ name: `g${index}`, count }));
  return scaleViewers(scenarioOf({ viewers }), total).viewers.map((group) => group.count);
}

test('viewers go by largest remainder, and a tiny group keeps one', () => {
  expect(scaledCounts([1, 1, 1], 10)).toEqual([4, 3, 3]);
  expect(scaledCounts([10_000, 20_000, 1], 301)).toEqual([100, 200, 1]);
  expect(() => scaledCounts([5, 5], 1)).toThrow('at least 2');
});

test('scaled groups total exactly what was asked, keep their order of size, and are in proportion', () => {
  const counts = fc.array(fc.integer({ min: 1, max: 1e8 }), { minLength: 1, maxLength: 20 });
  fc.assert(
    fc.property(counts, fc.oneof(fc.nat(30), fc.nat(1e8)), (before, extra) => {
      const sum = (values: number[]) => values.reduce((a, b) => a + b);
      const total = before.length + extra;
      const after = scaledCounts(before, total);
      const exact = before.map((count) => (count * total) / sum(before));
      expect(sum(after)).toBe(total);
      expect(Math.min(...after)).toBeGreaterThanOrEqual(1);
      expect(scaledCounts(before, sum(before))).toEqual(before);
      for (const [i, count] of after.entries()) {
        if (Math.min(...exact) >= 1) expect(Math.abs(count - exact[i]!)).toBeLessThan(1);
        expect(after.every((other, j) => before[j]! <= before[i]! || other >= count)).toBe(true);
      }
    }),
    { seed: 1 },
  );
});

test('a new duration moves starts and ramps, and leaves rates and the lengths of faults and stalls', () => {
  const at = (s: number) =>
    scenarioOf({
      duration: `${60 * s}s`,
      viewers: [
        { name: 'a', count: 1, at: `${s}s`, over: `${2 * s}s`, stay: `${3 * s}s` },
        {
          name: 'b',
          count: 1,
          churn: `${4 * s}s`,
          link: {
            stall: { at: `${s}s`, for: '2s' },
            silent: { at: `${s}s`, for: '3s' },
            flap: { at: `${s}s`, every: '4s' },
          },
        },
      ],
      publish: { at: `${s}s`, until: `${50 * s}s`, rate: '2/s', cues: [{ at: `${20 * s}s`, event: 'wicket' }] },
      faults: [{ at: `${10 * s}s`, for: '5s', delay: '1s' }],
      chaos: { faults: 2, from: `${s}s`, until: `${40 * s}s`, longest: '2s' },
      windows: { early: { from: `${s}s`, until: `${9 * s}s` } },
      httpLoad: { at: `${s}s`, for: `${8 * s}s`, rate: '5/s' },
      budgets: ['deliveryAge.p99 < 1s'],
    });
  expect(scaleDuration(at(1), 15_000)).toEqual(at(0.25));
});

test('a ramp that ends with the run still fits at any duration', () => {
  fc.assert(
    fc.property(fc.nat(59_999), fc.integer({ min: 1, max: 6e8 }), (atMs, durationMs) => {
      const scenario = scenarioOf({ viewers: [{ name: 'a', count: 1, at: `${atMs}ms`, over: `${60_000 - atMs}ms` }] });
      expect(stackKind.problems(scaleDuration(scenario, durationMs), () => false)).toEqual([]);
    }),
    { seed: 1 },
  );
});
