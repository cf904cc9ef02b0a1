import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir } from '../end-to-end/cli.fixture.ts';
import { lockFolder } from './folder-lock.ts';

test('of those who come at once, one has the folder, until it lets go', async () => {
  const folder = scratchDir();
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => lockFolder(folder)));
  const holders = outcomes.filter((outcome) => outcome.status === 'fulfilled');
  expect([holders.length, readdirSync(folder).length]).toEqual([1, 1]);
  holders[0].value();
  expect(readdirSync(folder)).toEqual([]);
});

test("another machine's lock holds for as long as it is touched", async () => {
  const folder = scratchDir();
  const file = join(folder, '.grandstand-lock-00000000-4194305-00');
  writeFileSync(file, '');
  await expect(lockFolder(folder)).rejects.toThrow(file);
  const aMinuteAgo = new Date(Date.now() - 60_000);
  utimesSync(file, aMinuteAgo, aMinuteAgo);
  (await lockFolder(folder))();
  expect(readdirSync(folder)).toEqual([]);
});
