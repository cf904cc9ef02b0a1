import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runCli } from '../../runner/end-to-end/cli.fixture.ts';
import { repeatCommand } from './repeat-command.ts';

test('a shell reads back the words that were typed', () => {
  fc.assert(
    fc.property(fc.string(), (value) => {
      const command = repeatCommand('my feed.yaml', { set: [value, 'a=b'], seed: '7', out: 'old' }, (text) => text);
      const words = execFileSync('sh', ['-c', `grandstand() { printf '%s\\0' "$@"; }; ${command}`], {
        encoding: 'utf8',
      });
      expect(words.split('\0')).toEqual(['run', 'my feed.yaml', '--set', value, '--set', 'a=b', '--seed', '7', '']);
    }),
    { numRuns: 30, examples: [["it's $HOME"], ['']] },
  );
});

test('a secret is hidden even if quoting would change it', () => {
  const command = repeatCommand('feed', { set: ["key=o'clock"] }, (text) => text.replace("o'clock", '[redacted]'));
  expect(command).toBe("grandstand run feed --set 'key=[redacted]'");
});

test('a chaos run says how to repeat it, before and after', async () => {
  const scenario = {
    seed: 9,
    duration: '4s',
    target: { stack: 'match', gateways: 2 },
    viewers: [{ name: 'crowd', count: 100 }],
    chaos: { faults: 1, from: '1s', until: '3s', longest: '1s', kinds: ['pause'] },
  };
  const { output } = await runCli(scenario, ['--viewers', '20']);
  const line = 'To repeat this run: grandstand run scenario.json --viewers 20 --seed 9';
  const lines = output.trim().split('\n');
  expect([lines[0], lines.at(-1)], output).toEqual([line, line]);
});
