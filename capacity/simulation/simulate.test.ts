import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { stackScenarioSchema } from '../../stack/scenario/stack-scenario.ts';
import { stackKind } from '../../stack/stack-kind.ts';
import type { Model } from './model.ts';
import { whatCannotBeModelled } from './refusals.ts';
import { simulate } from './simulate.ts';

const side = { deliveryMs: 0.01, followUpMs: 0, connectMs: 0.08, snapshotMs: 0.02, refetchMs: 0.02 };
const costs: Model['costs'] = {
  gateway: side,
  generator: side,
  eventBytes: 948,
  snapshotBytes: 0,
  deliveryDelayMs: 5,
  joinDelayMs: 0,
  firstEventMs: 0,
  crowding: 1,
  unevenness: { viewers: 0, factors: [] },
  memory: { idleBytes: 0, perViewerBytes: 0 },
};
const scenarioOf = (more: object) =>
  stackScenarioSchema.parse({ name: 'model', duration: '30s', target: { stack: 'match' }, ...more });
const dedicated = (gateways: number, bytesPerSecond = Infinity) =>
  ({ kind: 'dedicated', gateways, bytesPerSecond }) as const;
const eventsFrom = (second: number, correctionAt = -1) =>
  Array.from({ length: 30 - second }, (_, index) => ({
    dueAtMs: 1000 * (second + index),
    tag: undefined,
    isCorrection: second + index === correctionAt,
  }));

/** Twenty events from the tenth second on, each of which costs 10 µs a viewer. */
function run(viewers: object[], more: Partial<Model> = {}, seed = 1) {
  const scenario = scenarioOf({ viewers: viewers.map((group, index) => ({ name: `g${index}`, ...group })) });
  return simulate({
    plan: { groups: planGroups(scenario, new Map()), seed, durationMs: 30_000, drainMs: 10_000, joinTimeoutMs: 10_000 },
    scenario,
    events: eventsFrom(10),
    eventsPerSecond: 1,
    outages: [],
    layout: dedicated(1),
    costs,
    hasSnapshots: true,
    rules: { cacheLifeMs: 1000, unread: { bytes: 512_000, ms: 5000 }, pingWithinMs: 3750, fullGraceMs: 1000 },
    ...more,
  }).measurements;
}

const crowd = (count: number) => [{ count, over: '8s' }];
const near = (value: number) =>
  expect.toSatisfy((actual: number) => Math.abs(actual / value - 1) < 0.03, `about ${value}`);

test('a viewer waits for all who are before it in the fan-out, at any scale', () => {
  for (const gateways of [1, 8, 3000]) {
    const { deliveryAge, deliveries } = run(crowd(20_000 * gateways), { layout: dedicated(gateways) });
    expect(deliveryAge).toMatchObject({ p50: near(105), max: near(205) });
    expect(deliveries).toMatchObject({ expected: 400_000 * gateways, lost: 0 });
  }
});

test('a link that is slower than the core sets the pace', () => {
  expect(run(crowd(20_000), { layout: dedicated(1, 50e6) }).deliveryAge.max).toEqual(near(405));
});

test('gateways and workers on too few cores take as long as all their work', () => {
  const on = (cores: number) => run(crowd(16_000), { layout: { kind: 'shared', gateways: 8, workers: 8, cores } });
  expect(on(2).deliveryAge.max).toEqual(near(5 + 160));
  expect(on(16).deliveryAge.max).toEqual(near(5 + 20));
});

test('a delivery is dearer only while processes outnumber the cores', () => {
  const on = (cores: number) =>
    run(crowd(16_000), {
      layout: { kind: 'shared', gateways: 8, workers: 8, cores },
      costs: { ...costs, crowding: 1.5 },
    });
  expect(on(2).deliveryAge.max).toEqual(near(5 + 240));
  expect(on(16).deliveryAge.max).toEqual(near(5 + 20));
});

test('work that follows a fan-out adds no age, until the gateway cannot do it before the next event', () => {
  const ageWith = (followUpMs: number) =>
    run(crowd(20_000), { costs: { ...costs, gateway: { ...side, followUpMs } } }).deliveryAge.max;
  expect(ageWith(0.03)).toEqual(near(205));
  expect(ageWith(0.045)).toEqual(near(205 + 19 * 100));
});

test("only a connection's first event costs more", () => {
  const { deliveryAge } = run(crowd(20_000), { costs: { ...costs, firstEventMs: 0.01 } });
  expect(deliveryAge).toMatchObject({ p50: near(5 + 200 / 1.95), max: near(405) });
});

test('a short run has its share of slow fan-outs, whatever the seed', () => {
  const unevenness = { viewers: 20_000, factors: [...new Array<number>(9).fill(1), 2] };
  for (let seed = 1; seed <= 8; seed++)
    expect(run(crowd(20_000), { costs: { ...costs, unevenness } }, seed).deliveryAge.max).toEqual(near(405));
});

test('a burst queues, and joins fail once the queue outlasts their timeout', () => {
  const burst = (count: number) => run([{ count, over: '1s' }], { events: [] });
  expect(burst(50_000).joinTime.max).toEqual(near(4000));
  const { viewers, joinTime } = burst(200_000);
  expect(viewers.failed).toBeGreaterThan(80_000);
  expect([viewers.joined + viewers.failed, joinTime.count]).toEqual([200_000, 200_000]);
});

