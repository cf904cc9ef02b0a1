import { expect, it } from 'vitest';
import { startAgent } from '../../runner/agents/agents.fixture.ts';
import { runCli, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import { startTestNats } from '../../stack/processes/nats.fixture.ts';
import { resolveScenario } from '../scenarios.ts';

const scenarioOn = (target: object, more = {}) => ({
  duration: '3s',
  drain: '30s',
  target: { stack: 'match', ...target },
  topics: { name: 'match-{{runId}}' },
  publish: { rate: '4/s' },
  viewers: [{ name: 'all', count: 60, over: '1s' }],
  generator: { maxLag: '30s' },
  ...more,
});

it('serves a system that runs can visit, with null for what they cannot see of it', async (context) => {
  const nats = await startTestNats();
  context.onTestFinished(() => nats.close());
  const parts = ['engine', 'gateway', 'gateway'].map((part) =>
    startCli(['serve', part, '--nats', nats.url, '--port', '0']),
  );
  const [engine, ...urls] = await Promise.all(
    parts.map(async (part) => (await part.waitFor(/http:\/\/127\.0\.0\.1:\d+\n/))[0].trim()),
  );
  startAgent(context, nats.url);
  const scenario = scenarioOn({ engine, urls });
  for (const { code, output, result } of await Promise.all([
    runCli(scenario),
    runCli(scenario, ['--agents=1', `--nats=${nats.url}`]),
  ])) {
    expect(code, output).toBe(0);
    expect(result).toMatchObject({
      viewers: { joined: 60 },
      events: { accepted: 12 },
      wrongState: 0,
      slowDrops: null,
      system: { logMismatches: 0, peakUnreadBytes: null, foldDivergences: null, crashes: null },
    });
  }
  for (const { child } of parts) child.kill('SIGTERM');
  for (const { finished } of parts) expect((await finished).code).toBe(0);
  expect(await runCli(scenario)).toMatchObject({ code: 4, output: expect.stringContaining('No engine answers') });
});

it.for([
  [{ gateways: 2 }, {}, 'target.gateways: works only on a stack that the run starts'],
  [{ urls: undefined }, {}, 'needs target.urls'],
  [{ urls: 'ws://gateway.example' }, {}, 'must start with http'],
  [{}, { topics: {} }, 'needs {{runId}}'],
  [{}, { faults: [{ at: '1s', kill: 'gateway', for: '1s' }] }, 'use run or http'],
])('refuses %o %o on a running system', async ([target, more, words]) => {
  const scenario = scenarioOn({ engine: 'http://engine.example', urls: 'http://gateway.example', ...target }, more);
  await expect(resolveScenario(scenario, { baseDir: '.' })).rejects.toThrow(words);
});

it("serves each of a workload's services as a process of its own", async (context) => {
  const nats = await startTestNats();
  context.onTestFinished(() => nats.close());
  const parts = ['engine', 'aggregator', 'gateway'].map((part) =>
    startCli(['serve', part, '--workload', 'counter', '--nats', nats.url, '--port', '0', '--set', 'topics.name=home']),
  );
  const [engine, , gateway] = await Promise.all(parts.map(async (part) => (await part.waitFor(/serves (\S+)\n/))[1]));
  const body = JSON.stringify({ id: 'a', link: 'home', users: [1, 2, 3] });
  expect((await fetch(`${engine}/v1/clicks`, { method: 'POST', body })).status).toBe(200);
  const snapshot = async () => (await fetch(`${gateway}/snapshot`, { headers: { 'x-topic': 'home' } })).json();
  await expect.poll(snapshot, { timeout: 60_000 }).toMatchObject({ state: { total: 3 } });
  for (const { child } of parts) child.kill('SIGTERM');
  for (const { finished } of parts) expect((await finished).code).toBe(0);
});

it.for([
  [['aggregator'], "serve takes engine or gateway. Another workload's services need --workload"],
  [['billng', '--workload', 'counter'], 'serve takes engine, aggregator, analytics, billing or gateway'],
  [['engine', '--workload', 'leaderboard'], 'needs the URL of a Redis server'],
  [['engine', '--workload', 'leaderboard', '--redis', 'localhost'], 'must be a redis://'],
] as const)('refuses to serve %j', async ([args, words]) => {
  const { finished } = startCli(['serve', ...args, '--nats', 'nats://127.0.0.1:1']);
  expect(await finished).toEqual({ code: 2, output: expect.stringContaining(words) });
});
