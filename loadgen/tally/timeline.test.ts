import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Tally } from './tally.ts';
import { Totals } from './totals.ts';

function totalsAfter(record) {
  const totals = new Totals({
    plan: { durationMs: 10_000, groups: [{ name: 'fast' }, { name: 'slow' }] },
    gatewayNames: ['one'],
    windows: {},
    hasFaults: false,
    can: { sequences: true, publishes: true, gaps: true, slowDrops: false, silences: false },
  });
  const tally = new Tally();
  record(tally);
  totals.add(tally.take());
  return { ...totals.tallied(), points: totals.timeline.toResult().points };
}

it("has no time above the run's worst, and has that worst itself", () => {
  const samples = fc.array(fc.tuple(fc.integer({ min: 1, max: 900_000 }), fc.nat(2999), fc.nat(1)), { minLength: 1 });
  const property = fc.property(samples, (drawn) => {
    const { points, deliveryAge, joinTime, groups } = totalsAfter((tally) => {
      const recorder = tally.byViewer((viewer) => viewer);
      for (const [ticks, dueAtMs, viewer] of drawn) {
        recorder.delivery(viewer, 'delivered', undefined, dueAtMs, ticks / 10, 0, 1);
        recorder.sample(viewer, 'joinTime', dueAtMs, ticks / 10, 0);
      }
    });
    const highest = (read) => Math.max(...points.map((point) => read(point) ?? 0));
    expect(highest((point) => point.deliveryAge.max)).toBe(deliveryAge.max);
    expect(highest((point) => point.deliveryAge.p99)).toBeLessThanOrEqual(deliveryAge.max);
    expect(highest((point) => point.joinTimeP99)).toBeLessThanOrEqual(joinTime.max);
    expect(highest((point) => point.worstAgeByGroup?.slow)).toBe(groups.slow.deliveryAge.max ?? 0);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

it('counts requests in the step where they were due, with or without a reply to time', () => {
  const { points } = totalsAfter((tally) => {
    tally.at(0).sample('request:read', 20, 0, 3);
    tally.at(0).count('request:read:failed', 1);
    tally.at(2000).count('request:chat:untimed', 5);
  });
  expect(points.map(({ requests }) => requests)).toEqual([
    { read: { count: 3, failed: 1, p99: 20 } },
    undefined,
    { chat: { count: 5, failed: 0, p99: null } },
  ]);
});
