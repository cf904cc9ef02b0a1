import { type ChildProcess, fork } from 'node:child_process';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { OwnFault, OwnFaultHost } from '../../faults/own-fault.ts';
import { builtFile } from '../package-root.ts';

const ENTRY_POINT = builtFile('runner/processes/fault-executor-process.js');

interface FaultOrder {
  readonly fault: OwnFault;
  /** The executor adds what it prints to this file, since the terminal may be gone. */
  readonly logFile: string;
}

export type ToFaultExecutor =
  | (FaultOrder & { readonly type: 'apply' | 'undo'; readonly id: number })
  | (FaultOrder & { readonly type: 'adopt' })
  | { readonly type: 'undoAll' };

export type FromFaultExecutor =
  | { readonly type: 'ready' }
  | { readonly type: 'output'; readonly line: string }
  | { readonly type: 'done'; readonly id: number; readonly failure: string | undefined };

interface Running {
  readonly child: ChildProcess;
  readonly ready: Promise<void>;
  /** Says how it ended. */
  readonly ended: Promise<string>;
}

const working: Set<FaultExecutor> = new Set();

/** Call this before a crash, so that no fault is still in force once this process has exited. It never rejects. */
export async function undoEveryFault(): Promise<void> {
  await Promise.all([...working].map((executor) => executor.close()));
}

/**
 * A process outside this one's group, which applies and undoes the `run` and `http` faults. It undoes those in force
 * when this process is gone, however that came about. Since it alone runs their steps, an undo that has begun is
 * neither cut short nor repeated, and none needs a file descriptor of this process.
 */
export class FaultExecutor {
  readonly #replies: Map<number, (failure: string | undefined) => void> = new Map();
  readonly #inForce: Map<OwnFault, FaultOrder> = new Map();
  #log: ((line: string) => void) | undefined;
  #running: Running | undefined;
  #lastId = 0;
  #isClosed = false;

  /** Starts it ahead of the first fault, which would otherwise be late. */
  async start(): Promise<void> {
    await this.#connect().catch((error: unknown) => {
      throw new StartError(`No fault can be applied, because ${messageOf(error)}.`);
    });
  }

  /** Applies and undoes faults. `log` gets each line that their commands print. */
  stepsLoggedTo(logFile: string, log: (line: string) => void): Pick<OwnFaultHost, 'apply' | 'undo'> {
    this.#log = log;
    const undoAll = (): void => this.#undoAll();
    return {
      apply: (fault, stopped) => {
        stopped.addEventListener('abort', undoAll);
        return this.#perform('apply', { fault, logFile });
      },
      undo: (fault) => this.#perform('undo', { fault, logFile }),
    };
  }

  /** Resolves once it has undone what was still in force, and has exited. */
  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#running?.child.connected) this.#running.child.disconnect();
    await this.#running?.ended;
  }

  async #perform(type: 'apply' | 'undo', order: FaultOrder): Promise<void> {
    const { child, ended } = await this.#connect();
    const id = ++this.#lastId;
    if (type === 'apply') this.#inForce.set(order.fault, order);
    else this.#inForce.delete(order.fault);
    const failure = await new Promise<string | undefined>((resolve) => {
      this.#replies.set(id, resolve);
      void ended.then((how) => resolve(`the process that ran it ${how}`));
      send(child, { ...order, type, id });
    });
    this.#replies.delete(id);
    if (failure !== undefined) throw new Error(failure);
  }

  /** Waits for the connection as `#perform` does, so that it cannot overtake an earlier request. */
  #undoAll(): void {
    this.#connect().then(
      ({ child }) => send(child, { type: 'undoAll' }),
      () => undefined,
    );
  }

  async #connect(): Promise<Running> {
    if (this.#isClosed) throw new Error('the run is over');
    this.#running ??= this.#fork();
    const running = this.#running;
    await running.ready;
    return running;
  }

  #fork(): Running {
    const child = fork(ENTRY_POINT, { execArgv: [], detached: true, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
    working.add(this);
    let wasReady = false;
    const ended = new Promise<string>((resolve) => {
      child.on('error', (error) => child.pid === undefined && resolve(`could not be started (${error.message})`));
      child.once('exit', (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
    }).finally(() => {
      this.#running = undefined;
      working.delete(this);
      // If someone has killed it, another takes over. Should that fail, the next request tries again and says why.
      if (wasReady && this.#inForce.size > 0) this.#connect().catch(() => undefined);
    });
    const ready = new Promise<void>((resolve, reject) => {
      void ended.then((how) => reject(new Error(`the process that runs the faults ${how}`)));
      child.once('message', () => {
        wasReady = true;
        for (const order of this.#inForce.values()) send(child, { ...order, type: 'adopt' });
        resolve();
      });
    });
    child.on('message', (message: FromFaultExecutor) => {
      if (message.type === 'output') this.#log?.(message.line);
      if (message.type === 'done') this.#replies.get(message.id)?.(message.failure);
    });
    return { child, ready, ended };
  }
}

/** A send to a process that has just died fails, and its exit is what gets reported. */
function send(child: ChildProcess, message: ToFaultExecutor): void {
  child.send(message, () => undefined);
}
