import { closeSync, openSync, readSync } from 'node:fs';
import type { Client } from './client.ts';
import { findProgram, versionFrom } from './programs.ts';
import { scriptEnvironment, scriptPath } from './script-job.ts';

const ELF_MACHINE_OFFSET = 18;

const program = findProgram('k6');

function elfMachineOf(path: string): number {
  const machine = Buffer.alloc(2);
  const fd = openSync(path, 'r');
  readSync(fd, machine, 0, machine.length, ELF_MACHINE_OFFSET);
  closeSync(fd);
  return machine.readUInt16LE();
}

export const k6: Client = {
  /** Under emulation its figures would be the emulator's. */
  find: () =>
    program && elfMachineOf(program) === elfMachineOf(process.execPath)
      ? { version: versionFrom(program, 'version') }
      : { missing: 'go install go.k6.io/k6@latest' },

  prepare: (job) => ({
    // An empty address turns off its REST API, whose one port several processes could not share.
    argv: [program ?? '', 'run', '--quiet', '--address', '', scriptPath('k6.js')],
    env: { ...scriptEnvironment(job), K6_NO_USAGE_REPORT: 'true', ...(job.caFile && { SSL_CERT_FILE: job.caFile }) },
  }),
};
