import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Capacity } from '../../capacity/capacity-schema.ts';
import { generatorMachinesFor } from '../../capacity/planning/generator-machines.ts';
import { planCapacity } from '../../capacity/planning/plan.ts';
import { parseCapacity } from '../../capacity/report/read-capacity.ts';
import { parseResult } from '../../reports/read-result.ts';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';
import { resolveScenario } from '../scenarios.ts';

const saved = readFileSync(new URL('../../capacity/fixtures/capacity-v1.json', import.meta.url), 'utf8');

async function simulate(args: string[], change: (capacity: Capacity) => void = () => {}) {
  const cwd = scratchDir();
  const capacity = parseCapacity(saved);
  // The fixture was measured on a busy machine.
  capacity.plan!.fit = null;
  change(capacity);
  writeFileSync(join(cwd, 'capacity.json'), JSON.stringify(capacity));
  const ended = await startCli(['simulate', ...args, '--calibration', 'capacity.json', '--out', '.'], { cwd }).finished;
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  return { ...ended, read, result: () => parseResult(read('result.json')) };
}

describe.concurrent('simulate', () => {
  test('plays four million viewers, and every output says that it is modelled', async () => {
    const { code, output, read, result } = await simulate(['wicket-burst', '--viewers', '4M']);
    expect(code, output).toBe(0);
    expect(result()).toMatchObject({ mode: 'modelled', viewers: { joined: 4e6 }, wrongState: null });
    expect(result().notChecked).toContainEqual(expect.stringContaining('wrongState == 0'));
    for (const text of [output, ...['report.html', 'summary.md', 'junit.xml'].map(read)])
      expect(text).toMatch(/modelled/i);
    expect(read('report.html')).toContain('Dedicated layout');
    expect(output).toMatch(/range, the p99 delivery age is .* to .*The calibration is noisy/s);
    expect(result().generator).toMatchObject({ clockError: null, cpuSeconds: null, peakMemoryBytes: null });
    for (const text of [output, read('report.html').split('<h2>Terms')[0], read('summary.md')])
      expect(text).not.toMatch(
        /Kept up|Clock error|s of CPU|How it was measured|A floor is|took \d|set target\.fields/,
      );
  });

  test('fails on too few gateways', async () => {
    expect((await simulate(['steady', '--viewers', '1M', '--gateways', '2'])).code).toBe(1);
  });

  test('does not pass what the highest measured costs would fail', async () => {
    const { code, output } = await simulate(['steady', '--layout', 'shared'], ({ calibration }) => {
      calibration.target.deliveryUs!.high = 200;
    });
    expect([code, output]).toEqual([3, expect.stringContaining('does not support a pass')]);
  });

  test('does not pass more viewers for each gateway than the real target held', async () => {
    const { code, output } = await simulate(['steady'], (capacity) => {
      capacity.viewersLimit = { by: 'target', at: 3100, reasons: [] };
    });
    expect([code, output]).toEqual([3, expect.stringContaining('the target gave out at 3,100')]);
  });

  test("counts a dead gateway's viewers against the others, and a burst at its peak", async () => {
    const limitAt = (at: number) => ({ by: 'target' as const, at, reasons: [] });
    const gaveOut = (capacity: Capacity) => {
      Object.assign(capacity, { viewersLimit: limitAt(3100), maxJoinRate: 1000, joinRateLimit: limitAt(1100) });
    };
    const on = (name: string, viewers: string, gateways: string) =>
      simulate([name, '--viewers', viewers, '--gateways', gateways], gaveOut);
    expect((await on('steady', '5000', '2')).code).toBe(0);
    expect((await on('gateway-crash', '5000', '2')).output).toContain('more viewers than a real one held');
    const brisk = await simulate(['wicket-burst', '--viewers', '9000', '--gateways', '1'], (capacity) => {
      Object.assign(capacity, { maxJoinRate: 1000, joinRateLimit: limitAt(1100) });
    });
    expect([brisk.code, brisk.output]).toEqual([3, expect.stringContaining('joins faster than a real one')]);
  });

  test('does not pass on a calibration whose own trials the model is far from', async () => {
    const { code, output } = await simulate(['steady'], ({ plan }) => {
      plan!.fit = { measuredMs: 300, modelledMs: 40 };
    });
    expect([code, output]).toEqual([3, expect.stringContaining('Calibrate again')]);
  });

  test('refuses a fault that it has no part for, and a size that it has no cost for', async () => {
    expect(await simulate(['nats-outage'])).toMatchObject({
      code: 2,
      output: expect.stringContaining('no part for the fault'),
    });
    const sized = await simulate(['steady', '--set', 'publish.size=8KB'], ({ calibration }) => {
      calibration.target.kilobyteUs = null;
    });
    expect(sized).toMatchObject({ code: 2, output: expect.stringContaining('no cost per byte') });
  });
});

