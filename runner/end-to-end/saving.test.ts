import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, it, type TestContext, vi } from 'vitest';
import { parseCapacity } from '../../capacity/report/read-capacity.ts';
import { run, SaveError, UsageError } from '../../cli/library.ts';
import { V1_TEXT } from '../../reports/result.fixture.ts';
import { scratchDir, startCli } from './cli.fixture.ts';
import { startFanOutServer } from './fan-out-server.fixture.ts';

const CALIBRATION = readFileSync(new URL('../../capacity/fixtures/capacity-v1.json', import.meta.url), 'utf8');
const REPORTS = ['junit.xml', 'misses.csv', 'report.html', 'summary.md', 'timeline.csv'];
const OF_A_RUN = [...REPORTS, 'result.json'];
const OF_A_SEARCH = ['capacity.html', 'capacity.json', 'trials/01-viewers/result.json'];

/** A folder to work in. Its `out` has these files, as an earlier command left them. */
function workplace(earlier: string[] = []) {
  const cwd = scratchDir();
  const out = join(cwd, 'out');
  mkdirSync(out);
  for (const name of earlier) {
    mkdirSync(dirname(join(out, name)), { recursive: true });
    writeFileSync(join(out, name), 'an earlier pass');
  }
  writeFileSync(join(cwd, 'saved.json'), V1_TEXT);
  writeFileSync(join(cwd, 'calibration.json'), CALIBRATION);
  const start = (words: string, limits: string[] = []) =>
    startCli([...words.split(' '), '--out', 'out'], { cwd, limits, env: { TMPDIR: cwd } });
  return { cwd, out, start, files: () => readdirSync(out).sort() };
}

/** Writes `own.json`, a scenario of one viewer, who calls `connected` when the run has begun. */
async function ownScenario({ onTestFinished }: TestContext, cwd: string, duration: string, connected = () => {}) {
  const server = await startFanOutServer({ connected });
  onTestFinished(() => server.close());
  const scenario = server.scenario({ duration, publish: { at: '300ms' }, viewers: [{ name: 'all', count: 1 }] });
  writeFileSync(join(cwd, 'own.json'), JSON.stringify(scenario));
  return { server, scenario };
}

/** No file can take the place of a folder, whoever asks, so this fails a save as a disk that has filled does. */
function block(file: string): undefined {
  rmSync(file, { recursive: true, force: true });
  mkdirSync(file);
}

describe.concurrent("an earlier command's pass", () => {
  it.for([
    ['run steady --viewers 90M', 4, OF_A_RUN, ['result.json.previous']],
    ['run no-such-scenario', 2, OF_A_RUN, ['result.json.previous']],
    ['run steady --veiwers 5', 2, REPORTS, []],
    ['simulate steady --calibration missing.json', 2, OF_A_RUN, ['result.json.previous']],
    ['report missing.json', 2, REPORTS, []],
    ['capacity steady --zones 1', 2, OF_A_SEARCH, ['capacity.json.previous', 'trials.previous']],
  ])('is gone after "%s" exits with %i', async ([words, expected, earlier, left], { expect }) => {
    const { start, files } = workplace(earlier);
    expect([(await start(words).finished).code, files()]).toEqual([expected, left]);
  });

  it("is gone after the library's run throws", async ({ expect }) => {
    const { out, files } = workplace(OF_A_RUN);
    await expect(run('no-such-scenario', { out })).rejects.toThrow(UsageError);
    expect(files()).toEqual(['result.json.previous']);
  });

  it.for(['--calibration', '--calibraton'])(
    'stays when it is what a failing "capacity %s" reads',
    async (flag, { expect }) => {
      const { start, files } = workplace(OF_A_SEARCH);
      const { code } = await start(`capacity steady ${flag} out/capacity.json`).finished;
      expect([code, files()]).toEqual([2, ['capacity.html', 'capacity.json', 'trials']]);
    },
  );
});