test('a gateway that cannot keep up loses what the drain does not clear', () => {
  const { deliveries } = run(crowd(75_000), { layout: dedicated(1, 25e6) });
  expect(deliveries).toMatchObject({ expected: 1_500_000, lost: near(750_000) });
});

test('each gateway fetches once a second in a ramp, and once for a correction', () => {
  const { snapshots, resyncs } = run(crowd(1e6), { layout: dedicated(100), events: eventsFrom(10, 20) });
  expect(snapshots).toMatchObject({ requests: 2e6, originFetches: 100 * (8 + 1) });
  expect(resyncs.correction).toBe(1e6);
});

test("a dead gateway's viewers move to the others, and recover what they missed", () => {
  const outages = [{ atMs: 14_900, forMs: 5000, gateways: [7] }];
  const result = run(crowd(1e6), { layout: dedicated(100), outages });
  expect(Object.keys(result.gateways)).toEqual(['gateway-1 and 98 more', 'gateway-8']);
  expect(result.disconnects).toEqual(near(10_000));
  expect(result.deliveries).toMatchObject({ expected: 20e6, recovered: near(8000), lost: 0 });
  expect(result.faults).toMatchObject([{ name: 'kill gateway-8', recovered: true }]);
  expect(result.failoverTime).toBeGreaterThan(0);
  expect(result.undisturbed.disconnects).toBe(0);
});

test('viewers who never reconnect lose the rest, and never recover', () => {
  const outages = [{ atMs: 14_900, forMs: 1000, gateways: [0] }];
  const { deliveries, faults } = run([{ count: 1000, reconnect: false }], { outages });
  expect(deliveries).toMatchObject({ delivered: 5000, lost: 15_000 });
  expect(faults[0]?.recovered).toBe(false);
});

test('a long stall is evicted and a short one is not, and neither costs the others anything', () => {
  const stalled = (length: string) => ({ count: 1000, link: { stall: { at: '11s', for: length } } });
  const { groups } = run([{ count: 8000 }, stalled('15s'), stalled('3s')]);
  expect(Object.values(groups).map(({ slowDrops }) => slowDrops)).toEqual([0, 1000, 0]);
  expect(groups.g0?.deliveryAge.max).toBeLessThan(110);
  expect(groups.g1?.deliveries).toMatchObject({ expected: 20_000, lost: 0 });
});

test('what a model cannot get wrong has no value, so that no budget on it passes', () => {
  const result = run(crowd(100));
  for (const figures of [result, result.groups.g0!, result.undisturbed]) {
    expect(figures).toMatchObject({
      wrongState: null,
      resyncs: { gap: null },
      deliveries: { duplicated: null, reordered: null },
    });
  }
  expect(result.undisturbed.events.refused).toBeNull();
});

test('the same seed gives the same figures, and another gives others', () => {
  const play = (seed: number) => run([{ count: 5000, over: '20s', shape: 'poisson', churn: '5s' }], {}, seed);
  expect(play(1)).toEqual(play(1));
  expect(play(2).deliveries).not.toEqual(play(1).deliveries);
});

test('every event ends exactly once for every viewer, whatever breaks', () => {
  const span = { at: '12s', for: '9s' };
  const links = [
    undefined,
    { stall: span },
    { silent: span },
    { flap: { at: '9s', every: '4s', for: '1s' } },
    { bandwidth: '500B/s' },
  ];
  const groups = fc.array(fc.record({ count: fc.integer({ min: 1, max: 3000 }), link: fc.constantFrom(...links) }), {
    minLength: 1,
    maxLength: 3,
  });
  const kills = fc.array(fc.record({ atMs: fc.integer({ min: 9000, max: 27_000 }), which: fc.nat() }), {
    maxLength: 3,
  });
  fc.assert(
    fc.property(groups, kills, fc.constantFrom(1, 2, 12), fc.boolean(), (viewers, killed, gateways, isShared) => {
      const { deliveries, deliveryAge } = run(viewers, {
        layout: isShared ? { kind: 'shared', gateways, workers: 1, cores: 2 } : dedicated(gateways),
        events: eventsFrom(10, 15),
        outages: killed.map(({ atMs, which }) => ({ atMs, forMs: 2000, gateways: [which % gateways] })),
      });
      const owed = 20 * viewers.reduce((sum, { count }) => sum + count, 0);
      expect([deliveries.expected, deliveryAge.count]).toEqual([owed, owed]);
    }),
    { numRuns: 25 },
  );
});

test('what the model has no part for is named', () => {
  const viewers = [{ name: 'all', count: 1 }];
  const faults = [
    { at: '1s', kill: 'gateway', for: '1s' },
    { at: '5s', kill: 'nats', for: '1s' },
  ];
  const unmodelledIn = (scenario) => whatCannotBeModelled(scenario, stackKind.outline(scenario));
  expect(unmodelledIn(scenarioOf({ viewers }))).toEqual([]);
  expect(unmodelledIn(scenarioOf({ viewers, faults, topics: { count: 2 }, httpLoad: { for: '1s' } }))).toEqual([
    expect.stringContaining('kill: nats'),
    'more than one topic',
    'httpLoad',
  ]);
});
