import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, it, type TestContext, vi } from 'vitest';
import { descendantsOf, isRunning } from '../processes/processes.fixture.ts';
import { scratchDir, startCli } from './cli.fixture.ts';
import { startFanOutServer } from './fan-out-server.fixture.ts';

const SECRET = 'hunter2-of-the-undo';
const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 25 });
const sh = (script: string) => ['sh', '-c', script];
/** Waits for the test to make a file, and for a minute at most. */
const gate = (file: string) => `n=0; until [ -e ${file} ] || [ $((n+=1)) -gt 1200 ]; do sleep 0.05; done`;

/** Loaded into the controller alone. It makes it throw, or use up its file descriptors, when a file appears. */
const SABOTAGE = `
  const { existsSync, openSync, writeSync } = require('node:fs');
  const journal = openSync('journal', 'a');
  let isHoarding = false;
  setInterval(() => {
    if (existsSync('hoard')) {
      try { for (;;) openSync('/dev/null', 'r'); } catch {}
      if (!isHoarding) writeSync(journal, 'no files left\\n');
      isHoarding = true;
    }
    if (existsSync('throw')) throw new Error('a planted crash');
  }, 20).unref();
`;

/** Starts a run whose faults note each step in one journal. A call to `/<text>` notes that text. */
async function startFaults({ expect, onTestFinished }: TestContext, faultsFor: (base: string) => object[]) {
  const cwd = scratchDir();
  const read = (file: string) => (existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), 'utf8') : '');
  const journal = () => read('journal').split('\n').slice(0, -1);
  const make = (file: string) => writeFileSync(join(cwd, file), '');
  const admin = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    if (searchParams.has('gate')) {
      appendFileSync(join(cwd, 'journal'), 'call waits\n');
      await until(() => existsSync(join(cwd, 'go')));
    }
    appendFileSync(join(cwd, 'journal'), `${pathname.slice(1)}\n`);
    response.writeHead(Number(searchParams.get('status') ?? 200)).end();
  });
  await once(admin.listen(0, '127.0.0.1'), 'listening');
  const server = await startFanOutServer();
  onTestFinished(() => {
    make('go');
    server.close();
    admin.close();
  });
  const base = `http://127.0.0.1:${admin.address().port}`;
  const faults = faultsFor(base).map((fault) => ({ at: '0s', for: '4m', ...fault }));
  const viewers = [{ name: 'all', count: 1 }];
  writeFileSync(join(cwd, 'scenario.json'), JSON.stringify(server.scenario({ duration: '5m', viewers, faults })));
  writeFileSync(join(cwd, 'sabotage.cjs'), SABOTAGE);
  const cli = startCli(['run', 'scenario.json', '--out', 'out'], {
    cwd,
    env: { SECRET },
    nodeOptions: ['--require', './sabotage.cjs'],
    limits: ['-n 512', '-c 0'],
    ownGroup: true,
  });
  const { pid } = cli.child;
  let started: number[] = [];
  return {
    ...cli,
    cwd,
    base,
    pid,
    read,
    journal,
    make,
    exited: once(cli.child, 'exit'),
    executorPid: () => descendantsOf(pid).find(({ command }) => command.includes('fault-executor')).pid,
    async untilNoted(...lines: string[]) {
      await until(() => lines.every((line) => journal().includes(line)) || cli.child.exitCode !== null);
      expect(journal(), cli.output()).toEqual(expect.arrayContaining(lines));
      started = [...started, ...descendantsOf(pid).map((each) => each.pid)];
    },
    /** The executor shares the command's standard error, so this waits for the executor too. */
    async ended() {
      const ending = await cli.finished;
      expect(started.length).toBeGreaterThanOrEqual(3);
      await until(() => !started.some(isRunning));
      return ending;
    },
  };
}

type Started = Awaited<ReturnType<typeof startFaults>>;

/** The command's undo is due first, and takes until the test lets it go. */
const BOTH_KINDS = (base: string) => [
  {
    for: '3m',
    run: sh('echo broken >> journal'),
    undo: sh(`echo mending >> journal; ${gate('go')}; echo some output; echo mended >> journal`),
  },
  { http: { url: `${base}/drained` }, undo: { url: `${base}/restored` } },
];

const signal = (name: string) => (run: Started) => process.kill(run.pid, name);
const signalGroup = (name: string) => (run: Started) => process.kill(-run.pid, name);
const nothing = () => undefined;

/** What ends the run, what then happens during the undo, the exit code, and whether a result is saved. */
const ENDINGS: Record<string, [(run: Started) => unknown, (run: Started) => unknown, number | null, boolean]> = {
  SIGTERM: [signal('SIGTERM'), nothing, 130, true],
  SIGHUP: [signal('SIGHUP'), nothing, 130, true],
  SIGQUIT: [signal('SIGQUIT'), nothing, 130, true],
  'SIGINT to its group': [signalGroup('SIGINT'), nothing, 130, true],
  'a signal that it does not handle': [signal('SIGALRM'), nothing, null, false],
  'kill -9': [signal('SIGKILL'), nothing, null, false],
  'kill -9 of its group': [signalGroup('SIGKILL'), nothing, null, false],
  'SIGINT and then SIGTERM': [signal('SIGINT'), (run) => sleep(1200).then(() => run.child.kill('SIGTERM')), 130, true],
  'SIGINT and then kill -9': [signal('SIGINT'), (run) => signal('SIGKILL')(run) && run.exited, null, false],
  'SIGINT twice': [signal('SIGINT'), (run) => until(() => !run.child.kill('SIGINT')), 130, false],
  'SIGTERM to every process': [
    (run) => [run.executorPid(), run.pid].map((pid) => process.kill(pid, 'SIGTERM')),
    nothing,
    130,
    true,
  ],
  'a throw': [(run) => run.make('throw'), nothing, 4, false],
  'SIGINT once its executor has been killed': [
    async (run) => {
      const executor = run.executorPid();
      process.kill(executor, 'SIGKILL');
      await until(() => !descendantsOf(run.pid).some(({ pid }) => pid === executor));
      signal('SIGINT')(run);
    },
    nothing,
    130,
    true,
  ],
};

