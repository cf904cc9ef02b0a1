import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Verdict } from '../../contract/result.ts';
import { MAX_TRIALS, type Outcome, type SearchRange, searchOnce, searchStateOf } from './search.ts';

const ranges = fc
  .tuple(fc.integer({ min: 1, max: 64 }), fc.integer({ min: 0, max: 50_000 }), fc.integer({ min: 0, max: 1e6 }))
  .map(([least, up, more]) => ({ least, start: least + up, most: least + up + more }));
const verdicts = fc.constantFrom<Verdict>('pass', 'pass', 'fail', 'inconclusive');

function play(range: SearchRange, trial: (load: number, index: number) => Omit<Outcome, 'load'>) {
  const outcomes: Outcome[] = [];
  for (;;) {
    const state = searchStateOf(range, outcomes);
    if (state.next === undefined) return { ...state, outcomes };
    outcomes.push({ load: state.next, ...trial(state.next, outcomes.length) });
  }
}

test('the answer is within 10% below a true limit, and never above it', () => {
  fc.assert(
    fc.property(ranges, fc.integer({ min: 0, max: 1.2e6 }), (range, limit) => {
      const { held, gaveOut, isSettled } = play(range, (load) => ({
        verdict: load <= limit ? 'pass' : 'fail',
        close: load > 0.8 * limit,
      }));
      expect(isSettled).toBe(true);
      if (limit < range.least) expect(held).toBeUndefined();
      else if (limit >= range.most) expect([held, gaveOut]).toEqual([range.most, undefined]);
      else {
        expect(held).toBeLessThanOrEqual(limit);
        expect(held).toBeGreaterThanOrEqual(0.9 * limit);
      }
    }),
    { numRuns: 2000 },
  );
});

test('whatever the trials say, it ends, stays in range, and answers below every failure', () => {
  const trials = fc.array(fc.record({ verdict: verdicts, close: fc.boolean() }), {
    minLength: MAX_TRIALS,
    maxLength: MAX_TRIALS,
  });
  fc.assert(
    fc.property(ranges, trials, (range, said) => {
      const { held, isSettled, outcomes } = play(range, (_, index) => said[index]!);
      expect(outcomes.length).toBeLessThanOrEqual(MAX_TRIALS);
      expect(outcomes.filter(({ load }) => load < range.least || load > range.most)).toEqual([]);
      if (held === undefined) return;
      expect(outcomes.filter(({ load, verdict }) => verdict === 'fail' && load <= held)).toEqual([]);
      const passes = outcomes.filter(({ load, verdict }) => verdict === 'pass' && load === held);
      expect(passes.length).toBeGreaterThanOrEqual(isSettled ? 2 : 1);
    }),
    { numRuns: 1000 },
  );
});

const range = { least: 1, start: 100, most: 1000 };

test('a close call is tried again before the search builds on it', () => {
  const close = { load: 100, verdict: 'pass', close: true } as const;
  expect(searchStateOf(range, [close])).toMatchObject({ held: undefined, next: 100 });
  expect(searchStateOf(range, [close, close])).toMatchObject({ held: 100, next: 200 });
  expect(searchStateOf(range, [close, { ...close, verdict: 'fail' }])).toMatchObject({ held: undefined, next: 25 });
});

test('a generator that gives out is not taken for the target', () => {
  const { held, gaveOut } = play(range, (load) => ({ verdict: load <= 300 ? 'pass' : 'inconclusive', close: false }));
  expect(held).toBeGreaterThanOrEqual(270);
  expect(gaveOut?.verdict).toBe('inconclusive');
});

test('a question with one answer is asked once at each load', () => {
  const asked: number[] = [];
  expect(searchOnce(range, (load) => asked.push(load) > 0 && load <= 7).held).toBe(7);
  expect(new Set(asked).size).toBe(asked.length);
});
