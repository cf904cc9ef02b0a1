import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, it, vi } from 'vitest';
import { resultSchema } from '../../contract/result.ts';
import { descendantsOf, isRunning } from '../processes/processes.fixture.ts';
import { runCli, scratchDir, startCli, startRun } from './cli.fixture.ts';
import { startFanOutServer } from './fan-out-server.fixture.ts';

/** Budgets on counts only, so that a busy machine cannot fail it. */
const small = (more = {}) => ({
  name: 'small',
  duration: '5s',
  drain: '30s',
  target: { stack: 'match', gateways: 2, maxUnreadTime: '60s' },
  publish: {
    rate: '4/s',
    cues: [
      { at: '2s', event: 'wicket' },
      { at: '4s', event: 'reversal' },
    ],
  },
  viewers: [
    { name: 'steady', count: 100, over: '500ms' },
    { name: 'burst', count: 200, after: 'wicket', over: '1s', shape: 'burst' },
    { name: 'brief', count: 20, at: '500ms', stay: '2s' },
  ],
  generator: { workers: 2, maxLag: '30s' },
  ...more,
});
const PROGRESS = /\d+s\/\d+s \|/;

describe.concurrent('a run on the bundled system', () => {
  it('accounts for every event through a burst and a reversal, and ends with every picture right', async ({
    expect,
  }) => {
    const { code, result, output, outDir } = await runCli(small());
    expect(code, output).toBe(0);
    expect(resultSchema.parse(result)).toEqual(result);
    expect(result).toMatchObject({
      viewers: { planned: 320, joined: 320 },
      events: { accepted: 20 },
      wrongState: 0,
      notChecked: [],
    });
    const { expected, delivered, recovered } = result.deliveries;
    expect([delivered + recovered, result.deliveryAge.count]).toEqual([expected, expected]);
    expect(result.resyncs.correction).toBeGreaterThan(0);
    expect(result.finalState.innings[0].wickets).toBe(0);
    expect(result.timeline.marks).toEqual([
      { at: 2000, tag: 'wicket' },
      { at: 4000, tag: 'correction' },
    ]);
    expect(result.versions.uWebSockets).toMatch(/\d+\.\d+/);
    expect(existsSync(join(outDir, 'logs', 'nats-1.log'))).toBe(true);
    for (const signal of ['Delivery age', 'Resync rate', 'Snapshot hit rate', 'Slow drops'])
      expect(output).toContain(signal);
  });

  it('saves a partial result on Ctrl-C, which is never a pass', async ({ expect }) => {
    const run = startRun(small({ duration: '5m' }));
    await run.waitFor(PROGRESS);
    run.child.kill('SIGINT');
    const { code, result } = await run.finished;
    expect(code).toBe(130);
    expect(result).toMatchObject({
      verdict: 'inconclusive',
      run: { interrupted: true },
      deliveries: { lost: 0 },
      wrongState: null,
    });
    expect(result.doubts[0]).toEqual({ kind: 'interrupted', text: result.generator.problems[0] });
    expect(result.deliveries.delivered).toBeGreaterThan(0);
  });

  it('leaves no process behind after kill -9', async ({ expect }) => {
    const run = startRun(small({ duration: '5m' }));
    await run.waitFor(/steady: /);
    const children = descendantsOf(run.child.pid);
    expect(children.length).toBeGreaterThanOrEqual(6);
    run.child.kill('SIGKILL');
    await vi.waitFor(() => expect(children.filter(({ pid }) => isRunning(pid))).toEqual([]), { timeout: 60_000 });
  });

  it('is inconclusive when a worker dies', async ({ expect }) => {
    const run = startRun(small({ duration: '8s' }));
    await run.waitFor(PROGRESS);
    process.kill(descendantsOf(run.child.pid).find(({ command }) => command.includes('worker-process')).pid, 'SIGKILL');
    const { code, result } = await run.finished;
    expect(code).toBe(3);
    expect(result.reasons.join()).toMatch(/Worker \d was lost/);
    expect(result.doubts[0].kind).toBe('workerLost');
    expect(result.deliveries.lost).toBe(0);
  });

  it.for(['worker', 'controller'])(
    'is inconclusive, and blames no target, when the %s is frozen for 3 s',
    async (part, { expect }) => {
      const run = startRun(small({ duration: '12s', generator: { workers: 1 }, budgets: ['deliveryAge.p99 < 1s'] }));
      await run.waitFor(PROGRESS);
      const worker = descendantsOf(run.child.pid).find(({ command }) => command.includes('worker-process'));
      const pid = part === 'worker' ? worker.pid : run.child.pid;
      process.kill(pid, 'SIGSTOP');
      setTimeout(() => process.kill(pid, 'SIGCONT'), 3000);
      const { code, result, output } = await run.finished;
      expect(code).toBe(3);
      expect(result.generator.saturated).toBe(true);
      expect(result.deliveryAge.max).toBeGreaterThan(2500);
      expect(result.deliveryAge.floor.max, output).toBeLessThan(result.deliveryAge.max - 1000);
    },
  );
});

