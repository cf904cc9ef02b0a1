import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isRunning } from '../runner/processes/processes.fixture.ts';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { leftoversOf } from './soak-leftovers.ts';

const SERVER = `require('net').createServer().listen(0, '127.0.0.1', function () {
  console.log(process.pid + ' ' + this.address().port);
  setTimeout(process.exit, 30000);
})`;
const COMMAND = `require('fs').mkdirSync('grandstand-1');
  require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(SERVER)}], { detached: true, stdio: 'inherit' })`;

test('the soak finds a process, a port and a folder that a run left', async () => {
  const supervisor = new Supervisor();
  onTestFinished(() => supervisor.close());
  const cwd = supervisor.scratchDir();
  const child = supervisor.spawn(process.execPath, ['-e', COMMAND], { cwd, stdio: ['ignore', 'pipe', 'ignore'] });
  const [pid, port] = String(await once(child.stdout, 'data')).match(/\d+/g);
  const leftovers = leftoversOf(child.pid, once(child, 'exit'), cwd);
  setImmediate(() => child.kill());
  expect(await leftovers).toEqual({ seen: 2, left: [`process ${pid}`, `port ${port}`, 'folder grandstand-1'] });
  await vi.waitUntil(() => !isRunning(Number(pid)), 10_000);
});
