import fc from 'fast-check';
import hdr from 'hdr-histogram-js';
import { expect, it } from 'vitest';
import { Tally } from './tally.ts';
import { Totals } from './totals.ts';

const totalsOf = (more = {}) =>
  new Totals({
    plan: { durationMs: 10_000, groups: [{ name: 'fast' }, { name: 'slow', link: {} }] },
    gatewayNames: ['one'],
    windows: {},
    hasFaults: false,
    can: { sequences: true, publishes: true, gaps: true, slowDrops: false, silences: false },
    ...more,
  });

function worker(...samples: [ageMs: number, weight: number, dueAtMs?: number][]) {
  const tally = new Tally();
  const recorder = tally.byViewer(() => 0);
  for (const [ageMs, weight, dueAtMs = 0] of samples)
    recorder.delivery(0, 'delivered', undefined, dueAtMs, ageMs, 0, weight);
  return tally.take();
}

it("merges workers' samples, and never averages their percentiles", () => {
  const totals = totalsOf();
  totals.add(worker([10, 9950]));
  totals.add(worker([1000, 50]));
  const { deliveryAge, groups, gateways } = totals.tallied();
  const { unit, encoded } = totals.encodedHistograms();
  const stored = hdr.decodeFromCompressedBase64(encoded.deliveryAge).getValueAtPercentile(99) * unit;
  const [point] = totals.timeline.toResult().points;
  expect([
    deliveryAge.p99,
    groups.fast.deliveryAge.p99,
    gateways.one.deliveryAge.p99,
    point.deliveryAge.p99,
    stored,
  ]).toEqual(Array(5).fill(10));
  expect(deliveryAge.p999).toBeCloseTo(1000, -1);
});

it('holds 100 million samples in the room of a few thousand', () => {
  const tally = new Tally();
  const cell = tally.at(0, 0);
  for (let sample = 0; sample < 100e6; sample++) cell.sample('deliveryAge', sample / 10_000, 0, 1);
  const cells = tally.take();
  expect(cells[0].samples[0].measured.length / 2).toBeLessThan(8000);
  const totals = totalsOf();
  totals.add(cells);
  expect(totals.tallied().deliveryAge.count).toBe(100e6);
  expect(totals.tallied().deliveryAge.p50 / 5000).toBeCloseTo(1, 2);
});

it('never reads a percentile low, and at most 0.1 ms and 0.1% high', () => {
  fc.assert(
    fc.property(fc.array(fc.double({ min: 0, max: 1e7, noNaN: true }), { minLength: 1, maxLength: 200 }), (ages) => {
      const totals = totalsOf();
      totals.add(worker(...ages.map((age) => [age, 1])));
      const sorted = ages.toSorted((a, b) => a - b);
      for (const [name, percent] of Object.entries({ p50: 50, p99: 99, max: 100 })) {
        const exact = sorted[Math.ceil((percent * sorted.length) / 100) - 1];
        const read = totals.all.latency('deliveryAge')[name];
        expect(read).toBeGreaterThanOrEqual(exact - 1e-6);
        expect(read).toBeLessThanOrEqual(exact * 1.001 + 0.11);
      }
    }),
    { seed: 4, numRuns: 60 },
  );
});

it('puts an event in the window where it was due, however late it ends', () => {
  const totals = totalsOf({ hasFaults: true, windows: { opening: { from: 0, until: 2000 } } });
  totals.disturb({ fromMs: 4000, untilMs: 7000 });
  totals.add(worker([5, 1, 1000], [9000, 2, 5000], [5, 4, 8000]));
  const { windows, undisturbed } = totals.tallied();
  const counts = Object.entries(windows).map(([name, { deliveryAge }]) => [name, deliveryAge.count]);
  expect(Object.fromEntries(counts)).toEqual({ opening: 1, before: 1, during: 2, after: 4 });
  expect(undisturbed.deliveryAge.max).toBe(5);
});

it('leaves impaired groups out of the undisturbed figures, and takes a reply with no cache header for a miss', () => {
  const totals = totalsOf();
  const tally = new Tally();
  tally.at(0, 1).count('disconnects', 3);
  tally.at(0, 0).count('snapshot:unmarked', 1);
  totals.add(tally.take());
  expect(totals.tallied()).toMatchObject({
    disconnects: 3,
    undisturbed: { disconnects: 0 },
    snapshots: { hitRate: null },
    slowDrops: null,
  });
  tally.at(0, 0).count('snapshot:hit', 3);
  totals.add(tally.take());
  expect(totals.tallied().snapshots).toMatchObject({ requests: 4, originFetches: 1, hitRate: 0.75 });
});

it.each([
  ['outside a fault', 5000, false, 1],
  ['in a fault', 1500, false, 0],
  ['before a viewer got in', 5000, true, 0],
])('with connects to one of two URLs failing %s, counts the unreachable', (_when, atMs, served, unreachable) => {
  const totals = totalsOf({
    gatewayNames: ['one', 'two'],
    endpoints: [{ gateway: 0 }, { gateway: 1 }],
    hasFaults: true,
  });
  const tally = new Tally();
  totals.disturb({ fromMs: 1000, untilMs: 2000 });
  tally.at(atMs, 2).count('cause:connectFailures:ECONNREFUSED', 3);
  tally.at(6000, served ? 2 : 0).count('joined', 3);
  totals.add(tally.take());
  expect(totals.tallied()).toMatchObject({
    unreachableGateways: unreachable,
    gateways: { one: { failedConnects: 0 }, two: { failedConnects: 3 } },
  });
});
