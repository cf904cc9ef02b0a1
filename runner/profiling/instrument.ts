import type { ChildProcess } from 'node:child_process';

/** What a Node process is started with, beyond its own options and environment. */
export interface Instruments {
  readonly execArgv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** Starts the process of this name through `start`, with whatever it is to be profiled by. */
export type Instrument = (name: string, start: (instruments: Instruments) => ChildProcess) => ChildProcess;

export const uninstrumented: Instrument = (_name, start) => start({ execArgv: [], env: {} });
