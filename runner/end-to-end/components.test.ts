import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test, vi } from 'vitest';
import { descendantsOf, isRunning } from '../processes/processes.fixture.ts';
import { runCli, startRun } from './cli.fixture.ts';
import { componentServer } from './component-server.fixture.ts';

const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000, interval: 25 });
const isPaused = (pid: number) =>
  execFileSync('ps', ['-o', 'stat=', '-p', `${pid}`], { encoding: 'utf8' }).includes('T');
const noting = (word: string, then = '') => ['sh', '-c', `echo ${word} >> history; ${then}`];

describe.concurrent('components and proxies', () => {
  test('a run starts its components, breaks and heals them, keeps their secrets and leaves nothing', async (context) => {
    const { expect } = context;
    const { scenario, edge, component, pids } = await componentServer(context);
    const [one, two] = [await component(), await component()];
    const { result, output, outDir } = await runCli({
      ...scenario,
      duration: '3s',
      components: { edge, auth: one, 'job-1': two },
      faults: [
        { at: '300ms', kill: 'auth', for: '50ms' },
        { at: '500ms', rollingRestart: ['auth', 'job'], for: '100ms' },
        { at: '200ms', delay: '300ms', for: '1s' },
      ],
      chaos: { faults: 1, from: '2s', until: '2600ms', kinds: ['pause', 'partition'] },
    });
    expect(result?.faults.map(({ name }) => name).slice(0, 3), output).toEqual([
      'kill auth',
      'rollingRestart auth, job-1',
      'delay 300 ms front',
    ]);
    expect(result.faults.map(({ error }) => error)).toEqual([null, null, null, null]);
    expect(result).toMatchObject({ verdict: 'pass', system: { crashes: 0 }, deliveries: { lost: 0 } });
    expect(result.deliveryAge.max).toBeGreaterThanOrEqual(299);
    const log = readFileSync(join(outDir, 'logs/auth.log'), 'utf8');
    expect(log.match(/starting with/g)).toHaveLength(3);
    expect(log + JSON.stringify(result)).not.toContain('correct-horse');
    expect(result.scenario.components.auth.ready).toBe(one.ready);
    expect(pids()).toHaveLength(12);
    expect(pids().filter(isRunning)).toEqual([]);
  });

  test('a component that dies fails the run by name, and a proxy that stalls is the generator', async (context) => {
    const { expect } = context;
    const { scenario, edge, component, pids, cwd } = await componentServer(context);
    const job = await component();
    const run = startRun({
      ...scenario,
      components: { edge, job },
      faults: [
        { at: '100ms', run: ['touch', join(cwd, 'begun')] },
        { at: '200ms', http: { url: job.ready.replace('health', 'crash') } },
        { at: '300ms', run: ['sh', '-c', `until [ -e "${cwd}/stalled" ]; do sleep 0.05; done`] },
      ],
      budgets: ['deliveryAge.max < 300ms'],
    });
    await until(() => existsSync(join(cwd, 'begun')));
    const { pid } = descendantsOf(run.child.pid).find(({ command }) => command.includes('proxy-process'));
    execFileSync('sh', ['-c', `(kill -STOP ${pid}; sleep 0.6; kill -CONT ${pid}; touch "${cwd}/stalled") >&- &`], {
      stdio: 'ignore',
    });
    const { result, code } = await run.finished;
    expect(code).toBe(1);
    expect(result.reasons.join()).toMatch(/job exited with code 7 at .*logs\/job.log/);
    expect(result.generator.proxyLag).toBeGreaterThan(500);
    expect(result.generator.lag.max).toBeGreaterThan(500);
    expect(pids().filter(isRunning)).toEqual([]);
  });

  test.for(['SIGKILL', 'SIGTERM'])(
    'after %s, what was started is gone and what was broken is mended',
    async (signal, context) => {
      const { expect } = context;
      const { scenario, edge, pids, cwd } = await componentServer(context);
      const run = startRun({
        ...scenario,
        duration: '60s',
        components: {
          edge,
          cache: { cwd, kill: noting('kill'), start: noting('start') },
          queue: { cwd, env: { WORD: 'resume' }, pause: noting('pause'), resume: noting('$WORD') },
        },
        faults: [{ kill: 'cache' }, { pause: 'queue' }, { pause: 'edge' }].map((fault) => ({
          ...fault,
          at: 0,
          for: '50s',
        })),
      });
      const history = () =>
        existsSync(join(cwd, 'history')) ? readFileSync(join(cwd, 'history'), 'utf8').match(/\w+/g) : [];
      await until(() => history()?.length === 2 && pids().every(isPaused));
      const started = descendantsOf(run.child.pid);
      run.child.kill(signal as NodeJS.Signals);
      await run.finished;
      await until(() => !started.some(({ pid }) => isRunning(pid)));
      expect(history().sort()).toEqual(['kill', 'pause', 'resume', 'start']);
    },
  );

  test('a commanded fault ends only when ready answers, and one that did nothing is no pass', async (context) => {
    const { expect } = context;
    const { scenario, edge, cwd } = await componentServer(context);
    const { ready } = edge;
    const { result } = await runCli({
      ...scenario,
      components: {
        edge,
        cache: { cwd, ready, kill: ['touch', 'down'], start: ['sh', '-c', '(sleep 0.5; rm down) >&- 2>&- &'] },
        queue: { cwd, ready, readyTimeout: '1s', kill: ['true'], start: noting('start') },
      },
      faults: [
        { at: 0, kill: 'queue', for: '10ms' },
        { at: '1990ms', kill: 'cache', for: '10ms' },
      ],
    });
    const [idle, real] = result.faults;
    expect(idle.error).toMatch(/queue was still ready 1(\.0+)? s after its kill command/);
    expect(real.error).toBe(null);
    expect(real.endedAt - real.beganAt).toBeGreaterThan(500);
    expect(result.verdict).toBe('inconclusive');
  });

  test('a pause that froze nothing is an error, and a commanded component that dies fails the run', async (context) => {
    const { expect } = context;
    const { scenario, edge, cwd } = await componentServer(context);
    const { ready } = edge;
    const { result, output } = await runCli({
      ...scenario,
      duration: '3s',
      components: { edge, cache: { ready, pause: ['true'], resume: ['true'] } },
      faults: [{ at: 0, pause: 'cache', for: '2s' }],
    });
    expect(result?.faults[0].error, output).toContain('cache was still ready after its pause command');
    expect(result).toMatchObject({ verdict: 'inconclusive', system: { crashes: 0 } });

    const died = await runCli({
      ...scenario,
      duration: '1s',
      components: {
        edge: { ...edge, ready: ready.replace(/^http(.*)\/health/, 'tcp$1') },
        queue: { ready, readyTimeout: '2s', pause: ['true'], resume: ['true'] },
      },
      faults: [{ at: 0, run: ['touch', join(cwd, 'down')] }],
    });
    expect(died.result.reasons.join()).toContain('queue was found to be down');
    expect(died.code).toBe(1);
  });

  test('a component that never gets ready, or whose port is taken, stops the run before the load', async (context) => {
    const { expect } = context;
    const { scenario, edge, cwd, pids } = await componentServer(context);
    writeFileSync(join(cwd, 'down'), '');
    const late = await runCli({ ...scenario, components: { edge: { ...edge, readyTimeout: '2s' } } });
    expect(late.output).toMatch(
      /edge did not start: it was not ready after 2.* s \(.+\)\. The end of .*\nstarting with /,
    );
    expect(late.output).not.toContain('correct-horse');
    expect([late.code, ...pids().filter(isRunning)]).toEqual([4]);

    const squatter = createServer((_, response) => response.end()).listen(edge.env.PORT, '127.0.0.1');
    context.onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    expect((await runCli(scenario)).output).toContain('Something already answers at components.edge.ready');
  });
});
