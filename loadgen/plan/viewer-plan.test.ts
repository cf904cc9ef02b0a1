import fc from 'fast-check';
import { expect, it } from 'vitest';
import { planGroups } from './plan-groups.ts';
import { Schedule } from './schedule.ts';
import { ViewerPlan } from './viewer-plan.ts';

/** With every viewer of the run in a place of its own. */
function viewerPlanOf(plan, worker) {
  const viewerPlan = new ViewerPlan(plan, worker, false);
  for (let seat = 0; seat < viewerPlan.seats; seat++) {
    for (let next = viewerPlan.successorOf(seat); next !== undefined && next.dueAtMs < Infinity; )
      next = viewerPlan.successorOf(viewerPlan.place(next));
  }
  return viewerPlan;
}

const planWith = (group, more = {}) => ({
  seed: 3,
  durationMs: 60_000,
  workers: 1,
  groups: [{ name: 'a', count: 10_000, over: 10_000, shape: 'ramp', wavesAtMs: [1000], ...group }],
  topics: { count: 1, spread: 'even', exponent: 1 },
  target: { url: ['one'] },
  ...more,
});
const countBy = (values: Iterable<number>) => {
  const counts: number[] = [];
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
};
const perSecond = (group) =>
  countBy(viewerPlanOf(planWith(group), 0).dueAtMs.map((atMs) => Math.floor(atMs / 1000 + 1e-9))).slice(1);

it('ramps at one rate', () => {
  expect(perSecond({})).toEqual(Array(10).fill(1000));
});

it('bursts with a tail that only falls', () => {
  const rates = perSecond({ shape: 'burst' });
  expect(rates).toEqual(rates.toSorted((a, b) => b - a));
  expect(rates).toHaveLength(10);
  expect(rates[0] / rates[9]).toBeCloseTo(Math.exp(1.8), 1);
});

it('draws Poisson arrivals, whose counts vary as much as their mean', () => {
  const counts = countBy(
    viewerPlanOf(planWith({ shape: 'poisson', wavesAtMs: [0] }), 0).dueAtMs.map((atMs) => Math.floor(atMs / 10)),
  );
  const variance =
    Array.from({ length: 1000 }, (_, bin) => ((counts[bin] ?? 0) - 10) ** 2).reduce((a, b) => a + b) / 1000;
  expect(variance).toBeGreaterThan(8.5);
  expect(variance).toBeLessThan(11.5);
});

it('replaces each viewer that churns, so that the crowd keeps its size', () => {
  const { size, dueAtMs, leaveAtMs, number } = viewerPlanOf(
    planWith({ count: 1000, over: 0, wavesAtMs: [0], churn: 10_000 }),
    0,
  );
  for (const atMs of [1, 20_000, 59_999]) {
    expect([...dueAtMs].filter((due, viewer) => due <= atMs && atMs < leaveAtMs[viewer])).toHaveLength(1000);
  }
  expect(size / 7000).toBeCloseTo(1, 1);
  expect(new Set(number).size).toBe(size);
});

it('needs no more places for four hours of churn than for ten minutes', () => {
  const churning = (durationMs) =>
    new ViewerPlan(planWith({ count: 200, churn: 5000 }, { durationMs, joinTimeoutMs: 10_000, drainMs: 10_000 }), 0);
  const long = churning(4 * 3_600_000);
  expect(long.planned[0]).toBeGreaterThan(500_000);
  expect(long.size).toBe(churning(600_000).size);
  expect(long.size).toBeLessThan(1500);
});

it.each(['even', 'zipf'])('gives each viewer different topics, by a %s spread', (spread) => {
  const viewerPlan = viewerPlanOf(
    planWith({ count: 100, topics: 20 }, { topics: { count: 25, spread, exponent: 1 } }),
    0,
  );
  for (let viewer = 0; viewer < 100; viewer++)
    expect(new Set(viewerPlan.subscriptionsOf(viewer).map((at) => viewerPlan.topic[at])).size).toBe(20);
});

it('spreads viewers over topics by Zipf, and over URLs evenly', () => {
  const viewerPlan = viewerPlanOf(
    planWith({}, { topics: { count: 4, spread: 'zipf', exponent: 1 }, target: { url: ['a', 'b'] } }),
    0,
  );
  for (const [topic, share] of [0.48, 0.24, 0.16, 0.12].entries())
    expect(countBy(viewerPlan.topic)[topic] / 10_000).toBeCloseTo(share, 2);
  expect(Math.abs(countBy(viewerPlan.endpoint)[0] - 5000)).toBeLessThan(5);
});

it('plans the same crowd for any number of workers', () => {
  const crowd = (plan) =>
    Array.from({ length: plan.workers }, (_, worker) => viewerPlanOf(plan, worker))
      .flatMap((r) =>
        [...r.number].map((n, v) => [n, r.group[v], r.topic[v], r.endpoint[v], r.dueAtMs[v], r.leaveAtMs[v]]),
      )
      .sort((a, b) => a[0] - b[0]);
  const group = fc.record({
    count: fc.integer({ min: 1, max: 30 }),
    over: fc.nat(5000),
    shape: fc.constantFrom('ramp', 'burst', 'poisson'),
    wavesAtMs: fc.array(fc.nat(20_000), { minLength: 1, maxLength: 3 }),
    churn: fc.constantFrom(undefined, 20_000),
  });
  fc.assert(
    fc.property(fc.array(group, { minLength: 1, maxLength: 3 }), fc.integer({ min: 2, max: 7 }), (groups, workers) => {
      const plan = planWith({}, { groups, topics: { count: 3, spread: 'even' }, target: { url: ['a', 'b'] } });
      expect(crowd({ ...plan, workers })).toEqual(crowd(plan));
    }),
    { seed: 2 },
  );
});

it('gives each of many workers on few cores its own span of the ramp, on one URL, and leaves nobody out', () => {
  const plan = planWith({}, { workers: 7, crowded: true, target: { url: [...'abcdefg'] } });
  const viewerPlans = Array.from({ length: 7 }, (_, worker) => viewerPlanOf(plan, worker));
  expect(viewerPlans.flatMap(({ dueAtMs }) => [...dueAtMs])).toEqual([...viewerPlanOf(planWith({}), 0).dueAtMs]);
  expect(viewerPlans.map(({ endpoint }) => [...new Set(endpoint)])).toEqual([[0], [1], [2], [3], [4], [5], [6]]);
});

it('follows each tagged event that leaves time for the wave, and refuses when there is none', () => {
  const scenario = { duration: 30_000, viewers: [{ name: 'rush', after: 'wicket', at: 500, over: 5000 }] };
  expect(planGroups(scenario, new Map([['wicket', [2000, 20_000, 28_000]]]))[0].wavesAtMs).toEqual([2500, 20_500]);
  expect(() => planGroups(scenario, new Map())).toThrow(/"rush" comes after a wicket/);
});

it('staggers topics, each at the full rate', () => {
  const schedule = new Schedule({ at: 1000, rate: 2 }, 2, 3000);
  expect(Array.from({ length: schedule.count }, (_, slot) => schedule.dueAtMs(slot))).toEqual([
    1000, 1250, 1500, 1750, 2000, 2250, 2500, 2750,
  ]);
  expect([schedule.itemsOf(0), schedule.itemsOf(1), schedule.itemNear(2100)]).toEqual([4, 4, 2]);
});
