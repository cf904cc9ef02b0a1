import { expect, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { resultWith } from '../../reports/result.fixture.ts';
import { ComponentTally } from './component-tally.ts';

const MB = 1e6;

/** Each function is given the second. `memory` is in MB, and is undefined where the reading fails. */
function figuresOf(
  seconds,
  memory,
  { viewers = () => 1000, joinsUntil = 1, restartsAt = [], disconnects = () => 0 } = {},
) {
  const tally = new ComponentTally(1000 * seconds);
  for (let at = 1; at <= seconds; at++) {
    const [atMs, megabytes] = [1000 * at, memory(at)];
    const reading = {
      atMs,
      isJoining: at <= joinsUntil,
      cpuMs: 250,
      spanMs: 1000,
      viewers: viewers(at),
      disconnects: disconnects(at),
    };
    if (megabytes === undefined) tally.miss(atMs);
    else tally.add({ ...reading, memoryBytes: MB * megabytes, hasRestarted: restartsAt.includes(at) });
  }
  return tally.figures(1000 * seconds);
}

function judged(edge, rule = 'components.edge.memoryGrowth < 50MB') {
  const { budgets, reasons } = resultWith((result) => {
    result.components = { edge };
    result.scenario.budgets = [rule];
  });
  return `${budgets[0]!.verdict}: ${reasons.join(' ')}`;
}

test('an even leak is measured in full', () => {
  const figures = figuresOf(61, (at) => 100 + 2 * at);
  expect(figures).toMatchObject({ memoryGrowth: 100 * MB, steadyTime: 50_000, steadyShare: 1, memory: 222 * MB });
  expect(figures).toMatchObject({ cpu: 0.25, peakCpu: 0.25, samples: 61 });
  expect(judged(figures)).toMatch(/^fail: components.edge.memoryGrowth was 100 MB/);
});

test('a single rise counts as what it was, however late it comes', () => {
  for (const from of [30, 56]) expect(figuresOf(60, (at) => (at < from ? 100 : 160)).memoryGrowth).toBe(60 * MB);
});

test('a leak is told from the rise and fall of a garbage collector, in short runs and long', () => {
  const random = seededRandom(1, 'sawtooth');
  for (let round = 0; round < 20; round++) {
    const seconds = round === 0 ? 20_000 : 100 + Math.floor(random() * 900);
    const [period, phase] = [2 + Math.floor(random() * 12), Math.floor(random() * 12)];
    const garbage = (at) => 200 + (80 * ((at + phase) % period)) / period;
    expect(figuresOf(seconds, garbage).memoryGrowth).toBeLessThan(MB);
    const { memoryGrowth, steadyTime } = figuresOf(seconds, (at) => garbage(at) + (200 * at) / seconds);
    expect(memoryGrowth! / ((200 * MB * steadyTime) / 1000 / seconds)).toBeCloseTo(1, 0.5);
  }
});

test.each([
  ['a ramp', (at) => Math.min(at, 30) * 1000, 30],
  ['a ramp so slow that it looks steady', (at) => 20_000 + Math.min(at, 60) * 10, 60],
  ['a second wave', (at) => (at < 50 ? 1000 : 9000), 1],
  ['a crowd that leaves and comes back', (at) => (at > 20 && at < 60 ? 1000 : 9000), 1],
])('the memory of %s is no leak, and nor is warming up', (_, viewers, joinsUntil) => {
  const figures = figuresOf(100, (at) => viewers(at) / 5 + 20 * Math.min(at, 8), { viewers, joinsUntil });
  expect(figures.memoryGrowth).toBe(0);
  expect(judged(figures)).toMatch(/^pass/);
});

test("viewers that move over from another component's crash are no leak", () => {
  const disconnects = (at) => (at < 50 ? 0 : 500);
  expect(figuresOf(100, (at) => (at < 52 ? 100 : 200), { disconnects }).memoryGrowth).toBe(0);
});

test('a leak is found under churn', () => {
  const viewers = (at) => 400 + ((at * 7) % 23);
  expect(judged(figuresOf(100, (at) => at, { viewers }))).toMatch(/^fail/);
});

test('restarts hide no leak', () => {
  const leaking = (perSecond, restartsAt) =>
    figuresOf(91, (at) => 100 + perSecond * (at - Math.max(0, ...restartsAt.filter((start) => start <= at))), {
      restartsAt,
    });
  expect(judged(leaking(1, [31, 61]))).toMatch(/^fail: .* was 58 MB/);
  expect(judged(leaking(0.7, [31, 61]))).toMatch(/^inconclusive: .* was 40.6 MB.* comes to 54.5 MB/);
  expect(judged(leaking(1, [15, 30, 45, 60]))).toMatch(/^inconclusive: .* was 21 MB.* comes to 77.9 MB/);
  expect(judged(leaking(1, [15, 30, 45, 60, 75]))).toMatch(/^inconclusive: .* has no value/);
});

test('no budget is ok without enough readings', () => {
  const flat = () => 100;
  expect(judged(figuresOf(15, flat))).toMatch(/^inconclusive: .* has no value/);
  expect(judged(figuresOf(100, flat, { joinsUntil: 90 }))).toMatch(/^inconclusive: .* has no value/);
  expect(judged(figuresOf(4, flat), 'components.edge.cpu < 1')).toMatch(/^inconclusive: .* needs 5 readings/);
  expect(judged(figuresOf(5, flat), 'components.edge.cpu < 1')).toMatch(/^pass/);
  const lapsed = figuresOf(60, (at) => (at < 40 ? 100 : undefined));
  for (const rule of ['cpu < 1', 'memory < 1GB', 'memoryGrowth < 50MB'])
    expect(judged(lapsed, `components.edge.${rule}`)).toMatch(/^inconclusive: .* 21 of 60 readings of edge failed/);
  const unread = figuresOf(60, () => undefined);
  expect(unread).toMatchObject({ cpu: null, memory: null, memoryGrowth: null });
});
