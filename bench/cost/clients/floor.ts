import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type Client, STAY_SECONDS } from './client.ts';
import { findProgram, versionFrom } from './programs.ts';
import { scriptPath } from './script-job.ts';

/** Not a peer: what the kernel charges for connecting and reading, with nothing done about the bytes. */
export const floor: Client = {
  find: () =>
    findProgram('cc') ? { version: `cc ${versionFrom('cc', '--version')}` } : { missing: 'apt-get install gcc' },

  cannot: (cell) =>
    cell.storm || cell.snapshots || cell.tls ? 'it only connects once and reads plain bytes' : undefined,

  prepare({ cell, server, dir, viewers, leadMs, joinOverMs }) {
    const program = join(dir, 'floor');
    execFileSync('cc', ['-O2', '-Wall', '-o', program, scriptPath('floor.c')]);
    return { argv: [program, viewers, cell.topics, leadMs, joinOverMs, STAY_SECONDS, ...server.ports].map(String) };
  },
};