describe.concurrent('a worker', () => {
  it('that dies while the bundled system starts ends the run, and says why', async ({ expect }) => {
    const file = join(scratchDir(), 'preload.cjs');
    writeFileSync(file, `if (process.argv[1].includes('worker-process')) throw new TypeError('a planted cause');`);
    const { code, output } = await runCli(small(), [], { NODE_OPTIONS: `--require "${file}"` });
    expect(code).toBe(4);
    expect(output).toMatch(/Worker \d could not start: it exited with code 1 .*TypeError: a planted cause/);
  });

  it.for([
    ['settles', '', false],
    ['dies while loading', 'process.exit(9);', true],
  ])("that %s takes along what the scenario's code started", async ([, then, isLost], { expect, onTestFinished }) => {
    const server = await startFanOutServer();
    onTestFinished(() => server.close());
    const [file, pidFile] = [join(scratchDir(), 'scenario.mjs'), join(scratchDir(), 'pid')];
    const scenario = server.scenario({ target: { headers: { t: '{{token}}' } }, viewers: [{ name: 'all', count: 1 }] });
    writeFileSync(
      file,
      `import { spawn } from 'node:child_process';
      import { writeFileSync } from 'node:fs';
      const base = ${JSON.stringify(scenario)};
      if (process.send) {
        writeFileSync(${JSON.stringify(pidFile)}, String(spawn('sleep', ['200'], { stdio: 'inherit' }).pid));
        ${then}
      }
      export default { ...base, target: { ...base.target, tokens: () => 'x' } };`,
    );
    const ended = await runCli(file);
    expect(ended.output.includes('could not start: it exited with code 9'), ended.output).toBe(isLost);
    await expect.poll(() => isRunning(Number(readFileSync(pidFile, 'utf8'))), { timeout: 60_000 }).toBe(false);
  });
});

describe.concurrent('before a run', () => {
  it('lists the scenarios and the flaws', async ({ expect }) => {
    const { code, output } = await startCli(['list']).finished;
    expect(code).toBe(0);
    for (const name of ['steady', 'wicket-burst', 'third-umpire', 'stale-snapshot']) expect(output).toContain(name);
  });

  it.for([
    [['run', 'wicket-brust'], 2, 'wicket-burst'],
    [['run', 'steady', '--flaw', 'nonsense'], 2, 'stale-snapshot'],
    [['run', 'steady', '--veiwers', '5'], 2, '--viewers'],
    [['check', 'steady', '--viewers', '100'], 0, 'It fits'],
    [['check', 'steady', '--viewers', '90M'], 4, 'Memory: it needs'],
    [['run', 'steady', '--viewers', '90M'], 4, 'does not fit'],
  ])('answers %s with exit code %i and no stack', async ([args, expectedCode, words], { expect }) => {
    const { code, output } = await startCli(args).finished;
    expect([code, output]).toEqual([expectedCode, expect.stringContaining(words)]);
    expect(output).not.toMatch(/\n\s+at /);
  });

  it('refuses a rate that the round trip cannot carry, and a publisher that is not there', async ({ expect }) => {
    const server = await startFanOutServer();
    const tooFast = await runCli(server.scenario({ publish: { rate: '900k/s', until: '2001ms' } }));
    expect([tooFast.code, server.published]).toEqual([2, []]);
    expect(tooFast.output).toContain('round trip');
    server.close();
    expect((await runCli(server.scenario())).code).toBe(4);
  });

  it('takes more workers under a low open-file limit, and says so when told not to', async ({ expect }) => {
    const server = await startFanOutServer();
    const file = join(scratchDir(), 'scenario.json');
    writeFileSync(file, JSON.stringify(server.scenario()));
    const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
    const check = (...args) =>
      spawnSync(
        '/bin/sh',
        ['-c', 'ulimit -n 300 && exec "$@"', 'sh', process.execPath, main, 'check', file, '--viewers', '1000', ...args],
        { encoding: 'utf8' },
      );
    expect(check().stdout).toContain('workers: 5');
    expect(check('--set', 'generator.workers=1')).toMatchObject({
      status: 4,
      stderr: expect.stringContaining('open-file limit'),
    });
    server.close();
  });

  it('is inconclusive when a worker runs out of files, and counts no failed join', async ({
    expect,
    onTestFinished,
  }) => {
    const server = await startFanOutServer();
    onTestFinished(() => server.close());
    const file = join(scratchDir(), 'scenario.ts');
    // A module with a function is loaded in the worker too, where this one leaves it five files.
    writeFileSync(
      file,
      `import { closeSync, openSync } from 'node:fs';
      const base = ${JSON.stringify(server.scenario({ target: { headers: { t: '{{token}}' } } }))};
      const held = [];
      const hoard = () => { try { for (;;) held.push(openSync('/dev/null', 'r')); } catch { held.splice(0, 5).map((fd) => closeSync(fd)); } };
      process.on('message', ({ type }) => type === 'start' && hoard());
      export default { ...base, viewers: [{ name: 'all', count: 20, at: '200ms' }], target: { ...base.target, tokens: () => 'x' } };`,
    );
    const { code, result } = await runCli(file);
    expect([code, result.viewers.failed]).toEqual([3, 0]);
    expect(result.reasons.join()).toContain('ran out of file descriptors');
  });
});
