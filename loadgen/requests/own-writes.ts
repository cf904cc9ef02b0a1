import { isAck, isErrorText } from '../reading/error-reply.ts';
import type { Unpack } from '../reading/unpack.ts';
import type { Tally } from '../tally/tally.ts';
import { PHASE, type ViewerTable } from '../worker/viewer-table.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import type { Account } from './caller.ts';

export interface AwaitedWrite {
  readonly account: Account;
  readonly timeoutMs: number;
  /** How the write is recognised: by a test of the viewer's state, or by a text in a message. */
  readonly sign: string | ((state: unknown) => boolean);
  /** Set if the write itself reads like an error, so that an error which quotes it cannot be told from it. */
  readonly readsAsError?: boolean;
}

/** A write that was never seen has a time too: how long it was looked for. */
export function countOwnWrite(tally: Tally, account: Account, atMs: number, lagMs: number, isFound: boolean): void {
  const cell = tally.at(account.dueAtMs, account.cohort);
  cell.sample(`ownWrite:${account.name}`, atMs - account.dueAtMs, account.lagMs + lagMs, 1);
  if (!isFound) cell.count(`request:${account.name}:missed`, 1);
}

/** Watches viewers' streams for their own writes. */
export class OwnWrites {
  readonly #unpack: Unpack | undefined;
  readonly #tally: Tally;
  readonly #clock: WorkerClock;
  readonly #table: ViewerTable;
  readonly #byViewer = new Map<number, Set<AwaitedWrite>>();

  constructor({ tally, clock, table }: { tally: Tally; clock: WorkerClock; table: ViewerTable }, unpack?: Unpack) {
    this.#unpack = unpack;
    this.#tally = tally;
    this.#clock = clock;
    this.#table = table;
  }

  get isIdle(): boolean {
    return this.#byViewer.size === 0;
  }

  isAwaitedBy(viewer: number): boolean {
    return this.#byViewer.has(viewer);
  }

  /** Gives what to call if the write turns out to have failed, and so is not to be looked for. */
  expect(viewer: number, write: AwaitedWrite): () => void {
    this.#byViewer.set(viewer, (this.#byViewer.get(viewer) ?? new Set()).add(write));
    return () => this.#forget(viewer, write);
  }

  message(viewer: number, bytes: Buffer, start: number, end: number): void {
    if (!this.#byViewer.has(viewer)) return;
    for (const message of this.#unpack?.(bytes, start, end).messages ?? [bytes.subarray(start, end)])
      if (!isAck(message, 0, message.length))
        this.#look(
          viewer,
          ({ sign, readsAsError }) =>
            typeof sign === 'string' && message.includes(sign) && (readsAsError || !isErrorText(message.toString())),
        );
  }

  shown(viewer: number, state: unknown): void {
    this.#look(viewer, ({ sign }) => typeof sign === 'function' && sign(state));
  }

  sweep(nowMs: number): void {
    for (const [viewer, writes] of this.#byViewer) {
      for (const write of writes) {
        const { account, timeoutMs } = write;
        const isOverdue = nowMs > account.dueAtMs + account.lagMs + timeoutMs;
        if (isOverdue) countOwnWrite(this.#tally, account, nowMs, 0, false);
        // A viewer does not leave while it waits, so one that is gone was taken out by the generator's own failure.
        if (isOverdue || this.#table.phase[viewer] === PHASE.gone) this.#forget(viewer, write);
      }
    }
  }

  #look(viewer: number, matches: (write: AwaitedWrite) => boolean): void {
    for (const write of this.#byViewer.get(viewer) ?? []) {
      if (!matches(write)) continue;
      countOwnWrite(this.#tally, write.account, this.#clock.now(), this.#clock.lagMs, true);
      this.#forget(viewer, write);
    }
  }

  #forget(viewer: number, write: AwaitedWrite): void {
    const writes = this.#byViewer.get(viewer);
    if (writes?.delete(write) && writes.size === 0) this.#byViewer.delete(viewer);
  }
}
