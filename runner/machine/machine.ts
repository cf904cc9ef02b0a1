import { execFileSync } from 'node:child_process';
import os from 'node:os';
import type { Result } from '../../contract/result.ts';

/** One of macOS's kernel settings. */
export function sysctlNumber(name: string): number {
  return Number(execFileSync('/usr/sbin/sysctl', ['-n', name], { encoding: 'utf8' }));
}

/** Node raises its own soft limit to the hard one, and children inherit that. */
function openFileLimit(): number {
  const limit = Number(execFileSync('/bin/sh', ['-c', 'ulimit -n'], { encoding: 'utf8' })) || 2 ** 20;
  return process.platform === 'darwin' ? Math.min(limit, sysctlNumber('kern.maxfilesperproc')) : limit;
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