test('a plan is bound by whichever resource runs out first', async () => {
  const capacity = parseCapacity(saved);
  const input = {
    duration: '6s',
    target: { stack: 'match' },
    publish: { rate: '2/s' },
    viewers: [{ name: 'all', count: 3000, over: '1s' }],
    budgets: ['deliveryAge.p99 < 100ms'],
  };
  const loaded = await resolveScenario(input, { baseDir: '.' });
  const plan = async (changes: object, found: object = {}) =>
    (await planCapacity(loaded, { ...capacity, ...found }, { ...capacity.plan!.wishes, ...changes }))!;
  const usual = await plan({});
  expect(usual.bounds[0]?.resource).toBe('cpu');
  expect(usual.fleets[0]?.modelled?.missed).toEqual([]);
  expect((await plan({ gatewayBytesPerSecond: 5e6 })).bounds[0]?.resource).toBe('bandwidth');
  expect((await plan({ gatewayMemoryBytes: 7e7 })).bounds[0]?.resource).toBe('memory');
  const capped = await plan({}, { viewersLimit: { by: 'target', at: 3100, reasons: [] } });
  expect(capped.bounds[0]).toMatchObject({ resource: 'measuredViewers', viewers: 3000 });
});

test('a crowd that is still queueing when the events end neither holds nor is on the modelled line', async () => {
  const capacity = parseCapacity(saved);
  const viewers = [{ name: 'all', count: 3000, over: '1s' }];
  const input = { duration: '6s', joinTimeout: '1m', target: { stack: 'match' }, publish: { rate: '1/s' }, viewers };
  const loaded = await resolveScenario(input, { baseDir: '.' });
  const { curve, bounds } = (await planCapacity(loaded, capacity, capacity.plan!.wishes))!;
  expect(bounds[0]?.note).toContain('has not let the crowd in');
  expect(curve.at(-1)?.viewers).toBeLessThan(1.1 * bounds[0]!.viewers);
});

test('generator machines are enough for groups that join together, and for one rare event', async () => {
  const capacity = { ...parseCapacity(saved), maxViewers: 3000 };
  const exactly = (value: number) => ({ value, low: value, high: value, trials: 1 });
  Object.assign(capacity.calibration.generator, { deliveryUs: exactly(5), joinUs: exactly(100) });
  capacity.calibration.eventsPerSecond = exactly(0.1);
  const machinesFor = async (over: string, secondAt: string) => {
    const viewers = ['0s', secondAt].map((at, index) => ({ name: `g${index}`, count: 1000, at, over }));
    const loaded = await resolveScenario({ duration: '1h', target: { stack: 'match' }, viewers }, { baseDir: '.' });
    return generatorMachinesFor({
      ...loaded,
      capacity,
      deployment: { ...capacity.plan!.wishes, audience: 4e6 },
      joinRate: 1,
    });
  };
  // Each machine gives half of its two cores. An event is 20 s of CPU, and a group's joins are 200 s.
  expect(await machinesFor('5s', '10s')).toBe(2 + 40);
  expect(await machinesFor('5s', '2s')).toBe(2 + 80);
  expect(await machinesFor('10m', '20m')).toBe(20);
});
