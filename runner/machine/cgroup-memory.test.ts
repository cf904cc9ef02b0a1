import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchDir } from '../end-to-end/cli.fixture.ts';
import { cgroupRooms } from './cgroup-memory.ts';

const group = (path: string, max: number | 'max', current: number, stat = 'inactive_file 0\nactive_file 0') => ({
  [`sys/fs/cgroup${path}/memory.max`]: max,
  [`sys/fs/cgroup${path}/memory.current`]: current,
  [`sys/fs/cgroup${path}/memory.stat`]: stat,
});

it.each([
  ['sockets as used', '0::/', group('', 1000, 990, 'anon 400\nsock 590\ninactive_file 0\nactive_file 0'), [10]],
  ['a full page cache as free', '0::/', group('', 1000, 1000, 'file 900\ninactive_file 200\nactive_file 700'), [900]],
  ['tmpfs as used', '0::/', group('', 1000, 1000, 'file 900\nshmem 880\ninactive_file 20\nactive_file 0'), [20]],
  ['a limit further up', '0::/pod/own', { ...group('/pod', 1000, 700), ...group('/pod/own', 'max', 100) }, [300]],
  ["a group that is mounted as the container's root", '0::/docker/abc', group('', 1000, 400), [600]],
  ['nothing without a limit', '0::/', group('', 'max', 400), []],
  ['nothing from a group whose cache is unknown', '0::/', group('', 1000, 1000, ''), []],
  ['nothing under cgroup v1', '4:memory:/own', {}, []],
])('counts %s', (_, membership, files, left) => {
  const root = scratchDir();
  for (const [path, text] of Object.entries({ 'proc/self/cgroup': membership, ...files })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${text}\n`);
  }
  expect(cgroupRooms(root)).toEqual(left.map((leftBytes) => ({ limitBytes: 1000, leftBytes })));
});
