import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, describe, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { runCli, startRun } from '../end-to-end/cli.fixture.ts';

const closers: (() => void)[] = [];
afterAll(() => {
  for (const close of closers) close();
});

/** A feed whose snapshot endpoint hands autocannon's requests, and only those, to `answer`, numbered from 1. */
async function feed(answer: (response: ServerResponse, number: number) => void, httpLoad: object = {}) {
  const seen = { requests: 0, topics: new Set<unknown>() };
  const server = createServer((request, response) => {
    // Only autocannon names keep-alive, which is the default.
    if (request.headers.connection !== 'keep-alive') response.end('{"through":0}');
    else {
      seen.topics.add(request.headers['x-topic']);
      answer(response, ++seen.requests);
    }
  });
  new WebSocketServer({ server });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const scenario = {
    duration: '1s',
    drain: 0,
    topics: { count: 2 },
    target: {
      protocol: 'websocket',
      url: `ws://${host}/{{topic}}`,
      fields: { sequence: 'seq', sentAt: 'ts' },
      snapshot: { url: `http://${host}/state`, sequence: 'through', headers: { 'x-topic': '{{topic}}' } },
      maxSilence: '900ms',
    },
    viewers: [{ name: 'all', count: 2 }],
    httpLoad: { for: '1s', connections: 4, ...httpLoad },
    // This server never publishes.
    budgets: ['silences <= 2'],
    generator: { maxLag: '60s' },
  };
  return { seen, scenario };
}

describe.concurrent('httpLoad', () => {
  test('counts just what the server answered, to the last request', async () => {
    const served = { hits: 0, misses: 0, errors: 0 };
    const { seen, scenario } = await feed((response, number) => {
      const kind = number % 7 === 0 ? 'errors' : number % 3 === 0 ? 'misses' : 'hits';
      served[kind]++;
      response.writeHead(kind === 'errors' ? 503 : 200, { 'X-CACHE': kind === 'misses' ? 'MISS' : 'HIT' }).end('{}');
    });
    const { result } = await runCli(scenario);
    const requests = served.hits + served.misses;
    expect(result.httpLoad).toMatchObject({
      requests,
      errors: served.errors,
      originFetches: served.misses,
      hitRate: served.hits / requests,
      latency: { count: requests },
    });
    expect(seen.topics).toEqual(new Set(['topic-1', 'topic-2']));
    expect(result.generator.problems).toEqual([]);
  });

  test('a request that is never answered is an error, and is in the percentiles', async () => {
    const { scenario } = await feed(() => undefined);
    const { code, result } = await runCli({ ...scenario, joinTimeout: '3s', budgets: ['httpLoad.errors == 0'] });
    expect(result.httpLoad).toMatchObject({ requests: 0, errors: 4, hitRate: null, latency: { count: 4 } });
    expect(code).toBe(1);
  });

  test('a server that hangs up on every request gives errors and no latency', async () => {
    const { scenario } = await feed((response) => response.socket?.end());
    const { httpLoad } = (await runCli(scenario)).result;
    expect(httpLoad).toMatchObject({ requests: 0, latency: { count: 0, p50: null, max: null } });
    expect(httpLoad?.errors).toBeGreaterThan(0);
  });

  test('a server that closes after each reply gives no errors', async () => {
    const { scenario } = await feed((response) => response.writeHead(200, { Connection: 'close' }).end('{}'));
    const { httpLoad } = (await runCli({ ...scenario, httpLoad: { for: '1s', connections: 2, rate: '20/s' } })).result;
    expect(httpLoad).toMatchObject({ errors: 0, hitRate: null });
    expect(httpLoad?.requests).toBeGreaterThan(0);
  });

  test('a rate that its connections cannot carry is a problem of the generator', async () => {
    const { scenario } = await feed((response) => setTimeout(() => response.end('{}'), 100), { rate: '1000/s' });
    const { result } = await runCli(scenario);
    expect(result.generator.problems).toEqual([expect.stringContaining('of its 1,000 requests')]);
  });

  test('losing autocannon makes the run inconclusive', async () => {
    const { scenario } = await feed((response, number) => {
      response.end('{}');
      if (number !== 1) return;
      const pid = execFileSync('pgrep', ['-P', `${run.child.pid}`, '-f', 'autocannon-process']);
      process.kill(Number(pid), 'SIGKILL');
    });
    const run = startRun({ ...scenario, duration: '3s', httpLoad: { for: '3s' } });
    const { code, output } = await run.finished;
    expect(output).toContain('autocannon was lost (it got SIGKILL)');
    expect(code).toBe(3);
  });

  test('snapshot-stampede passes on its counts', async () => {
    const sets = ['httpLoad.rate=', 'httpLoad.connections=2', 'generator.maxLag=60s', 'budgets=[httpLoad.errors == 0]'];
    const args = ['--viewers', '50', '--duration', '3s', ...sets.flatMap((set) => ['--set', set])];
    const { result } = await runCli('snapshot-stampede', args);
    expect(result.httpLoad?.hitRate).toBeGreaterThan(0);
    expect(result.verdict).toBe('pass');
  });
});
