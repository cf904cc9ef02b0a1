import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { loadScenario } from '../../cli/scenarios.ts';
import { MAIN, runCli, scratchDir } from '../end-to-end/cli.fixture.ts';
import { scaleViewers } from '../scenario-file/scale.ts';
import { misfitOf, needsOf } from './fit.ts';
import { largestFit } from './largest-fit.ts';

const { scenario: demo, kind } = await loadScenario('wicket-burst');
const laptop = { arch: 'arm64', cpu: 'any', cores: 8, memoryBytes: 16e9, openFiles: 61_440 };
const on = (platform: string, sourcePorts: number = 16_384) => {
  return (scenario) => needsOf({ scenario, kind }, { ...laptop, platform }, undefined, sourcePorts);
};

test('a Mac has one range of source ports in all, where Linux has one for each gateway', () => {
  expect(misfitOf(on('linux')(demo))).toBeUndefined();
  expect(misfitOf(on('darwin')(demo))).toMatch(/Source ports in all: it needs 33,048 and can have 16,384;.*sysctl/);
  expect(misfitOf(on('darwin', 32_768 + 1000)(demo))).toBeUndefined();
});

test("each of a Mac's source addresses has a range of its own", () => {
  const from = (...sourceAddresses) => ({ ...demo, generator: { ...demo.generator, sourceAddresses } });
  expect(misfitOf(on('darwin')(from('127.0.0.2', '127.0.0.3')))).toContain('for each source address: it needs 18,048');
  expect(misfitOf(on('darwin')(from('127.0.0.2', '127.0.0.3', '127.0.0.4')))).toBeUndefined();
});

test('the demo shrinks to the largest round audience that fits, and only where it must', () => {
  expect(largestFit(demo, on('linux'))).toBeUndefined();
  expect(largestFit(demo, on('darwin', 10))).toBeUndefined();
  const smaller = largestFit(demo, on('darwin'));
  expect(smaller?.viewers).toBe(13_000);
  expect(smaller?.notice).toMatch(
    /^30,000 viewers do not fit this machine, so this run has 13,000\.\n {2}Source ports/,
  );
  expect(misfitOf(on('darwin')(scaleViewers(demo, 14_000)))).toBeDefined();
});

test('--fit runs only as many viewers as the open files have room for, and says so', async () => {
  const scenario = {
    duration: '2s',
    target: { stack: 'match', gateways: 1 },
    publish: { rate: '5/s' },
    viewers: [{ name: 'all', count: 5000 }],
    generator: { workers: 1, maxLag: '30s' },
  };
  const dir = scratchDir();
  writeFileSync(join(dir, 'large.json'), JSON.stringify(scenario));
  const command = [process.execPath, MAIN, 'run', 'large.json', '--fit', '--out', 'out'];
  const { stdout } = await promisify(execFile)('sh', ['-c', 'ulimit -n 256 && exec "$@"', 'sh', ...command], {
    cwd: dir,
  });
  expect(stdout).toMatch(/^5,000 viewers do not fit this machine, so this run has 92\.\n {2}Sockets for each worker/);
  expect(stdout).toContain('92 planned, 92 joined');
});

test('--fit is refused with agents, whose machines it does not know', async () => {
  const { code, output } = await runCli('wicket-burst', ['--fit', '--agents', '2']);
  expect([code, output]).toEqual([2, expect.stringContaining('--fit sizes a run for this machine')]);
});
