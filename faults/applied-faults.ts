import { setMaxListeners } from 'node:events';
import { messageOf } from '../contract/errors.ts';
import type { OwnFault } from './own-fault.ts';
import { perform } from './step.ts';

export interface AppliedFaultsListener {
  /** A line that a command printed. It may hold a secret. */
  output(line: string): void;
  /** `failure` is undefined if the undo worked. */
  undone(fault: OwnFault, failure: string | undefined): void;
}

interface Entry {
  readonly fault: OwnFault;
  /** Resolves when the step has ended, whether or not it worked. */
  readonly applied: Promise<unknown>;
  undoing?: Promise<void>;
  isUndoOver?: boolean;
}

const ignore = (): void => undefined;

/** The `run` and `http` faults that have begun. Each is undone once, and only after its step has ended. */
export class AppliedFaults {
  readonly #entries = new Map<number, Entry>();
  readonly #stop = new AbortController();
  readonly #listener: AppliedFaultsListener;

  constructor(listener: AppliedFaultsListener) {
    this.#listener = listener;
    setMaxListeners(0, this.#stop.signal);
  }

  /** The faults whose undo has yet to begin or to end. */
  get inForce(): OwnFault[] {
    return [...this.#entries.values()].flatMap(({ fault, isUndoOver }) => (fault.undo && !isUndoOver ? fault : []));
  }

  apply(fault: OwnFault): Promise<void> {
    const log = (line: string): void => this.#listener.output(`[${fault.name}] ${line}`);
    const applying = perform(fault.step, { ...fault, log }, this.#stop.signal);
    this.#entries.set(fault.index, { fault, applied: applying.catch(ignore) });
    return applying;
  }

  /** Takes over a fault that another process applied before it died. */
  adopt(fault: OwnFault): void {
    this.#entryOf(fault);
  }

  undo(fault: OwnFault): Promise<void> {
    const entry = this.#entryOf(fault);
    entry.undoing ??= this.#undo(entry, undefined);
    return entry.undoing;
  }

  /**
   * Cuts short the steps that are running, and undoes every fault. Faults that overlap may depend on the order of
   * their undos, so they go one at a time and in the scenario's own order. It never rejects.
   */
  async undoAll(): Promise<void> {
    this.#stop.abort();
    const dueAtMs = ({ fault }: Entry): number => fault.undo?.dueAtMs ?? Infinity;
    let previous: Promise<void> | undefined;
    for (const entry of [...this.#entries.values()].reverse().sort((a, b) => dueAtMs(a) - dueAtMs(b))) {
      entry.undoing ??= this.#undo(entry, previous);
      previous = Promise.allSettled([previous, entry.undoing]).then(ignore);
    }
    await previous;
  }

  #entryOf(fault: OwnFault): Entry {
    const entry = this.#entries.get(fault.index) ?? { fault, applied: Promise.resolve() };
    this.#entries.set(fault.index, entry);
    return entry;
  }

  async #undo(entry: Entry, after: Promise<void> | undefined): Promise<void> {
    const { fault } = entry;
    await Promise.all([entry.applied, after]);
    if (fault.undo === undefined) return;
    const log = (line: string): void => this.#listener.output(`[undo ${fault.name}] ${line}`);
    const failure = await perform(fault.undo.step, { ...fault, log }).then(() => undefined, messageOf);
    entry.isUndoOver = true;
    this.#listener.undone(fault, failure);
    if (failure !== undefined) throw new Error(failure);
  }
}
