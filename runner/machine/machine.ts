import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import os from 'node:os';
import type { Result } from '../../contract/result.ts';

/** One of macOS's kernel settings. */
function sysctlNumber(name: string): number {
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

const PORT_RANGE_FILE = '/proc/sys/net/ipv4/ip_local_port_range';
/** The range that IANA suggests. */
const DEFAULT_SOURCE_PORTS = 16_384;

/** How many ports this machine picks from for an outgoing connection. */
export function sourcePorts(): number {
  // A Mac's range may be given from the top down.
  if (process.platform === 'darwin')
    return Math.abs(sysctlNumber('net.inet.ip.portrange.last') - sysctlNumber('net.inet.ip.portrange.first')) + 1;
  if (!existsSync(PORT_RANGE_FILE)) return DEFAULT_SOURCE_PORTS;
  const [low = 0, high = 0] = readFileSync(PORT_RANGE_FILE, 'utf8').split(/\s+/).map(Number);
  return high - low + 1;
}
