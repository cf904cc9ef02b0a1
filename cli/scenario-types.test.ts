import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const FLAGS =
  '--ignoreConfig --noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --types node';

test('defineScenario takes the keys that protocols, publishers and faults bring, and no others', () => {
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const args = [...FLAGS.split(' '), 'cli/scenario-types.fixture.ts'];
  const { stdout, status } = spawnSync('node_modules/.bin/tsc', args, { cwd, encoding: 'utf8' });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});
