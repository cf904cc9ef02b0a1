import { describe, expect, test } from 'vitest';
import { FAULT, judged, nobodyIn, WITH_FAULT } from './judged.fixture.ts';

const ALL_LINKED = { 'undisturbed.groups': {}, ...nobodyIn('undisturbed.') };

describe('a budget that nothing could count in', () => {
  test.each([
    ['undisturbed.disconnects == 0', ALL_LINKED],
    ['undisturbed.resyncs.gap == 0', ALL_LINKED],
    ['deliveries.lost == 0', nobodyIn('')],
    ['deliveries.misrouted == 0', { 'deliveries.expected': 0, 'deliveryAge.count': 0 }],
    ['deliveries.duplicated == 0', { 'deliveries.delivered': 0, 'deliveries.recovered': 0 }],
    ['deliveries.corrupted == 0', { 'deliveries.delivered': 0, 'deliveries.recovered': 0 }],
    ['viewers.failed == 0', nobodyIn('')],
    ['switches.failed == 0', { switches: { total: 0, failed: 0 } }],
    ['undisturbed.events.refused == 0', { 'undisturbed.events.accepted': 0 }],
    ['httpLoad.errors == 0', { httpLoad: { requests: 0, errors: 0 } }],
  ])('is not checked by default, and inconclusive as the scenario’s own: %s', (rule, changes) => {
    const byDefault = judged(changes);
    expect(byDefault.verdictOf(rule)).toBeNull();
    expect(byDefault.notChecked).toContainEqual(expect.stringContaining(`${rule}: no `));
    expect(judged(changes, [rule]).verdictOf(rule)).toBe('inconclusive');
  });

  test.each([
    ['windows.own.slowDrops == 0', nobodyIn('windows.own.')],
    ['windows.own.resyncs.total < 5', nobodyIn('windows.own.')],
    ['windows.own.snapshots.failed == 0', { 'windows.own.snapshots.requests': 0 }],
    ['groups.b.disconnects == 0', nobodyIn('groups.b.')],
    ['groups.b.deliveries.misrouted == 0', nobodyIn('groups.b.')],
    ['undisturbed.groups.b.disconnects == 0', nobodyIn('groups.b.')],
    ['recoveryTime < 5s', ALL_LINKED],
    ['failoverTime < 5s', ALL_LINKED],
    ['faults.0.recoveryTime < 5s', ALL_LINKED],
    ['faults.0.lost == 0', nobodyIn('windows.during.')],
  ])('is inconclusive: %s', (rule, changes) => {
    expect(judged(WITH_FAULT, [rule]).verdictOf(rule)).toBe('pass');
    expect(judged({ ...WITH_FAULT, ...changes }, [rule]).verdictOf(rule)).toBe('inconclusive');
  });

  test('is listed for a group that adds nothing to the whole', () => {
    expect(judged(nobodyIn('groups.b.')).notChecked).toEqual(['Delivery to the group "b": no event was owed to it']);
  });

  test('still fails on what was counted', () => {
    expect(judged({ ...nobodyIn(''), 'deliveries.misrouted': 3 }).verdict).toBe('fail');
    expect(judged({ ...nobodyIn(''), 'viewers.failed': 3 }).verdict).toBe('fail');
  });
});

describe('a fault', () => {
  const withFault = (changes: object) => ({ ...WITH_FAULT, faults: [{ ...FAULT, ...changes }] });

  test('whose loss a budget allows does not block a pass', () => {
    const run = { ...withFault({ recovered: false, lost: 40 }), 'deliveries.lost': 40 };
    expect(judged(run, ['deliveries.lost <= 40', 'recoveryTime < 5s']).verdict).toBe('pass');
    expect(judged(run, ['recoveryTime < 5s']).verdict).toBe('fail');
  });

  test.each([false, undefined])('that is not recovered from, with resumed %s, is a doubt', (resumed) => {
    const { verdict, verdictOf } = judged(withFault({ recovered: false, resumed }), ['recoveryTime < 5s']);
    expect([verdict, verdictOf('recoveryTime < 5s')]).toEqual(['inconclusive', 'inconclusive']);
  });

  test("that left viewers stale for good keeps another fault's failover time from passing", () => {
    const { faults } = withFault({ failoverTime: null, recoveryTime: null });
    const run = { ...WITH_FAULT, faults: [...WITH_FAULT.faults, ...faults] };
    const budgets = ['failoverTime < 5s', 'faults.0.failoverTime < 5s', 'faults.1.failoverTime < 5s'];
    expect(budgets.map(judged(run, budgets).verdictOf)).toEqual(['inconclusive', 'pass', 'inconclusive']);
  });

  test('with nothing published after it is listed, and gives a budget no recovery time', () => {
    const run = { ...withFault({ recoveryTime: null }), recoveryTime: null };
    expect(judged(run)).toMatchObject({ verdict: 'pass', notChecked: [expect.stringContaining('"kill edge"')] });
    expect(judged(run, ['recoveryTime < 5s']).reasons).toEqual([expect.stringContaining('nothing was published')]);
  });
});

describe.each(['deliveryAge', 'arrivedAge'])('an unsure %s', (series) => {
  const unsure = (p99: number, generator: object) => {
    const changes = Object.entries(generator).map(([key, value]) => [`generator.${key}`, value]);
    const latency = { count: 1000, p99, floor: { p99: 20 } };
    const run = judged({ [series]: latency, ...Object.fromEntries(changes) }, [`${series}.p99 < 1s`]);
    expect(run.verdict).toBe('inconclusive');
    return [/publish\.authors/, /more cores/].map((advice) => advice.test(run.reasons.join()));
  };

  test('is put down to the publish queue, the lag or both, as far as each could explain it', () => {
    expect(unsure(3000, { publishQueue: 3100, 'lag.max': 30 })).toEqual([true, false]);
    expect(unsure(1200, { publishQueue: 10, 'lag.max': 1300 })).toEqual([false, true]);
    expect(unsure(1200, { publishQueue: null, 'lag.max': 1300 })).toEqual([false, true]);
    expect(unsure(1200, { publishQueue: 1000, 'lag.max': 1300 })).toEqual([true, true]);
  });

  test('may be so by the error of a clock alone', () => {
    expect(unsure(990, { publishQueue: 500, clockError: 20 })).toEqual([false, true]);
  });
});

test.each([
  ['corruption', 'fail', { 'deliveries.corrupted': 1 }],
  ['a misrouted event', 'fail', { 'deliveries.misrouted': 1 }],
  [
    'a misrouted event among switches',
    'inconclusive',
    { 'deliveries.misrouted': 1, switches: { total: 9, failed: 0 } },
  ],
  ['a failed switch', 'inconclusive', { switches: { total: 9, failed: 1 } }],
])('%s while the generator was frozen is judged as %s', (_, verdict, changes) => {
  expect(judged({ ...changes, 'generator.saturated': true }).verdict).toBe(verdict);
});

test('events that were never sent are not held against the target', () => {
  expect(judged({ 'events.unsent': 3 }, ['events.unsent == 0']).verdict).toBe('inconclusive');
});

test('a budget on the latency of a socket write points to the time that it does have', () => {
  const chat = { count: 50, failed: 0, latency: { count: 0, p99: null }, ownWrites: { checked: 0 } };
  expect(judged({ 'requests.chat': chat }, ['requests.chat.latency.p99 < 1s']).reasons).toEqual([
    expect.stringContaining('requests.chat.ownWrites.seenAfter'),
  ]);
});
