import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runCli } from '../end-to-end/cli.fixture.ts';
import { findClinic } from './clinic.ts';

function hasClinic(): boolean {
  try {
    return Boolean(findClinic());
  } catch {
    return false;
  }
}

const scenario = {
  name: 'profiled',
  duration: '4s',
  target: { stack: 'match', gateways: 1 },
  publish: { rate: '20/s' },
  viewers: [{ name: 'crowd', count: 200, over: '1s' }],
};

// clinic is an optional install, in CI too.
describe.runIf(hasClinic())('--profile', () => {
  test.each([
    ['doctor', 'gateway', 'gateway-1', 'Clinic Doctor'],
    ['flame', 'engine', 'engine', 'engine-process.js'],
    ['heap', 'worker', 'worker-1', 'loadgen/'],
  ])('%s draws the first %s', { timeout: 300_000 }, async (tool, kind, component, trace) => {
    const { result, outDir, output } = await runCli(scenario, ['--profile', tool, '--profile-component', kind]);
    const file = `profile-${tool}-${component}.html`;
    expect(result.run.profile, output).toEqual({ tool, component, file });
    expect(readFileSync(join(outDir, file), 'utf8').includes(trace)).toBe(true);
  });
});
