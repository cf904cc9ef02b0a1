import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { descendantsOf } from '../processes/processes.fixture.ts';
import { type ProcessStatus, procTable, psTable } from './process-table.ts';
import { processUsage } from './process-tree.ts';

const onLinux = test.runIf(process.platform === 'linux');

/** Holds 60 MB and has a child that does too. For each line, it has a few children burn CPU and end. */
const TREE = `
  const { spawn, spawnSync } = require('node:child_process');
  process.title = 'a) (b 1';
  globalThis.held = Buffer.alloc(6e7, 1);
  const child = spawn(process.execPath, ['-e', 'globalThis.held = Buffer.alloc(6e7, 1); console.log(); process.stdin.resume()']);
  child.stdout.once('data', () => console.log('up'));
  process.stdin.on('data', () => {
    for (let job = 0; job < 3; job++) spawnSync(process.execPath, ['-e', 'while (process.cpuUsage().user < 150_000);']);
    console.log('done');
  });`;

async function startTree() {
  const root = spawn(process.execPath, ['-e', TREE]);
  onTestFinished(() => void root.stdin.end(() => root.kill()));
  const lines = on(createInterface(root.stdout), 'line');
  await lines.next();
  return { root, lines, pids: [root.pid!, ...descendantsOf(root.pid!).map(({ pid }) => pid)] };
}

function inProc(pids: number[]) {
  const sum = (name, read) =>
    pids.reduce((total, pid) => total + read(readFileSync(`/proc/${pid}/${name}`, 'utf8')), 0);
  const ticksOf = (text) => text.split(' ').slice(-39, -35).map(Number);
  return {
    cpuMs: sum('stat', (text) => 10 * ticksOf(text).reduce((a, b) => a + b)),
    memoryBytes: sum('smaps_rollup', (text) => 1024 * Number(/^Rss:\s*(\d+)/m.exec(text)![1])),
  };
}

onLinux('CPU and memory agree with /proc within 5%, with children that come and go', async () => {
  const { root, lines, pids } = await startTree();
  const [often, seldom] = [procTable(), procTable()].map((table) => processUsage(() => root.pid, table));
  await Promise.all([often!(), seldom!()]);
  const before = inProc(pids);
  root.stdin.write('\n');
  const done = lines.next().then(() => true);
  let oftenMs = 0;
  while (!(await Promise.race([done, sleep(20)]))) oftenMs += (await often!())!.cpuMs!;
  oftenMs += (await often!())!.cpuMs!;
  const usage = (await seldom!())!;
  const after = inProc(pids);
  const spentMs = after.cpuMs - before.cpuMs;
  expect(spentMs).toBeGreaterThan(400);
  expect(after.memoryBytes).toBeGreaterThan(1.2e8);
  const byPs = (await processUsage(() => root.pid, psTable())())!;
  const ratios = [oftenMs, usage.cpuMs!].map((ms) => ms / spentMs);
  ratios.push(...[usage, byPs].map(({ memoryBytes }) => memoryBytes / after.memoryBytes));
  for (const ratio of ratios) expect(ratio).toBeCloseTo(1, 1);
});

test('a process that has ended cannot be read', async () => {
  const child = spawn(process.execPath, ['-e', '']);
  await once(child, 'exit');
  await expect(processUsage(() => child.pid, psTable())()).rejects.toThrow('no process has the id');
});

/** Each moment lists its processes as `[pid, parent, cpuMs, endedChildrenCpuMs]`, with the root first. */
async function usagesOver(moments: number[][][]) {
  let now: ProcessStatus[] = [];
  const table = { list: async () => now, status: (id) => now.find(({ pid }) => pid === id) };
  const read = processUsage(() => now[0]?.pid, table);
  const usages = [];
  for (const moment of moments) {
    now = moment.map(([pid, parent, cpuMs, endedChildrenCpuMs = 0]) => {
      const ids = { pid: -pid!, parent: -parent!, startedAt: '' };
      return { ...ids, cpuMs, endedChildrenCpuMs, memoryBytes: 1, isZombie: false } as ProcessStatus;
    });
    usages.push(await read());
  }
  return usages.slice(1);
}

const root = (cpuMs = 0, endedMs = 0) => [2, 1, cpuMs, endedMs];
const child = (cpuMs) => [3, 2, cpuMs];
const grandchild = (cpuMs, parent = 3) => [4, parent, cpuMs];

test.each([
  ['a child and its own child that end together', [root(), child(100), grandchild(50)], [root(10, 170)], 30],
  ['a child that nobody waits for', [root(), child(100)], [root(10)], 10],
  ['a child that outlives its parent', [root(), child(9), grandchild(50)], [root(0, 9), grandchild(90, 1)], 40],
  ['a new child', [root(500)], [root(500), child(70)], 70],
  ['a stranger', [root()], [root(10), grandchild(900, 1)], 10],
  ['a new root', [root(500)], [[7, 1, 80]], 80],
])('each tick counts once with %s', async (_, before, after, cpuMs) => {
  expect(await usagesOver([before, after])).toMatchObject([{ cpuMs }]);
});

test('a new root or the end of a lasting child is a restart, and the end of a passing job is not', async () => {
  const both = [root(), child(0)];
  const moments = [both, [root()], both, both, both, both, both, [root()], [], [[7, 1, 0]]];
  const restarts = (await usagesOver(moments)).map((usage) => usage?.hasRestarted);
  expect(restarts).toEqual([false, false, false, false, false, false, true, undefined, true]);
});
