import { randomUUID } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { describeMachine, sourcePorts } from '../machine/machine.ts';
import { VERSION } from '../package-root.ts';
import type { Offer } from './messages.ts';

/** On Linux each network namespace, and so each container, has a loopback interface of its own. */
export function hostIdentity(): string {
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/net')}`;
  } catch {
    return hostname();
  }
}

export function offerOfThisMachine(name: string, allowsCode: boolean): Offer {
  const { platform, cores, memoryBytes, openFiles } = describeMachine();
  return {
    id: randomUUID(),
    name,
    version: VERSION,
    host: hostIdentity(),
    platform,
    cores,
    memoryBytes,
    openFiles,
    sourcePorts: sourcePorts(),
    allowsCode,
  };
}
