import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { WorkerLine } from '../../loadgen/run/worker-pool.ts';
import type { FromWorker } from '../../loadgen/worker/messages.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { type Instrument, uninstrumented } from '../profiling/instrument.ts';

const ENTRY_POINT = fileURLToPath(new URL('dist/cli/running/worker-process.js', PACKAGE_ROOT));
/** Little that a worker allocates lives long, so a small young generation costs no time and keeps it small. */
const SMALL_NURSERY = '--max-semi-space-size=2';
/** V8 takes a worker between two events for idle, and would pause it to shrink a heap that has nothing to give back. */
const NO_IDLE_COLLECTION = '--no-memory-reducer';
const NODE_OPTIONS = [SMALL_NURSERY, NO_IDLE_COLLECTION];

export interface LocalWorker extends WorkerLine {
  pid(): number | undefined;
}

/** Starts a worker process. `onOutput` gets each line that it prints. */
export function startLocalWorker(
  supervisor: Supervisor,
  name: string,
  onOutput: (line: string) => void,
  instrument: Instrument = uninstrumented,
): LocalWorker {
  const child = instrument(name, ({ execArgv, env }) =>
    supervisor.fork(ENTRY_POINT, {
      execArgv: [...NODE_OPTIONS, ...execArgv],
      env: { ...process.env, ...env },
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    }),
  );
  for (const input of [child.stdout, child.stderr]) {
    if (input === null) continue;
    createInterface({ input }).on('line', onOutput);
  }
  return {
    pid: () => (child.connected ? child.pid : undefined),
    // A send to a worker that has just died fails, and its exit is what gets reported.
    send: (message) => void child.send(message, () => undefined),
    onMessage: (listener) => child.on('message', (message) => listener(message as FromWorker)),
    onLost(listener) {
      child.on('error', (error) => listener(error.message));
      child.on('close', (code, signal) =>
        listener(signal === null ? `it exited with code ${code}` : `it got ${signal}`),
      );
    },
  };
}
