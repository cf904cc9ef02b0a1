import type { Picture } from '../../contract/viewer.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';

/** A viewer's connection. */
export const PHASE = { notDue: 0, away: 1, connecting: 2, open: 3, subscribed: 4, gone: 5 } as const;

/** `abandoned` is a join that the generator itself could not make. It never counts against the target. */
export const JOIN = { pending: 0, joined: 1, failed: 2, abandoned: 3 } as const;

/** A subscription on the current connection. One is `wanted` until it has been asked for. */
export const STAGE = { wanted: 0, asked: 1, confirmed: 2 } as const;

/** What a worker knows of each viewer and subscription, in typed arrays, so that a crowd costs the collector nothing. */
export class ViewerTable {
  readonly phase: Uint8Array;
  readonly join: Uint8Array;
  /** Changes whenever the connection ends, which cancels all that was waiting on it. */
  readonly epoch: Uint32Array;
  /** Failures since it was last live. */
  readonly failures: Uint8Array;
  /** Whether all its subscriptions are live, apart from one that it is switching to. */
  readonly isLive: Uint8Array;
  /** Whether the server has taken up on this connection where the last one ended. */
  readonly isResumed: Uint8Array;
  /** When the current attempt to connect began. */
  readonly attemptAtMs: Float64Array;
  /** NaN unless it has been live and is now catching up. */
  readonly resyncAtMs: Float64Array;
  /** When it last lost its connection, failed to get something, or found a gap. */
  readonly failedAtMs: Float64Array;
  /** How much of its current join or resync has been spent waiting for this process. */
  readonly waitedMs: Float64Array;
  /** The URL that it was on when its current or last join or resync began. */
  readonly fellBehindAt: Uint16Array;
  readonly goneAtMs: Float64Array;

  // By subscription.
  readonly stage: Uint8Array;
  /** Whether its picture is current. */
  readonly isShown: Uint8Array;
  /** Undefined until some subscription shows an event or a snapshot, which none does where viewers keep no picture. */
  #shown: { readonly sequences: Float64Array; readonly pictures: Picture[] } | undefined;

  readonly #first: Uint32Array;
  readonly #initial: Picture;

  constructor({ size, firstSubscription }: Pick<ViewerPlan, 'size' | 'firstSubscription'>, initial: Picture) {
    const subscriptions = firstSubscription[size]!;
    this.#first = firstSubscription;
    this.#initial = initial;
    this.phase = new Uint8Array(size);
    this.join = new Uint8Array(size);
    this.epoch = new Uint32Array(size);
    this.failures = new Uint8Array(size);
    this.isLive = new Uint8Array(size);
    this.isResumed = new Uint8Array(size);
    this.attemptAtMs = new Float64Array(size);
    this.resyncAtMs = new Float64Array(size).fill(NaN);
    this.failedAtMs = new Float64Array(size).fill(-Infinity);
    this.waitedMs = new Float64Array(size);
    this.fellBehindAt = new Uint16Array(size);
    this.goneAtMs = new Float64Array(size).fill(Infinity);
    this.stage = new Uint8Array(subscriptions);
    this.isShown = new Uint8Array(subscriptions);
  }

  sequence(subscription: number): number {
    return this.#shown?.sequences[subscription] ?? NaN;
  }

  picture(subscription: number): Picture {
    return this.#shown?.pictures[subscription] ?? this.#initial;
  }

  show(subscription: number, sequence: number, picture: Picture): void {
    if (this.#shown === undefined && Number.isNaN(sequence) && picture === this.#initial) return;
    const { length } = this.stage;
    this.#shown ??= { sequences: new Float64Array(length).fill(NaN), pictures: new Array(length).fill(this.#initial) };
    this.#shown.sequences[subscription] = sequence;
    if (this.#shown.pictures[subscription] !== picture) this.#shown.pictures[subscription] = picture;
  }

  /** The viewer's first subscription at this stage, or -1. */
  firstAt(viewer: number, stage: number): number {
    for (let at = this.#first[viewer]!; at < this.#first[viewer + 1]!; at++) if (this.stage[at] === stage) return at;
    return -1;
  }

  /** Whether it has joined, or is live on a connection that is too new to count: see `UnconfirmedJoins`. */
  isIn(viewer: number): boolean {
    return this.join[viewer] === JOIN.joined || (this.join[viewer] === JOIN.pending && this.isLive[viewer] === 1);
  }

  areAllShown(viewer: number): boolean {
    for (let at = this.#first[viewer + 1]! - 1; at >= this.#first[viewer]!; at--)
      if (this.isShown[at] === 0) return false;
    return true;
  }

  /** Makes the place of a viewer that has left ready for another. */
  clearViewer(viewer: number): void {
    this.phase[viewer] = PHASE.notDue;
    this.join[viewer] = JOIN.pending;
    this.failures[viewer] = 0;
    this.isLive[viewer] = 0;
    this.resyncAtMs[viewer] = NaN;
    this.failedAtMs[viewer] = -Infinity;
    this.goneAtMs[viewer] = Infinity;
    for (let at = this.#first[viewer]!; at < this.#first[viewer + 1]!; at++) this.clearSubscription(at);
  }

  clearSubscription(subscription: number): void {
    this.stage[subscription] = STAGE.wanted;
    this.isShown[subscription] = 0;
    this.show(subscription, NaN, this.#initial);
  }
}
