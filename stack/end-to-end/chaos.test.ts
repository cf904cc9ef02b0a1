import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test, vi } from 'vitest';
import { runCli, startRun } from '../../runner/end-to-end/cli.fixture.ts';

/** Nothing here judges time, so that a busy machine changes no verdict. */
const PATIENT = { drain: '40s', joinTimeout: '40s', generator: { maxLag: '60s' } };
const settings = (values: object) =>
  Object.entries(values).flatMap(([path, value]) => ['--set', `${path}=${JSON.stringify(value)}`]);
const reconnect = { base: '100ms', max: '500ms' };
const small = (rest: object) => ({
  ...PATIENT,
  duration: '4s',
  target: { stack: 'match' },
  publish: { rate: '10/s' },
  viewers: [{ name: 'crowd', count: 20, reconnect }],
  ...rest,
});
const node = (script: string, ...args: string[]) => [process.execPath, '-e', script, ...args];

describe.concurrent('faults', () => {
  test('nothing is lost when a whole NATS cluster crashes', async ({ expect }) => {
    const faults = [{ at: '2s', kill: 'nats', which: 'all', for: '500ms' }];
    const { code, output, result } = await runCli(small({ target: { stack: 'match', natsServers: 3 }, faults }));
    expect(code, output).toBe(0);
    expect(result.faults).toMatchObject([{ name: 'kill nats-1, nats-2, nats-3', recovered: true, viewersTouched: 20 }]);
    expect(result.events.accepted).toBe(40);
  });

  test.for([1, 3, 4])('every viewer ends right after random chaos with seed %i', async (seed, { expect }) => {
    const flags = ['--viewers', '50', '--duration', '9s', '--seed', String(seed)];
    const changes = { ...PATIENT, budgets: [], 'chaos.faults': 3, 'publish.rate': '10/s' };
    const { code, output, result } = await runCli('random-chaos', [...flags, ...settings(changes)]);
    expect(code, output).toBe(0);
    expect(result.faults).toMatchObject(Array(3).fill({ error: null, recovered: true }));
    expect(result).toMatchObject({ wrongState: 0, deliveries: { lost: 0 }, system: { logMismatches: 0 } });
  });

  test('the gateway hides every kind of trouble upstream from its viewers', async ({ expect }) => {
    const kinds = [
      { drop: '50%' },
      { double: '50%' },
      { swap: '50%' },
      { delay: '200ms' },
      { throttle: '500B/s' },
      { partition: 'upstream' },
      { reset: 'upstream' },
    ];
    const faults = kinds.map((kind, index) => ({ at: `${2 + index}s`, for: '800ms', ...kind }));
    const budgets = ['resyncs.total == 0', 'disconnects == 0'];
    const { code, output, result } = await runCli(small({ duration: '10s', faults, budgets }));
    expect(code, output).toBe(0);
    expect(result.faults.map(({ kind }) => kind)).toEqual(kinds.flatMap(Object.keys));
  });

  test('viewers on every kind of poor link end right, and the stalled are evicted', async ({ expect }) => {
    const links = {
      stalled: { stall: { at: '2s', for: '6s' } },
      capped: { bandwidth: '4KB/s' },
      laggy: { latency: '100ms', jitter: '100ms' },
      flapping: { flap: { at: '2s', every: '3s', for: '300ms' } },
      silent: { silent: { at: '3s', for: '1s' } },
    };
    const viewers = Object.entries(links).map(([name, link]) => ({ name, count: 5, reconnect, link }));
    const budgets = [
      'groups.stalled.slowDrops >= 5',
      'groups.stalled.deliveries.recovered > 0',
      'groups.flapping.resyncs.reconnect >= 5',
      'groups.silent.resyncs.reconnect >= 5',
      'groups.capped.deliveries.delivered > 0',
      'groups.laggy.deliveries.delivered > 0',
    ];
    const target = { stack: 'match', maxUnreadTime: '1.5s' };
    const { code, output } = await runCli(small({ duration: '9s', target, viewers, budgets }));
    expect(code, output).toBe(0);
  });

  test.for([
    ['fetch-then-subscribe', 'wicket-burst', 'wrongState'],
    ['no-snapshot-cache', 'wicket-burst', 'snapshots.hitRate'],
    ['stale-snapshot', 'wicket-burst', 'undisturbed.resyncs.gap'],
    ['edit-in-place', 'third-umpire', 'wrongState'],
    ['unbounded-buffer', 'slow-viewers', 'groups.stalled.slowDrops'],
    ['misroute', 'many-matches', 'deliveries.misrouted'],
    ['corrupt-payload', 'many-matches', 'deliveries.corrupted'],
  ])('the flaw %s fails %s on %s', async ([flaw, scenario, figure], { expect }) => {
    // The stall is long enough for a sound gateway to evict.
    const shortStall = {
      'viewers.1.link.stall.for': '3s',
      'viewers.5.link.silent.for': '1s',
      'target.maxUnreadTime': '1s',
    };
    const changes = { ...PATIENT, drain: '3s', 'publish.rate': '5/s', ...(scenario === 'slow-viewers' && shortStall) };
    const flags = ['--flaw', flaw, '--viewers', '250', '--duration', '5s', ...settings(changes)];
    const { code, output, result } = await runCli(scenario, flags);
    expect(code, output).toBe(1);
    const failed = result.budgets.filter(({ verdict }) => verdict === 'fail');
    expect(failed.map(({ rule }) => rule.split(' ')[0])).toContain(figure);
  });

  test('viewers that follow several matches and switch get each event once, and no other', async ({ expect }) => {
    const switching = { 'viewers.following.switchEvery': '1s', 'viewers.hopping.switchEvery': '1s' };
    const changes = { ...PATIENT, ...switching, budgets: [], 'publish.rate': '5/s' };
    const { code, output, result } = await runCli('many-matches', [
      '--viewers',
      '50',
      '--duration',
      '5s',
      ...settings(changes),
    ]);
    expect(code, output).toBe(0);
    expect(result).toMatchObject({
      notChecked: [],
      wrongState: 0,
      deliveries: { lost: 0, misrouted: 0, corrupted: 0 },
    });
    expect(result.switches.total).toBeGreaterThan(30);
  });

  test('Ctrl-C undoes a command and a call, and their secret shows nowhere', async ({ expect, onTestFinished }) => {
    const calls: string[] = [];
    const server = createServer((request, response) => {
      calls.push(request.url);
      response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const base = `http://127.0.0.1:${server.address().port}`;
    const secret = ['$', '{KEY}'].join('');
    const call = (path: string) =>
      node(
        'console.log(process.argv[2]); http.get(process.argv[1], { agent: false }, (r) => r.resume())',
        base + path,
        secret,
      );
    const faults = [
      { at: '0s', for: '500s', run: call('/run'), undo: call('/undo-run') },
      { at: '0s', for: '500s', http: { url: `${base}/http` }, undo: { url: `${base}/undo-http/{{runId}}` } },
    ];
    const cli = startRun(small({ duration: '600s', faults }), [], { KEY: 'hunter2-hunter2' });
    await vi.waitUntil(() => calls.length === 2, 100_000);
    cli.child.kill('SIGINT');
    const { code, output, result, outDir } = await cli.finished;
    expect(code, output).toBe(130);
    expect(calls.slice(2).sort()).toEqual([`/undo-http/${result.run.id}`, '/undo-run']);
    const log = readFileSync(join(outDir, 'logs', 'faults.log'), 'utf8');
    expect(log).toContain(`] ${secret}\n`);
    expect(log + output + JSON.stringify(result)).not.toContain('hunter2');
  });

  test('a fault that cannot be applied, or has no effect, makes the run inconclusive', async ({ expect }) => {
    const faults = [
      { at: '0s', drop: '100%', for: '100ms' },
      { at: '1s', run: node('process.exit(3)') },
    ];
    const { code, output, result } = await runCli(small({ publish: { at: '3s', rate: '10/s' }, faults }));
    expect(code, output).toBe(3);
    expect(result.reasons.join('\n')).toMatch(/had no effect.*could not be applied: the command exited with code 3/s);
  });
});
