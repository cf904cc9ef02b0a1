import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { FromWorker } from '../../loadgen/worker/messages.ts';
import type { WorkerLine } from '../controller/worker-pool.ts';
import { builtFile } from '../package-root.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import { type Instrument, uninstrumented } from '../profiling/instrument.ts';

const ENTRY_POINT = builtFile('runner/workers/worker-process.js');
/** Little that a worker allocates lives long, so a small young generation costs no time and keeps it small. */
const SMALL_YOUNG_GENERATION = '--max-semi-space-size=2';
/** V8 takes a worker between two events for idle, and would pause it to shrink a heap that has nothing to give back. */
const NO_IDLE_COLLECTION = '--no-memory-reducer';
const NODE_OPTIONS = [SMALL_YOUNG_GENERATION, NO_IDLE_COLLECTION];
/** A process that a worker detached from itself may hold the worker's output open for good. */
const LAST_OUTPUT_MS = 1000;
const LONGEST_QUOTE = 500;
/** How Node and V8 begin the line that says why a process is ending. */
const FATAL_LINE = /^(\w*Error\b|FATAL ERROR)/;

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
  let isReady = false;
  let lastOutput = '';
  function hear(line: string): void {
    onOutput(line);
    // Part of a line could be part of a secret, which would no longer be known for one.
    if (isReady || line.trim() === '' || line.length > LONGEST_QUOTE) return;
    if (FATAL_LINE.test(line) || !FATAL_LINE.test(lastOutput)) lastOutput = line;
  }
  // A process that could not be started has no streams, and no way to send.
  for (const input of [child.stdout, child.stderr]) if (input) createInterface({ input }).on('line', hear);
  child.on('message', (message: FromWorker) => {
    isReady ||= message.type === 'ready';
  });
  // It may die long before anyone asks, such as while the target starts.
  const lost = endOf(child).then((how) =>
    isReady || lastOutput === '' ? how : `${how} after printing: ${lastOutput}`,
  );
  return {
    pid: () => (child.connected ? child.pid : undefined),
    // A send to a worker that has just died fails, and its exit is what gets reported.
    send: (message) => void (child.connected && child.send(message, () => undefined)),
    onMessage: (listener) => child.on('message', (message) => listener(message as FromWorker)),
    onLost: (listener) => void lost.then(listener),
  };
}

/** Says how it ended, once its last message and its last output have been read. */
function endOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.once('exit', (code, signal) => {
      const end = (): void => {
        for (const output of [child.stdout, child.stderr]) output?.destroy();
        resolve(signal === null ? `it exited with code ${code}` : `it got ${signal}`);
      };
      child.once('close', end);
      const endOnceRead = (): void => void setTimeout(end, LAST_OUTPUT_MS).unref();
      if (child.connected) child.once('disconnect', endOnceRead);
      else endOnceRead();
    });
  });
}
