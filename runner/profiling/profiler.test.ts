import { expect, test } from 'vitest';
import { runCli } from '../end-to-end/cli.fixture.ts';

test.each([
  [['--profile', 'bubbles'], '--profile: must be one of doctor, flame, heap'],
  [['--profile', 'heap', '--profile-component', 'nats'], 'must be one of gateway, engine, worker'],
  [['--profile-component', 'engine'], '--profile-component needs --profile'],
])('refuses %j', async (args, message) => {
  expect(await runCli('steady', args)).toMatchObject({ code: 2, output: expect.stringContaining(message) });
});

test('without clinic, says how to get it before anything starts', async () => {
  expect(await runCli('steady', ['--profile', 'flame'], { PATH: '', NODE_PATH: '' })).toMatchObject({
    code: 4,
    output: '--profile needs clinic, which is not installed. Get it with: npm install --global clinic@13\n',
  });
});
