import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseCapacity } from '../../capacity/report/read-capacity.ts';
import type { Result } from '../../contract/result.ts';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import { startFanOutServer } from '../../runner/end-to-end/fan-out-server.fixture.ts';

/** A server that refuses every viewer past its limit, and a search of it that starts at `count`. */
async function searchServer(limit: number, count: number, flags: string[] = []) {
  const server = await startFanOutServer({ admit: (viewer) => (viewer >= limit ? 403 : undefined) });
  const cwd = scratchDir();
  const scenario = server.scenario({
    duration: '1500ms',
    joinTimeout: '3s',
    publish: { at: '300ms' },
    viewers: [{ name: 'all', count, reconnect: false }],
  });
  writeFileSync(join(cwd, 'scenario.json'), JSON.stringify(scenario));
  const start = (more: string[]) => startCli(['capacity', ...more], { cwd });
  const cli = start(['scenario.json', '--out', 'out', '--cool-down', '0s', ...flags]);
  const read = (folder = 'out') => parseCapacity(readFileSync(join(cwd, folder, 'capacity.json'), 'utf8'));
  return { ...cli, start, read, cwd, finished: cli.finished.finally(server.close) };
}

describe.concurrent('capacity', () => {
  test('finds a known limit, and with no meter plans only by what held', async () => {
    const search = await searchServer(23, 15);
    const { code, output } = await search.finished;
    expect(code, output).toBe(0);
    const { maxViewers, viewersLimit, calibration, plan } = search.read();
    expect(maxViewers).toBeGreaterThanOrEqual(0.9 * 23);
    expect(maxViewers).toBeLessThanOrEqual(23);
    expect(viewersLimit).toMatchObject({
      by: 'target',
      reasons: expect.arrayContaining([expect.stringMatching(/viewers.failed/)]),
    });
    expect(calibration.target.deliveryUs).toBeNull();
    const { timeline }: Result = JSON.parse(
      readFileSync(join(search.cwd, 'out/trials/01-viewers/result.json'), 'utf8'),
    );
    const received = timeline.points.map(({ bytes, deliveries }) => (bytes?.stream ?? 0) - 28 * deliveries);
    // Each of the 15 viewers also read a handshake and a welcome, and no event is under 28 bytes.
    expect(received.reduce((sum, bytes) => sum + bytes)).toBeGreaterThan(15 * 140);
    expect(plan?.viewersPerGateway).toBeLessThan(23);
    expect(plan?.fleets[0]).toMatchObject({ cores: null, memoryBytes: null, monthlyCost: null, modelled: null });
    expect(readFileSync(join(search.cwd, 'out/capacity.html'), 'utf8')).toContain('give --pid or --prometheus');

    const again = ['--calibration', 'out/capacity.json', '--out', 'again', '--audience', '1000'];
    again.push('--price-core', '0.04');
    expect((await search.start(again).finished).code).toBe(0);
    expect(search.read('again').plan?.wishes.audience).toBe(1000);
    const earlier = readFileSync(join(search.cwd, 'again/capacity.json'), 'utf8');
    const inPlace = ['scenario.json', '--calibration', 'again/capacity.json', '--out', 'again', '--hours', '60'];
    expect((await search.start(inPlace).finished).code).toBe(0);
    expect(search.read('again')).toMatchObject({
      plan: { wishes: { audience: 1000, hoursPerMonth: 60, prices: { coreHour: 0.04 } } },
      trials: expect.arrayContaining([expect.objectContaining({ folder: '../out/trials/01-viewers' })]),
    });
    expect(readFileSync(join(search.cwd, 'again/capacity.json.previous'), 'utf8')).toBe(earlier);
    expect(await search.start(['scenario.json', ...again, '--seed', '9']).finished).toMatchObject({
      code: 2,
      output: expect.stringContaining('another seed'),
    });
  });

  test('says "at least" where it was told to stop', async () => {
    const search = await searchServer(1000, 1, ['--max-viewers', '1']);
    expect(await search.finished).toMatchObject({
      code: 0,
      output: expect.stringContaining('Audience: at least 1 viewer.'),
    });
    expect(search.read().viewersLimit.by).toBe('ceiling');
  });

  test('fails where no audience holds', async () => {
    const search = await searchServer(0, 3);
    expect((await search.finished).code).toBe(1);
    expect(search.read()).toMatchObject({ maxViewers: null, plan: null });
  });

  test('keeps its finished trials when interrupted', async () => {
    const search = await searchServer(1000, 5);
    await search.waitFor(/Trial 2/);
    search.child.kill('SIGINT');
    expect((await search.finished).code).toBe(130);
    const { trials, ...capacity } = search.read();
    expect(capacity).toMatchObject({ finished: false, plan: null, viewersLimit: { by: 'unfinished' } });
    expect(trials[0]).toMatchObject({ viewers: 5, verdict: 'pass' });
    expect(trials.filter(({ verdict }) => verdict !== 'pass')).toEqual([]);
  });

  test.each([
    [['--price-core', '0,04'], '--price-core: expected a plain number'],
    [['--max-viewers', '1'], '--max-viewers: must be from 2'],
    [['--pid', String(process.pid)], 'This scenario starts its own'],
  ])('refuses %j before any trial', async (flags, message) => {
    const { code, output } = await startCli(['capacity', 'wicket-burst', ...flags]).finished;
    expect([code, output]).toEqual([2, expect.stringContaining(message)]);
  });
});
