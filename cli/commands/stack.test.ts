import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startCli } from '../cli.fixture.ts';
import { startStack } from '../exhibition/stack.fixture.ts';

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
