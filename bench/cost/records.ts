import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { cpus, machine, release, totalmem } from 'node:os';
import type { Cell, ClientName } from './cells.ts';
import type { Figures } from './measure.ts';

export type Outcome =
  | { readonly kind: 'measured'; readonly figures: Figures; readonly seconds: number }
  | { readonly kind: 'failed' | 'n/a' | 'not run'; readonly reason: string };

/** One round of one client on one cell. Each names what it ran on, since a file may be built up over time. */
export interface Trial {
  readonly cell: Cell;
  readonly client: ClientName;
  /** The version of Node that the clients were given. */
  readonly node: string;
  readonly hardware: string;
  readonly versions: readonly string[];
  readonly outcome: Outcome;
}

export function describeHardware(): string {
  // Node does not know the names of Arm processors.
  const model = /^Model name:\s*(.+)/m.exec(
    execFileSync('lscpu', { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } }),
  )?.[1];
  return `${cpus().length} cores of ${model} (${machine()}), ${Math.round(totalmem() / 2 ** 30)} GiB, Linux ${release()}`;
}

export function readTrials(file: string): Trial[] {
  return JSON.parse(readFileSync(file, 'utf8'));
}

export function earlierTrials(file: string | undefined): Trial[] {
  return file !== undefined && existsSync(file) ? readTrials(file) : [];
}

/** By a rename, so that an interrupt cannot cost the earlier rounds. */
export function writeTrials(file: string, trials: readonly Trial[]): void {
  writeFileSync(`${file}.new`, `${JSON.stringify(trials, null, 1)}\n`);
  renameSync(`${file}.new`, file);
}
