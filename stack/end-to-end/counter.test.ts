import { test } from 'vitest';
import { runCli } from '../../runner/end-to-end/cli.fixture.ts';

const scenario = (more = {}) => ({
  duration: '4s',
  target: { stack: 'counter', gateways: 1 },
  topics: { count: 2, latestOnly: true },
  publish: { rate: '4/s' },
  requests: [{ name: 'clicks', rate: '50/s' }],
  viewers: [{ name: 'all', count: 10 }],
  faults: [
    { at: '2500ms', kill: 'aggregator', for: '200ms' },
    { at: '2500ms', kill: 'billing', for: '200ms' },
  ],
  generator: { maxLag: '30s' },
  ...more,
});

test.concurrent('totals are exact after the aggregator and a service are killed', async ({ expect }) => {
  const { result, output } = await runCli(scenario({ drain: '60s' }));
  expect(result?.verdict, output).toBe('pass');
  expect(result).toMatchObject({
    finalState: { total: 10_000 },
    wrongState: 0,
    amplification: { inputs: 20_000 },
    requests: { clicks: { count: 200, successRate: 1 } },
    checks: { exactTotal: { count: 2, failed: 0 }, servicesReadAll: { count: 4, failed: 0 } },
  });
});

test.concurrent('two equal loads are both counted, and a total goes only to the gateway that watches it', async ({
  expect,
}) => {
  const clicks = { name: 'clicks', rate: '10/s' };
  const target = { stack: 'counter', gateways: 3 };
  const viewers = [{ name: 'all', count: 1 }];
  const { result, output } = await runCli(scenario({ target, viewers, requests: [clicks, clicks], faults: [] }));
  expect(result?.verdict, output).toBe('pass');
  expect(result).toMatchObject({ finalState: { total: 4000 }, amplification: { inputs: 8000 } });
  // One may come before the viewer's subscription is confirmed, and so not be passed on.
  expect(result.amplification.betweenServers).toBeLessThanOrEqual(result.amplification.toViewers + 2);
});

test.concurrent('double-count fails on the final total alone', async ({ expect }) => {
  const { result } = await runCli(scenario({ drain: '60s' }), ['--flaw', 'double-count']);
  expect(result.reasons).toEqual([expect.stringContaining('checks.exactTotal.failed')]);
  expect(result.verdict).toBe('fail');
});

test.concurrent('push-every-click fails on the messages for each click', async ({ expect }) => {
  const budgets = ['amplification.betweenServersPerInput < 0.5'];
  const light = {
    duration: '3s',
    drain: '60s',
    requests: [{ name: 'clicks', rate: '2/s', at: '1s' }],
    faults: [],
    budgets,
  };
  const { result } = await runCli(scenario(light), ['--flaw', 'push-every-click']);
  expect(result.reasons).toEqual([expect.stringContaining('amplification.betweenServersPerInput')]);
  expect(result.verdict).toBe('fail');
});

test.concurrent('viewers that never get the last totals have lost them, though nobody saw one', async ({ expect }) => {
  const cutOff = { name: 'all', count: 4, reconnect: false };
  const faults = [{ at: '2s', kill: 'gateway', for: '100ms' }];
  const { result } = await runCli(scenario({ viewers: [cutOff], faults, drain: '3s' }));
  expect(result.verdict).toBe('fail');
  expect(result.deliveries.lost).toBeGreaterThan(0);
});

test.concurrent("a scenario is checked against its workload's own keys, services, requests and checks", async ({
  expect,
}) => {
  const { code, output } = await runCli(
    scenario({
      target: { stack: 'counter', bacth: 5 },
      topics: {},
      publish: { match: 'final.json', at: '1s' },
      requests: [{ name: 'clikcs', rate: '1/s' }],
      faults: [{ at: '1s', kill: 'redis', for: '1s' }],
      budgets: ['checks.exactTotl.failed == 0'],
    }),
  );
  expect(code).toBe(2);
  for (const words of [
    'target.bacth: unknown key',
    'topics.latestOnly',
    'publish.match',
    'publish.at',
    '"clicks"',
    'faults.0.kill',
    '"exactTotal"',
  ])
    expect(output).toContain(words);
});
