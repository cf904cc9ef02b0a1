import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Cleaner } from './cleaner.ts';
import { isRunning } from './processes.fixture.ts';
import { Supervisor } from './supervisor.ts';

const CONTROLLER = `
  import { once } from 'node:events';
  import { Supervisor } from ${JSON.stringify(new URL('../../dist/runner/processes/supervisor.js', import.meta.url).href)};
  const supervisor = new Supervisor();
  const start = (script) => supervisor.spawn('sh', ['-c', script], { stdio: ['ignore', 'pipe', 'ignore'] });
  const frozen = start('exec sleep 600');
  const brief = start('true');
  const briefExit = once(brief, 'exit');
  const parent = start('sleep 600 & echo $!; wait');
  const [grandchild] = await once(parent.stdout, 'data');
  await briefExit;
  frozen.kill('SIGSTOP');
  const folders = [supervisor.scratchDir(), supervisor.scratchDir()];
  process.on('SIGINT', () => console.log('interrupted'));
  console.log(JSON.stringify({ pids: [frozen.pid, parent.pid, Number(grandchild)], folders }));
`;

async function startController() {
  const outer = new Supervisor();
  onTestFinished(() => outer.close());
  const controller = outer.spawn(process.execPath, ['--input-type=module', '-e', CONTROLLER], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = await once(controller.stdout!, 'data');
  return { controller, ...JSON.parse(line) };
}

test.each([
  ['the controller', 1],
  ["the controller's process group", -1],
])('kill -9 of %s leaves no process and no folder', async (_, sign) => {
  const { controller, pids, folders } = await startController();
  writeFileSync(join(folders[0], 'data'), 'x');
  expect(pids.filter(isRunning)).toEqual(pids);
  process.kill(sign * controller.pid, 'SIGKILL');
  await expect.poll(() => [...pids.filter(isRunning), ...folders.filter(existsSync)], { timeout: 20_000 }).toEqual([]);
});

test("a terminal's interrupt reaches the controller alone", async () => {
  const { controller, pids } = await startController();
  process.kill(-controller.pid, 'SIGINT');
  await once(controller.stdout, 'data');
  expect(pids.filter(isRunning)).toEqual(pids);
});

test('close ends a paused child, removes the folders, and starts nothing more', async () => {
  const supervisor = new Supervisor();
  const folder = supervisor.scratchDir();
  const child = supervisor.spawn('sleep', ['600'], { stdio: 'ignore' });
  child.kill('SIGSTOP');
  await supervisor.close();
  expect(child.signalCode).toBe('SIGKILL');
  expect(existsSync(folder)).toBe(false);
  expect(() => supervisor.spawn('true', [], {})).toThrow('closed');
});

test('a command that does not exist is an error on the child, and close still ends', async () => {
  const supervisor = new Supervisor();
  const [error] = await once(supervisor.spawn('no-such-program', [], { stdio: 'ignore' }), 'error');
  expect(error.code).toBe('ENOENT');
  await supervisor.close();
});

test('the cleaner spares a process whose number it was told to forget', async () => {
  const [first, spared, last] = [1, 2, 3].map(() => spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }));
  onTestFinished(() => void spared.kill('SIGKILL'));
  const exits = Promise.all([once(first, 'exit'), once(last, 'exit')]);
  const cleaner = new Cleaner();
  for (const child of [first, spared, last]) cleaner.watchGroup(child.pid);
  cleaner.forgetGroup(spared.pid);
  await cleaner.close();
  await exits;
  expect(isRunning(spared.pid)).toBe(true);
});