describe.concurrent('a folder that cannot take the outputs', () => {
  it.for(['run own.json', 'capacity own.json', 'simulate steady --calibration calibration.json', 'report saved.json'])(
    'is found before "%s" does any work',
    async (words, context) => {
      const { cwd, start, files } = workplace();
      const { server } = await ownScenario(context, cwd, '1s');
      const { code, output } = await start(words, ['-f 1']).finished;
      context.expect([code, files(), server.published]).toEqual([4, [], []]);
      context.expect(output).toMatch(/^The output folder cannot be written to: EFBIG.*\n$/);
    },
  );

  // Permissions do not bind root.
  it.skipIf(process.getuid() === 0)('is found first when it is read-only', async ({ expect }) => {
    const { out, start } = workplace();
    chmodSync(out, 0o555);
    const { code, output } = await start('run steady').finished;
    expect([code, output]).toEqual([4, expect.stringMatching(/^The output folder cannot be written to: EACCES.*\n$/)]);
  });

  it('costs a run neither its verdict nor its result', async (context) => {
    const { cwd, out, start, files } = workplace();
    await ownScenario(context, cwd, '1s', () => block(join(out, 'result.json')));
    const { code, output } = await start('run own.json').finished;
    context.expect([code, files()]).toEqual([4, ['result.json']]);
    context.expect(output).not.toMatch(/\n\s+at |Saved in/);
    const { verdict } = JSON.parse(readFileSync(/It is kept as (.*)/.exec(output)[1], 'utf8'));
    context.expect(output).toContain(`${verdict.toUpperCase()}: known-faults`);
  });

  it("costs the library's run only the report that cannot be written", async (context) => {
    const { cwd, out, files } = workplace();
    const { scenario } = await ownScenario(context, cwd, '1s', () => block(join(out, 'junit.xml')));
    const error = await run(scenario, { out }).catch((thrown) => thrown);
    context.expect(error).toBeInstanceOf(SaveError);
    context.expect([error.result.viewers.joined, files()]).toEqual([1, [...OF_A_RUN].sort()]);
  });

  it('does not keep a search from its answer', async (context) => {
    const { cwd, out, start } = workplace();
    const server = await startFanOutServer({ admit: () => block(join(out, 'capacity.html')) ?? 403 });
    context.onTestFinished(() => server.close());
    const viewers = [{ name: 'all', count: 1, reconnect: false }];
    const scenario = server.scenario({ duration: '1s', publish: { at: '300ms' }, viewers });
    writeFileSync(join(cwd, 'own.json'), JSON.stringify(scenario));
    const { code, output } = await start('capacity own.json --cool-down 0s --max-viewers 1').finished;
    context.expect([code, output]).toEqual([4, context.expect.stringMatching(/Audience: .*capacity.html could not/s)]);
    context.expect(parseCapacity(readFileSync(join(out, 'capacity.json'), 'utf8')).finished).toBe(true);
  });
});

it('a second command in a folder is refused and touches nothing, until the first is gone', async (context) => {
  const { expect } = context;
  const { cwd, out, start, files } = workplace();
  const { server, scenario } = await ownScenario(context, cwd, '5m');
  const first = start('run own.json');
  await vi.waitUntil(() => server.clients.size > 0, 60_000);
  for (const name of OF_A_RUN) writeFileSync(join(out, name), "the first's");
  const before = [files(), statSync(out).mtimeMs];
  const refusal = `(process ${first.child.pid}) is using`;
  const others = ['run own.json', 'run own.json --veiwers', 'capacity own.json', 'simulate steady --calibration x'];
  for (const { output } of await Promise.all([...others, 'report saved.json'].map((words) => start(words).finished)))
    expect(output).toContain(refusal);
  await expect(run(scenario, { out })).rejects.toThrow(refusal);
  expect([files(), statSync(out).mtimeMs]).toEqual(before);

  first.child.kill('SIGKILL');
  await first.finished;
  expect([(await start('report saved.json').finished).code, files()]).toEqual([0, [...OF_A_RUN].sort()]);
});
