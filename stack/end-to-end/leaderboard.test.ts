import { test } from 'vitest';
import { runCli } from '../../runner/end-to-end/cli.fixture.ts';

const scenario = {
  duration: '4s',
  drain: '60s',
  target: { stack: 'leaderboard', gateways: 1, players: 50, shards: 4 },
  topics: { count: 2 },
  publish: { rate: '4/s' },
  requests: [
    { name: 'runs', rate: '100/s', timeout: '60s' },
    { name: 'cheats', rate: '6/s', until: '1s', timeout: '60s' },
    { name: 'top', rate: '10/s', timeout: '60s' },
  ],
  viewers: [{ name: 'all', count: 10 }],
  faults: [{ at: '3s', kill: 'redis', for: '200ms' }],
  generator: { maxLag: '30s' },
};

test.concurrent("sharded boards are the model's after Redis is lost", async ({ expect }) => {
  const { result, output } = await runCli(scenario);
  expect(result?.verdict, output).toBe('pass');
  expect(result).toMatchObject({
    wrongState: 0,
    faults: [{ recovered: true }],
    undisturbed: { checks: { ranked: { share: 1 } } },
    requests: { runs: { count: 404, successRate: 1 }, top: { successRate: 1 } },
    checks: {
      boardEqualsModel: { failed: 0 },
      topEqualsModel: { count: 2, failed: 0 },
      acceptedLogged: { count: 414, failed: 0 },
      impossibleNotLogged: { count: 2, failed: 0 },
      rebuildMs: { count: 1 },
    },
  });
});

test.concurrent.for(['last-score-wins', 'replay-revives-cheater'])(
  '%s fails because the board differs from the model',
  async (flaw, { expect }) => {
    const { result, output } = await runCli(scenario, ['--flaw', flaw]);
    expect(result?.reasons, output).toContainEqual(expect.stringContaining('checks.boardEqualsModel.failed'));
    expect(result.verdict).toBe('fail');
  },
);
