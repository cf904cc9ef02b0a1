import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, describe, expect, test } from 'vitest';
import { EXIT_CODES } from '../../contract/errors.ts';
import { seriesIn } from '../metrics/prometheus-text.ts';
import { runCli, scratchDir, startRun } from './cli.fixture.ts';
import { ROOM_EVENT, startFanOutServer } from './fan-out-server.fixture.ts';

const closers: (() => unknown)[] = [];
afterAll(() => Promise.all(closers.map((close) => close())));

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function fanOutServer(behaviour = {}) {
  const server = await startFanOutServer(behaviour);
  closers.push(server.close);
  return server;
}

describe.concurrent('watching a run', () => {
  test('the progress line and the metrics show stalled viewers and corruption while it goes on', async () => {
    const stalled: (() => void)[] = [];
    let isStalling = true;
    const server = await fanOutServer({
      send(client, body) {
        if (client.viewer < 5 && isStalling) stalled.push(() => client.write(body));
        else client.write(client.viewer === 19 ? body.replace('goal', 'gaol') : body);
      },
    });
    const scenario = server.scenario({ drain: '60s', publish: { body: ROOM_EVENT } });
    const run = startRun(scenario, ['--metrics-port', '0'], { XDG_STATE_HOME: scratchDir() });
    const [, url] = await run.waitFor(/Metrics at (\S+),/);
    const [, seconds] = await run.waitFor(/\| 5 behind by up to ([\d.]+) s \| 10 corrupted \|/);
    const page = await (await fetch(url!)).text();
    isStalling = false;
    for (const write of stalled) write();
    await run.waitFor(/Waiting up to/);
    await fetch(url!);
    const { result } = await run.finished;
    expect(seriesIn(page, 'grandstand_run_behind_viewers')).toEqual([{ labels: '{group="all"}', value: 5 }]);
    const [{ value }] = seriesIn(page, 'grandstand_run_behind_max_seconds');
    for (const behindMs of [1000 * value, 1000 * Number(seconds)]) {
      expect(behindMs).toBeGreaterThan(1000);
      expect(behindMs).toBeLessThanOrEqual(result.deliveryAge.max!);
    }
  });

  test('components are read from a tree, a pid and a page, and a failed scrape is never a 0', async () => {
    const server = await fanOutServer();
    let scrapes = 0;
    const api = await serve((_, response) => {
      if (++scrapes === 4) response.statusCode = 500;
      response.end(`process_cpu_seconds_total ${performance.now() / 2000}\nprocess_resident_memory_bytes 5e7\n`);
    });
    const hold = `"${process.execPath}" -e 'held = Buffer.alloc(1e8, 1); setInterval(() => {}, 1e3)'; true`;
    const components = {
      edge: { run: ['sh', '-c', hold] },
      tests: { pid: process.pid },
      api: { metrics: `http://${api}/metrics` },
    };
    const budgets = ['edge.memory < 100MB', 'edge.memoryGrowth < 50MB'].map((rule) => `components.${rule}`);
    const { result, output, outDir } = await runCli(server.scenario({ duration: '5s', components, budgets }));
    expect(result.budgets.slice(0, 2).map(({ verdict }) => verdict)).toEqual(['fail', 'inconclusive']);
    expect(result.components.tests!.memory).toBeGreaterThan(1e7);
    expect(result.components.api).toMatchObject({ memory: 5e7, cpu: expect.closeTo(0.5, 0.5) });
    expect(result.components.api!.missedSamples).toBeGreaterThan(0);
    const uses = result.timeline.points.slice(0, 5).flatMap(({ resources }) => resources.api ?? []);
    expect(uses.length).toBeLessThan(5);
    expect(uses.filter(({ cpu, memoryBytes }) => cpu === 0 || memoryBytes === 0)).toEqual([]);
    const saved = ['report.html', 'summary.md'].map((name) => readFileSync(join(outDir, name), 'utf8'));
    for (const shown of [output, ...saved]) expect(shown).toMatch(/api.*missed readings/);
    expect(readFileSync(join(outDir, 'timeline.csv'), 'utf8')).toContain('cpuCores.edge,memoryBytes.edge');
  });

  test('a component that cannot be read stops the run before the load', async () => {
    const server = await fanOutServer();
    const components = { api: { metrics: `http://${await serve((_, response) => response.end('up 1\n'))}/` } };
    const { code, output } = await runCli(server.scenario({ components }));
    expect(code).toBe(4);
    expect(output).toContain('The CPU and memory of api cannot be read: it has no process_cpu_seconds_total.');
  });

  test("a refused push is said plainly, shows no credentials, and leaves the verdict's exit code", async () => {
    const server = await fanOutServer();
    const pushes: { line: string; authorization?: string; body: string }[] = [];
    const gateway = await serve(async (request, response) => {
      const { authorization } = request.headers;
      pushes.push({ line: `${request.method} ${request.url}`, authorization, body: await text(request) });
      response.writeHead(401).end(`no entry for ${authorization}, or hunter2/hunter2`);
    });
    const url = `http://ci:hunter2%2Fhunter2@${gateway}/metrics/job/ci/branch/v2`;
    const { code, output, result } = await runCli(server.scenario(), ['--pushgateway', url]);
    const encoded = btoa('ci:hunter2/hunter2');
    expect(pushes.at(-1)).toMatchObject({ line: 'PUT /metrics/job/ci/branch/v2', authorization: `Basic ${encoded}` });
    expect(seriesIn(pushes.at(-1)!.body, `grandstand_run_verdict{verdict="${result.verdict}"}`)[0]?.value).toBe(1);
    expect(output.match(/A push to \S+ failed: status 401/g)).toHaveLength(1);
    expect(output).toContain(`The final figures were NOT pushed to http://${gateway}: status 401, no entry`);
    expect(output).not.toMatch(new RegExp(`hunter2|${encoded}`));
    expect(code).toBe(EXIT_CODES[result.verdict]);
  });
});
