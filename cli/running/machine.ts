import { execFileSync } from 'node:child_process';
import os from 'node:os';
import type { Result } from '../../contract/result.ts';

/** Node raises its own soft limit to the hard one, and children inherit that. */
function openFileLimit(): number {
  const limit = Number(execFileSync('/bin/sh', ['-c', 'ulimit -n'], { encoding: 'utf8' })) || 2 ** 20;
  if (process.platform !== 'darwin') return limit;
  return Math.min(
    limit,
    Number(execFileSync('/usr/sbin/sysctl', ['-n', 'kern.maxfilesperproc'], { encoding: 'utf8' })),
  );
}

export function describeMachine(): Result['machine'] {
  return {
    platform: process.platform,
    arch: process.arch,
    cpu: os.cpus()[0]?.model ?? 'unknown',
    cores: os.availableParallelism(),
    memoryBytes: Math.min(os.totalmem(), process.constrainedMemory() || Infinity),
    openFiles: openFileLimit(),
  };
}