describe.concurrent('a run that ends during its faults', () => {
  it.for(Object.keys(ENDINGS))('by %s has each undone once, and leaves no process', async (way, context) => {
    const { expect } = context;
    const [end, meanwhile, code, isSaved] = ENDINGS[way];
    const run = await startFaults(context, BOTH_KINDS);
    await run.untilNoted('broken', 'drained');
    await end(run);
    await until(() => run.journal().includes('mending'));
    await meanwhile(run);
    run.make('go');
    await run.exited;
    // Only a controller that was stopped at once is gone before the undos are over.
    if (isSaved || code === 4) expect(run.journal()).toHaveLength(5);
    const { output, ...ending } = await run.ended();
    expect(run.journal().slice(2), output).toEqual(['mending', 'mended', 'restored']);
    expect([ending.code, run.read('out/result.json') !== '']).toEqual([code, isSaved]);
    expect(output).not.toContain('still be in force');
    if (!isSaved) expect(output).toContain(`The fault "http POST ${run.base}/drained" is undone.`);
  });

  it('with no file descriptor left has each undone once', async (context) => {
    const run = await startFaults(context, BOTH_KINDS);
    await run.untilNoted('broken', 'drained');
    run.make('go');
    run.make('hoard');
    await until(() => run.journal().includes('no files left'));
    run.child.kill('SIGINT');
    await run.ended();
    context.expect(run.journal().slice(3)).toEqual(['mending', 'mended', 'restored']);
  });

  it('goes on when its log meets a full disk, and has each undone once', async (context) => {
    const run = await startFaults(context, (base) => [
      { run: sh(`echo began >> journal; ${gate('go')}; echo some output`), undo: sh('echo x; echo mended >> journal') },
      { for: '270s', http: { url: `${base}/drained` }, undo: { url: `${base}/restored` } },
    ]);
    await run.untilNoted('began', 'drained');
    const log = join(run.cwd, 'out/logs/faults.log');
    mkdirSync(join(log, '..'), { recursive: true });
    // macOS has no such device, and a folder in the log's place fails the write just as well.
    if (existsSync('/dev/full')) symlinkSync('/dev/full', log);
    else mkdirSync(log);
    run.make('go');
    await run.waitFor(/faults\.log will have lines missing/);
    run.child.kill('SIGINT');
    context.expect((await run.ended()).code).toBe(130);
    context.expect(run.journal().slice(2)).toEqual(['mended', 'restored']);
  });

  it('ends a step before its undo, and undoes nothing that is over or never began', async (context) => {
    const run = await startFaults(context, (base) => [
      { for: '0s', http: { url: `${base}/brief` }, undo: { url: `${base}/brief-undone` } },
      {
        for: '1m',
        run: sh(`echo began >> journal; ${gate('go')}; echo late >> journal`),
        undo: sh('echo cut >> journal'),
      },
      { http: { url: `${base}/drained?gate` }, undo: { url: `${base}/restored` } },
      { at: '4m', for: '1s', run: sh('echo never >> journal'), undo: sh('echo never >> journal') },
    ]);
    await run.untilNoted('brief-undone', 'began', 'call waits');
    run.child.kill('SIGKILL');
    await until(() => run.journal().includes('cut'));
    run.make('go');
    await run.ended();
    context.expect(run.journal().slice(4)).toEqual(['cut', 'drained', 'restored']);
  });

  it.for(['SIGINT', 'SIGKILL'])(
    'by %s says which undo failed and how to mend it, with no secret',
    async (name, context) => {
      const { expect } = context;
      const run = await startFaults(context, (base) => [
        { run: sh('echo broken >> journal'), undo: [...sh('echo "$0"; exit 7'), `\${SECRET}`, '{{runId}}'] },
        { http: { url: `${base}/drained` }, undo: { url: `${base}/restored?status=503&x=\${SECRET}`, body: 'now' } },
      ]);
      await run.untilNoted('broken', 'drained');
      run.child.kill(name);
      const { output } = await run.ended();
      for (const text of [output, run.read('out/logs/faults.log')]) {
        expect(text).toMatch(/"run sh -c echo broken >> journal" may still be in force.*exited with code 7/);
        expect(text).toMatch(/To mend that, run this in \/.*: sh -c 'echo "\$0"; exit 7' '\$\{SECRET\}' [0-9a-f]{8}\n/);
        expect(text).toMatch(/HTTP 503\.\nTo mend that, send POST http:.*restored.* of faults\.1\.undo/);
        expect(text).not.toContain(SECRET);
      }
      if (name === 'SIGINT') expect(JSON.parse(run.read('out/result.json')).faults[0].error).toContain('To mend that');
    },
  );

  it('leaves running a server that an undo started', async (context) => {
    const run = await startFaults(context, () => [
      { run: sh('echo broken >> journal'), undo: sh(`(${gate('go')}; echo alive >> journal) & true`) },
    ]);
    await run.untilNoted('broken');
    run.child.kill('SIGKILL');
    await run.ended();
    run.make('go');
    await context.expect.poll(run.journal, { timeout: 60_000 }).toEqual(['broken', 'alive']);
  });
});
