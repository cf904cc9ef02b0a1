import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import { PortClaims } from '../../stack/processes/ports.ts';
import { startStack } from '../../stack/scoreboard/stack.fixture.ts';

const PATIENCE = { timeout: 60_000 };

/** Unlike `fetch`, this leaves dots in the path. */
const statusOf = (url: string, path: string) =>
  new Promise((resolve) => get(url, { path }, (response) => resolve(response.resume().statusCode)));

describe('grandstand stack', () => {
  test('plays a match with a reversal, restarts nothing, and leaves nothing behind', async () => {
    const stack = await startStack(['--rate', '20/s']);
    await expect.poll(async () => (await stack.log()).map(({ type }) => type), PATIENCE).toContain('correction');

    const targets = readFileSync(join(stack.outDir, 'targets.json'), 'utf8');
    const watched = readdirSync(stack.targetsDir).map((name) => readFileSync(join(stack.targetsDir, name), 'utf8'));
    expect(watched).toEqual([targets]);
    expect(targets.match(/(?<="instance": ")[^"]+/g)).toEqual(['gateway-1', 'gateway-2', 'engine']);

    const snapshotVia = (name: string) =>
      fetch(`${stack.pageUrl}${name}/snapshot`, { headers: { 'x-topic': 'topic-1' } });
    process.kill(stack.pidOf('gateway-1'), 'SIGKILL');
    await stack.waitFor(/gateway-1 is down/);
    expect((await snapshotVia('gateway-1')).status).toBe(502);
    expect(await (await snapshotVia('gateway-2')).json()).toMatchObject({ topic: 'topic-1' });

    stack.child.kill('SIGINT');
    expect((await stack.finished).code).toBe(0);
    for (const name of ['gateway-2', 'engine', 'nats-1']) expect(() => process.kill(stack.pidOf(name), 0)).toThrow();
    expect(readdirSync(stack.targetsDir)).toEqual([]);
  });

  test("plays nothing at rate 0, serves only the page's files, and refuses a busy port", async () => {
    const stack = await startStack(['--rate', '0', '--gateways', '1']);
    expect(await statusOf(stack.pageUrl, '/loadgen/sync/snapshot-sync.js')).toBe(200);
    expect(await statusOf(stack.pageUrl, '/stack-api/wire.js')).toBe(200);
    for (const path of ['/contract/../../package.json', '/contract/../cli/main.js', '/contract/absent.js'])
      expect(await statusOf(stack.pageUrl, path)).toBe(404);

    const second = await startCli(['stack', '--rate', '0', '--port', new URL(stack.pageUrl).port]).finished;
    expect(second).toEqual({ code: 4, output: expect.stringContaining('The scoreboard cannot be served') });
    expect(await stack.log()).toEqual([]);
  });

  test.each([
    ['--rate', '2', '--rate: "2" is not a rate'],
    ['--gateways', '0', '--gateways: must be more than zero'],
    ['--port', '70000', '--port: must be from 0 to 65535'],
    ['--match', 'absent.json', 'absent.json'],
  ])('refuses %s %s', async (flag, value, message) => {
    expect(await startCli(['stack', flag, value]).finished).toEqual({
      code: 2,
      output: expect.stringContaining(message),
    });
  });
});

describe('grandstand stack --workload', () => {
  async function keepUp(...args: string[]) {
    const cli = startCli(['stack', '--gateways', '1', '--workload', ...args], {
      env: { XDG_STATE_HOME: scratchDir() },
    });
    onTestFinished(async () => {
      cli.child.kill('SIGINT');
      expect((await cli.finished).code).toBe(0);
    });
    const [, snapshotUrl, api] = await cli.waitFor(/(http:\S+\/snapshot).*\nAPI +(\S+).*Ready\./s);
    const snapshot = async (topic: string) => (await fetch(snapshotUrl!, { headers: { 'x-topic': topic } })).json();
    const post = async (path: string, body: object) =>
      (await fetch(api + path, { method: 'POST', body: JSON.stringify(body) })).json();
    return { ...cli, api, snapshot, post };
  }

  test("serves a workload's API on the given port, with its Redis, and sends no traffic at rate 0", async () => {
    const ports = new PortClaims();
    onTestFinished(() => ports.release());
    const port = String(await ports.claim());
    const stack = await keepUp('leaderboard', '--rate', '0', '--port', port, '--set', 'topics.name=top-{{index}}');
    expect(stack.api).toBe(`http://127.0.0.1:${port}`);
    expect(stack.output()).toMatch(/^redis +pid.*POST \/v1\/runs.*Topics +top-1, top-2/ms);

    const { ticket } = await stack.post('/v1/tickets', { player: 'ann', runId: 'a' });
    const run = { runId: 'a', ticket, score: 900, durationMs: 1000, endedAtMs: Date.now() };
    expect(await stack.post('/v1/runs', run)).toMatchObject({ allTime: { rank: 1, score: 900 } });
    await expect.poll(async () => JSON.stringify(await stack.snapshot('top-2')), PATIENCE).toContain('ann');

    const second = await startCli(['stack', '--workload', 'playback', '--port', port]).finished;
    expect(second).toEqual({ code: 4, output: expect.stringMatching(`address already in use 127.0.0.1:${port}\n$`) });
  });

  test("makes the workload's own requests, and says when they fail", async () => {
    const stack = await keepUp('counter', '--rate', '10/s', '--set', 'target.batch=7');
    await expect.poll(async () => (await stack.snapshot('link-1')).state.total, PATIENCE).toBeGreaterThan(0);
    expect((await stack.snapshot('link-1')).state.total % 7).toBe(0);
    process.kill(Number(/^engine +pid (\d+)/m.exec(stack.output())![1]), 'SIGKILL');
    await stack.waitFor(/The traffic is failing: POST \/v1\/clicks got no answer/);
  });

  test.each([
    [['--workload', 'countr'], 'did you mean "counter"'],
    [['--workload', 'counter', '--match', 'final.json'], 'plays no match'],
    [['--workload', 'counter', '--set', 'duration=5s'], 'topics.count, topics.name, publish.rate, target.batch'],
    [['--workload', 'counter', '--set', 'target.batch=500'], 'the limit is 100'],
    [['--set', 'topics.count=2'], 'nothing to set'],
  ])('refuses %j', async (args, message) => {
    expect(await startCli(['stack', ...args]).finished).toEqual({ code: 2, output: expect.stringContaining(message) });
  });
});
