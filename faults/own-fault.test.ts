import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { plan, running } from './faults.fixture.ts';

const node = (script: string, ...args: string[]) => [process.execPath, '-e', script, ...args];
const printed = (log: string[]) => log.map((line) => line.slice(line.lastIndexOf('] ') + 2));
const FOR_EVER = 'console.log("began"); setInterval(() => {}, 1000)';

/** Answers with the status in the path, and never answers `/hang`. */
async function serve() {
  const calls: object[] = [];
  const server = createServer(async (request, response) => {
    calls.push({ method: request.method, url: request.url, ...request.headers, body: await text(request) });
    if (request.url !== '/hang') response.writeHead(Number(request.url.slice(1, 4)), { location: '/200' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { calls, base: `http://127.0.0.1:${server.address().port}` };
}

test("a command runs in the scenario's folder with no shell, and with the run's id filled in", async () => {
  const script = 'console.log(process.cwd(), ...process.argv.slice(1))';
  const { fault, log, cwd } = plan([{ run: node(script, '$HOME;', 'id-{{runId}}'), undo: node('console.error(7)') }]);
  await fault.apply(running);
  await fault.heal();
  await vi.waitUntil(() => log.length === 2, 30_000);
  expect(printed(log).sort()).toEqual([`${realpathSync(cwd)} $HOME; id-abc123`, '7']);
});

test.each([
  [node('process.exit(3)'), 'exited with code 3'],
  [['./no-such-program'], 'could not be started (ENOENT)'],
])('a command that fails is not applied, and is still undone', async (run, error) => {
  const { calls, base } = await serve();
  const { fault } = plan([{ run, undo: { url: `${base}/204` } }]);
  await expect(fault.apply(running)).rejects.toThrow(error);
  await fault.heal();
  expect(calls).toHaveLength(1);
});

test('an interrupt ends the command and not its undo', async () => {
  const { calls, base } = await serve();
  const { fault, log } = plan([{ run: node(FOR_EVER), undo: { url: `${base}/200` } }]);
  const stop = new AbortController();
  const applied = fault.apply(stop.signal);
  await vi.waitUntil(() => log.length > 0, 30_000);
  stop.abort();
  await expect(applied).rejects.toThrow('cut short');
  await fault.heal();
  expect(calls).toHaveLength(1);
});

test('a command and a call are each bounded in time', async () => {
  const { base } = await serve();
  const { fault } = plan([{ run: node(FOR_EVER), undo: { url: `${base}/hang` } }], { timeoutMs: 200 });
  await expect(fault.apply(running)).rejects.toThrow('more than 200 ms');
  await expect(fault.heal()).rejects.toThrow('more than 200 ms');
});

test('a call sends its method, headers and body', async () => {
  const { calls, base } = await serve();
  const http = { url: `${base}/201/{{runId}}`, method: 'DELETE', headers: { 'x-run': '{{runId}}' } };
  await plan([{ http: { ...http, body: { id: '{{runId}}' } } }]).fault.apply(running);
  expect(calls).toMatchObject([
    {
      method: 'DELETE',
      url: '/201/abc123',
      'x-run': 'abc123',
      'content-type': 'application/json',
      body: '{"id":"abc123"}',
    },
  ]);
});

test.each([302, 404, 500])('an answer of %i means that the fault was not applied', async (status) => {
  const { base } = await serve();
  await expect(plan([{ http: { url: `${base}/${status}` } }]).fault.apply(running)).rejects.toThrow(`HTTP ${status}`);
});

test('a fault is named by its shown form, which has no secrets', () => {
  const shown = [{ run: ['login', '[hidden]'] }];
  expect(plan([{ run: ['login', 'hunter2'] }], { shown }).fault.name).toBe('run login [hidden]');
});
