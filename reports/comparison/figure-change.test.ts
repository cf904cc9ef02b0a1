import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { changeOf } from './figure-change.ts';
import { median } from './shift.ts';

const STRICTNESS = { tolerance: 0.1, falseAlarm: 0.05 / 4 };
const AGE = 'deliveryAge.p99';
const QUIET = [100, 101, 99, 102, 98];
const times = (values, factor) => values.map((value) => value * factor);
const verdictOf = (path, baseline, candidate) => changeOf(path, baseline, candidate, STRICTNESS).verdict;

test.each([
  ['the same runs', AGE, QUIET, QUIET, 'pass'],
  ['a real change within the tolerance', AGE, QUIET, times(QUIET, 1.08), 'pass'],
  ['a real change that may be within it', AGE, QUIET, times(QUIET, 1.11), 'inconclusive'],
  ['a real change beyond it', AGE, QUIET, times(QUIET, 1.16), 'fail'],
  ['fewer requests that succeed', 'requests.post.successRate', [1, 1, 1, 1, 1], times(QUIET, 0.005), 'fail'],
  ['more requests that succeed', 'requests.post.successRate', times(QUIET, 0.005), [1, 1, 1, 1, 1], 'pass'],
  ['an improvement', AGE, QUIET, times(QUIET, 0.5), 'pass'],
  ['a regression behind one slow baseline run', AGE, [100, 110, 90, 105, 900], times(QUIET, 1.5), 'fail'],
  ['a regression behind two', AGE, [100, 101, 99, 400, 400], times(QUIET, 1.5), 'inconclusive'],
  ['one slow candidate run', AGE, QUIET, [100, 101, 99, 102, 900], 'pass'],
  ['two slow candidate runs', AGE, QUIET, [100, 101, 99, 800, 900], 'inconclusive'],
  ['runs too scattered to show anything', AGE, [20, 50, 100, 200, 400], [20, 50, 100, 200, 400], 'inconclusive'],
  ['half as much again, below the grain', AGE, [3, 3, 3, 3, 3], [4.5, 4.5, 4.5, 4.5, 4.5], 'pass'],
  ['five times the misses', 'snapshots.hitRate', [0.99, 0.99, 0.991], [0.95, 0.95, 0.951], 'fail'],
  ['misses where there were none', 'snapshots.hitRate', [1, 1, 1], [0.9, 0.9, 0.9], 'fail'],
  ['one more miss in 500', 'snapshots.hitRate', [0.996, 0.996, 0.996], [0.994, 0.994, 0.994], 'pass'],
  ['a lower throughput', 'httpLoad.perSecond', QUIET, times(QUIET, 0.7), 'fail'],
  ['no throughput', 'httpLoad.perSecond', QUIET, [0, 0, 0, 0, 0], 'fail'],
  ['a new loss in most runs', 'deliveries.lost', [0, 0, 0, 0, 0], [1, 0, 3, 1, 0], 'fail'],
  ['a new loss in one run', 'deliveries.lost', [0, 0, 0, 0, 0], [0, 0, 0, 0, 1], 'inconclusive'],
  ['far more loss in one run', 'deliveries.lost', QUIET, [100, 101, 99, 102, 9000], 'inconclusive'],
  ['a loss that was mended', 'deliveries.lost', [0, 0, 0, 0, 500], [0, 0, 0, 0, 0], 'pass'],
])('%s', (_, path, baseline, candidate, verdict) => {
  expect(verdictOf(path, baseline, candidate)).toBe(verdict);
});

const runs = fc.array(fc.double({ min: 30, max: 3000, noNaN: true }), { minLength: 3, maxLength: 12 });

test('nothing passes whose median is a third worse, and nothing fails against itself', () => {
  fc.assert(
    fc.property(runs, runs, (baseline, candidate) => {
      const logMedian = (values) => median(values.map(Math.log));
      if (logMedian(candidate) > logMedian(baseline) + Math.log(4 / 3))
        expect(verdictOf(AGE, baseline, candidate)).not.toBe('pass');
      expect(verdictOf(AGE, baseline, baseline)).not.toBe('fail');
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe('with five runs a side, log-normal noise, and one run in twenty two to four times as slow', () => {
  const DRAWS = 2000;

  function shares(spread, factor) {
    const random = seededRandom(1, `${spread} ${factor}`);
    const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const run = () => 100 * Math.exp(spread * normal()) * (random() < 0.05 ? 2 + 2 * random() : 1);
    const side = () => Array.from({ length: 5 }, run);
    const seen = { pass: 0, inconclusive: 0, fail: 0 };
    for (let draw = 0; draw < DRAWS; draw++) seen[verdictOf(AGE, side(), times(side(), factor))] += 1 / DRAWS;
    return seen;
  }

  test.each([
    { spread: 0.1, falseFails: 0.002, passes: 0.95, caught: 0.9, missed: 0.02 },
    { spread: 0.15, falseFails: 0.01, passes: 0.9, caught: 0.75, missed: 0.04 },
    { spread: 0.25, falseFails: 0.02, passes: 0.8, caught: 0.4, missed: 0.12 },
  ])('a spread of $spread keeps its error rates', ({ spread, falseFails, passes, caught, missed }) => {
    const [same, slower] = [shares(spread, 1), shares(spread, 1.5)];
    expect(same.fail).toBeLessThanOrEqual(falseFails);
    expect(same.pass).toBeGreaterThanOrEqual(passes);
    expect(slower.fail).toBeGreaterThanOrEqual(caught);
    expect(slower.pass).toBeLessThanOrEqual(missed);
  });
});
