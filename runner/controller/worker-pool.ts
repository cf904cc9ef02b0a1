import type { Channel, FromWorker, ToWorker } from '../../loadgen/worker/messages.ts';

export interface WorkerLine extends Channel<ToWorker, FromWorker> {
  /** Called once, if the worker goes away, with a few words on how. It may have gone before this call. */
  onLost(listener: (how: string) => void): void;
}

type Reply = Extract<FromWorker, { type: 'ready' | 'loadFinished' | 'drained' | 'flushed' | 'settled' }>;

export interface PoolListener {
  message(worker: number, message: FromWorker): void;
  lost(worker: number, how: string): void;
}

/** The run's workers, local or remote. It waits only for those that are still there. */
export class WorkerPool {
  readonly #alive = new Map<number, WorkerLine>();
  readonly #listener: PoolListener;
  #waiting: { reply: Reply['type']; workers: Set<number>; done(): void } | undefined;

  constructor(lines: readonly WorkerLine[], listener: PoolListener) {
    this.#listener = listener;
    for (const [worker, line] of lines.entries()) {
      this.#alive.set(worker, line);
      line.onLost((how) => this.#lose(worker, how));
      line.onMessage((message) => {
        if (!this.#alive.has(worker)) return;
        listener.message(worker, message);
        if (message.type === 'broken') this.#lose(worker, message.reason);
        // A worker exits once it has settled, and that must not count as losing it.
        if (message.type === 'settled') this.#alive.delete(worker);
        if (message.type === this.#waiting?.reply) this.#heardFrom(worker);
      });
    }
  }

  /** The workers that have neither been lost nor settled. */
  get working(): number[] {
    return [...this.#alive.keys()];
  }

  broadcast(message: ToWorker): void {
    for (const line of this.#alive.values()) line.send(message);
  }

  /** Sends each worker a message, and waits for its reply. One that takes over `withinMs` is given up for lost. */
  ask(messageFor: (worker: number) => ToWorker, reply: Reply['type'], withinMs: number): Promise<void> {
    this.#waiting?.done();
    const workers = new Set(this.#alive.keys());
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        for (const worker of workers) this.#lose(worker, 'it stopped answering');
      }, withinMs);
      const done = (): void => {
        clearTimeout(timer);
        this.#waiting = undefined;
        resolve();
      };
      this.#waiting = { reply, workers, done };
      for (const [worker, line] of this.#alive) line.send(messageFor(worker));
      if (workers.size === 0) done();
    });
  }

  #lose(worker: number, how: string): void {
    if (!this.#alive.delete(worker)) return;
    this.#listener.lost(worker, how);
    this.#heardFrom(worker);
  }

  #heardFrom(worker: number): void {
    const waiting = this.#waiting;
    if (waiting?.workers.delete(worker) && waiting.workers.size === 0) waiting.done();
  }
}
