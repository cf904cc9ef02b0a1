import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { savedSearch } from '../../capacity/fixtures/short-search.fixture.ts';
import { parseCapacity } from '../../capacity/report/read-capacity.ts';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';

/** Plans from a file of format 1 that is alone in its folder. */
async function planAgain(args: string[], change = (_scenario) => {}) {
  const cwd = scratchDir();
  const saved = savedSearch('capacity-v1');
  change(saved.scenario);
  writeFileSync(join(cwd, 'capacity.json'), JSON.stringify(saved));
  const ended = await startCli(['capacity', '--calibration', 'capacity.json', '--out', '.', ...args], { cwd }).finished;
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  return { ...ended, saved, read, capacity: () => parseCapacity(read('capacity.json')) };
}

describe.concurrent('capacity --calibration', () => {
  test('needs only the file, and keeps all that was measured', async () => {
    const { code, output, saved, capacity, read } = await planAgain(['--audience', '1M', '--currency', 'USD']);
    expect(code, output).toBe(0);
    expect({ ...capacity(), plan: null }).toEqual({ ...saved, plan: null });
    expect(capacity().plan?.bounds).toMatchObject(saved.plan!.bounds);
    expect(output).toMatch(/With headroom +36 \(26 to 49\) .* 4,040 USD \(3,960 to 4,120\)/);
    for (const text of [output, read('capacity.html')])
      expect(text).toContain('The cost is in USD, with all 1,000,000 viewers watching for 100 hours a month.');
  });

  test('does without the scenario and the file of events that the search was given', async () => {
    const { code, output, capacity } = await planAgain(['steady', '--audience', '1M'], (scenario) => {
      Object.assign(scenario, { name: 'steady', publish: { at: 0, rate: 2, cues: [], match: 'gone.json' } });
    });
    expect(code, output).toBe(0);
    expect(output).toMatch(/The plan is for the scenario as it was measured.*no fleet is played again/s);
    expect(capacity().plan?.fleets[0]).toMatchObject({ gateways: 36, modelled: null });
  });

  test.each([
    ['another scenario', ['steady'], {}, 'measured with another name'],
    ['a flag that changes the scenario', ['--viewers', '1M'], {}, 'flags such as --audience'],
    ['a damaged scenario', [], { viewers: [] }, 'is damaged: viewers'],
  ])('refuses %s', async (_, args, damage, message) => {
    const { code, output } = await planAgain(args, (scenario) => Object.assign(scenario, damage));
    expect([code, output]).toEqual([2, expect.stringContaining(message)]);
  });
});
