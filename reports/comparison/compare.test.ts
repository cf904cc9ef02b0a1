import { expect, test } from 'vitest';
import { UsageError } from '../../contract/errors.ts';
import { STACK_TARGET_KEYS } from '../../stack/scenario/stack-scenario.ts';
import { HOSTILE, withInterrupt } from '../result.fixture.ts';
import { compareRuns } from './compare.ts';
import { comparisonSummary } from './comparison-summary.ts';
import { side } from './sides.fixture.ts';

const unchanged = () => undefined;
const withContent = (count) => (result) => Object.assign(result.deliveries, { misrouted: count, corrupted: count });

const against = (change, options = {}, both = unchanged) =>
  compareRuns(
    {
      baseline: side('old', both),
      candidate: side('new', (result, index) => [both, change].map((one) => one(result, index))),
    },
    { targetKeys: STACK_TARGET_KEYS, ...options },
  );

function slower({ deliveryAge }) {
  deliveryAge.p99 += 15;
  deliveryAge.floor.p99 += 15;
}

test('like runs pass, and slower ones fail on the figure that rose', () => {
  expect(against(unchanged)).toMatchObject({ verdict: 'pass', reasons: [], notCompared: [], notes: [] });
  expect(against(slower)).toMatchObject({ verdict: 'fail', reasons: [expect.stringMatching(/^deliveryAge\.p99 /)] });
});

test('the tolerance and the figures can be chosen', () => {
  expect(against(slower, { tolerance: 0.6 }).verdict).toBe('pass');
  expect(against(slower, { figures: ['joinTime.p50'] }).verdict).toBe('pass');
  expect(() => against(slower, { figures: ['deliveryAge.count'] })).toThrow(/neither better nor worse/);
  expect(() => against(slower, { figures: ['deliveryage.p99'] })).toThrow(UsageError);
});

test.each([
  ['other hardware', ({ machine }) => Object.assign(machine, { cores: 8 }), /machine\.cores is 2 in old-1 and 8/],
  ['an interrupted run', (result, index) => index === 2 && withInterrupt(result), /new-3 was interrupted/],
  ['an inconclusive run', ({ generator }) => generator.problems.push('A worker died.'), /A worker died/],
])('%s allows neither a pass nor a failure', (_, change, reason) => {
  for (const comparison of [against(change), against((result, index) => [slower(result), change(result, index)])]) {
    expect(comparison.verdict).toBe('inconclusive');
    expect(comparison.reasons[0]).toMatch(reason);
  }
});

test('two runs a side are too few', () => {
  expect(compareRuns({ baseline: side('old', unchanged), candidate: side('new', unchanged, 2) }).verdict).toBe(
    'inconclusive',
  );
});

test("a rise that is the generator's own is not held against the target", () => {
  const comparison = against(({ deliveryAge, generator }) => {
    deliveryAge.p99 += 30;
    generator.lag.p99 += 30;
  });
  expect(comparison).toMatchObject({ verdict: 'inconclusive', reasons: [expect.stringMatching(/own lag/)] });
});

test("the generator's lag excuses a slower request, unless the request's floor rose too", () => {
  const withRequests = (p99, floorP99, lagMs) => (result) => {
    result.requests = { vote: { count: 500, latency: { count: 500, p99, floor: { p99: floorP99 } } } };
    result.generator.lag.p99 += lagMs;
  };
  const compared = (change, path = 'requests.vote.latency.p99') =>
    against(change, { figures: [path] }, withRequests(20, 20, 0));
  expect(compared(withRequests(50, 20, 30))).toMatchObject({
    verdict: 'inconclusive',
    reasons: [expect.stringMatching(/own lag/)],
  });
  expect(compared(withRequests(80, 50, 30)).verdict).toBe('fail');
  expect(compared(withRequests(50, 20, 0)).verdict).toBe('fail');
  expect(compared(withRequests(50, 20, 30), 'generator.lag.p99').verdict).toBe('fail');
});

test('a figure that no run has is listed, and one that was asked for or went missing is a doubt', () => {
  const unmeasured = (result) => Object.assign(result, { wrongState: null });
  expect(against(unchanged, {}, unmeasured)).toMatchObject({ verdict: 'pass', notCompared: [expect.any(String)] });
  expect(against(unchanged, { figures: ['wrongState'] }, unmeasured).verdict).toBe('inconclusive');
  expect(against(unmeasured).verdict).toBe('inconclusive');
  expect(against(unchanged, { figures: ['joinTime.p999'] }).reasons[0]).toMatch(/needs 1,000 samples/);
});

test('misrouting, corruption and slower or failed switches are regressions', () => {
  const switching = (ms, failed) => (result) => {
    const switchTime = { count: 500, p99: ms, floor: { p99: ms } };
    Object.assign(result, { switchTime, switches: { total: 500, failed } });
  };
  const worse = (result) => [withContent(3), switching(90, 2)].map((change) => change(result));
  expect(against(worse, {}, switching(30, 0)).reasons.map((reason) => reason.split(' ')[0])).toEqual([
    'deliveries.misrouted',
    'deliveries.corrupted',
    'switchTime.p99',
    'switches.failed',
  ]);
});

test('a count of defects that the baseline lacks is no doubt while it is 0', () => {
  expect(against(withContent(0), {}, withContent(null))).toMatchObject({ verdict: 'pass', notCompared: { length: 2 } });
  expect(against(withContent(3), {}, withContent(null)).verdict).toBe('inconclusive');
});

test('another URL, name, budget, secret, seed or number of gateways is the same load', () => {
  const comparison = against(({ scenario }) => {
    Object.assign(scenario, { name: 'other', description: 'x', budgets: [], seed: 2 });
    Object.assign(scenario.target, { url: ['ws://b.test'], headers: { authorization: 'x' }, gateways: 4 });
  });
  expect(comparison).toMatchObject({
    verdict: 'pass',
    notes: [/seed/, /gateways/].map((note) => expect.stringMatching(note)),
  });
});

test.each([
  [({ scenario }) => Object.assign(scenario.viewers[0], { count: 600 }), /viewers\.0\.count is 500 in old-1 and 600/],
  [({ scenario }) => Object.assign(scenario.publish, { rate: 2 }), /publish\.rate/],
  [({ scenario }) => scenario.faults.push({ at: 1, kill: 'gateway' }), /faults\.0\.at is not set/],
  [(result) => Object.assign(result, { mode: 'modelled' }), /Modelled runs cannot/],
  [({ run }) => Object.assign(run, { id: 'old0' }), /old-1 and new-1 are the same run/],
])('runs that cannot be compared are refused: %#', (change, reason) => {
  expect(() => against(change)).toThrow(UsageError);
  expect(() => against(change)).toThrow(reason);
});

test('the summary owns up to a run that it left out, and passes on no control code', () => {
  const summary = comparisonSummary(
    against(({ deliveryAge, versions }, index) => {
      if (index === 0) deliveryAge.p99 = 500;
      versions[HOSTILE] = '1';
    }),
  );
  expect(summary).toContain('deliveryAge.p99 leaves out 1 of the candidate runs');
  expect(summary.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test('a longer failover is a regression, unless the baseline is from before that was measured', () => {
  const failingOverIn = (ms) => (result) => Object.assign(result, { failoverTime: ms });
  expect(against(failingOverIn(900), {}, failingOverIn(500)).reasons).toEqual([
    expect.stringMatching(/^failoverTime /),
  ]);
  expect(against(failingOverIn(900), {}, failingOverIn(null))).toMatchObject({
    verdict: 'pass',
    notCompared: ['failoverTime was not measured in the baseline.'],
  });
});
