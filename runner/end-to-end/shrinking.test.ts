import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { runCli, scratchDir, startRun } from './cli.fixture.ts';
import { test } from './fan-out-server.fixture.ts';

const SHORT = {
  duration: '1200ms',
  drain: '200ms',
  // A busy machine may outlast so short a drain.
  budgets: ['deliveries.lost <= 1000'],
  publish: { at: '100ms', rate: '20/s' },
  viewers: [{ name: 'all', count: 3 }],
};

/** A server that sends every event twice while `isBroken`, which the second of two faults sets and undoes. */
async function withTwoFaults(serve, isAlwaysBroken = false) {
  let isBroken = isAlwaysBroken;
  const server = await serve({
    send: (client, body) => [body, ...(isBroken ? [body] : [])].forEach(client.write),
    snapshot(response) {
      // The harm outlasts the fault, so that a busy machine cannot miss it. Each run's first viewer ends it.
      isBroken ||= response.req.url === '/break';
      if (isBroken) for (const client of server.clients) client.write(server.published.at(-1) ?? '');
      response.end();
    },
    connected: () => (isBroken &&= isAlwaysBroken || server.clients.size > 1),
  });
  const call = (path: string) => ({ url: `http://${server.host}/${path}`, method: 'GET' });
  const faults = ['nothing', 'break'].map((path) => ({
    at: '800ms',
    for: '100ms',
    http: call(path),
    undo: call('nothing'),
  }));
  return server.scenario({ ...SHORT, faults });
}

describe.concurrent('run --shrink', () => {
  test('cuts a TypeScript scenario down to the fault that does the harm', async ({ serve, expect }) => {
    const file = join(scratchDir(), 'scenario.ts');
    writeFileSync(
      file,
      `const base = ${JSON.stringify(await withTwoFaults(serve))};
      export default { ...base, target: { ...base.target, url: base.target.url + '&as={{token}}', tokens: () => 'a-token' } };`,
    );
    const { code, output, result, outDir } = await runCli(file, ['--shrink', '--shrink-tries', '4']);
    expect([code, result.faults.length, result.viewers.peak], output).toEqual([1, 2, 3]);
    expect(output).toMatch(
      /to 1 fault and 1 viewer in 4 tries\.\n {2}Fault 1: .*break.*\n.*duplicated == 0\n.* 1 of 1 time/,
    );
    const again = await runCli(join(outDir, 'shrunk.yaml'));
    expect([again.code, again.result.viewers.peak], again.output).toEqual([1, 1]);
    expect(again.result.faults.map(({ name }) => name)).toEqual([result.faults[1].name]);
  }, 120_000);

  test('says if it fails with no faults, and keeps that on Ctrl-C', async ({ serve, expect }) => {
    const run = startRun(await withTwoFaults(serve, true), ['--shrink']);
    await run.waitFor(/Try 1, no faults and 3 viewers: fails the same way/);
    run.child.kill('SIGINT');
    const { code, output, result } = await run.finished;
    expect([code, result.run.interrupted], output).toEqual([1, false]);
    expect(output).toMatch(/it was interrupted.*It fails with no faults at all.*To run it/s);
    expect(readFileSync(join(run.outDir, 'shrunk.yaml'), 'utf8')).toContain('faults: []');
  }, 120_000);

  test('needs faults', async ({ serve, expect }) => {
    const { code, output } = await runCli((await serve()).scenario(), ['--shrink']);
    expect([code, output]).toEqual([2, expect.stringContaining('needs a scenario with faults')]);
  });
});
