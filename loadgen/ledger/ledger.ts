import type { Outcome, Recorder } from '../tally/tally.ts';
import { type Range, RangeSets } from './range-sets.ts';
import type { Entry, TopicLog } from './topic-log.ts';

/** A viewer that waited longer than this for an event was held up by something. */
export const LATE_MS = 500;
/** Where nothing confirms a subscription, the server is given this long to act on it. */
const UNCONFIRMED_GRACE_MS = 500;

/**
 * Accounts for every event that each viewer is owed. It only watches: nothing here changes what a viewer does. It is
 * pure, and works on the positions of a `TopicLog`.
 *
 * Invariant: each position up to `through` has been credited exactly once, unless it is in `holes`.
 */
export class Ledger {
  /** Infinity until the viewer first subscribes. */
  readonly owedFromMs: Float64Array;
  readonly owedUntilMs: Float64Array;
  /** When an event last came late, twice, out of order or after a gap. */
  readonly troubledAtMs: Float64Array;
  /** How far this clock may be from the publisher's. An event is owed only if it surely followed the subscription. */
  clockMarginMs = 0;

  readonly #recorder: Recorder;
  readonly #latestOnly: boolean;
  readonly #through: Float64Array;
  readonly #holes = new RangeSets();
  // What has come on the current connection: all from `low` to `high`, less `skipped`.
  readonly #streamLow: Float64Array;
  readonly #streamHigh: Float64Array;
  readonly #streamSkipped = new RangeSets();
  readonly #connectedAtMs: Float64Array;
  /** For a subscription that nothing confirmed, when it was asked for. Otherwise NaN. */
  readonly #askedAtMs: Float64Array;

  constructor(viewers: number, latestOnly: boolean, recorder: Recorder) {
    const filled = (value: number): Float64Array => new Float64Array(viewers).fill(value);
    this.#recorder = recorder;
    this.#latestOnly = latestOnly;
    this.owedFromMs = filled(Infinity);
    this.owedUntilMs = filled(Infinity);
    this.troubledAtMs = filled(-Infinity);
    this.#through = filled(-1);
    this.#streamLow = filled(NaN);
    this.#streamHigh = filled(NaN);
    this.#connectedAtMs = filled(-Infinity);
    this.#askedAtMs = filled(NaN);
  }

  /** The viewer's first subscription. */
  subscribed(viewer: number, atMs: number, isConfirmed: boolean): void {
    const latestMs = atMs + this.clockMarginMs;
    this.owedFromMs[viewer] = isConfirmed ? latestMs : latestMs + UNCONFIRMED_GRACE_MS;
    if (!isConfirmed) this.#askedAtMs[viewer] = latestMs;
  }

  /** The viewer has a new connection, after an earlier one. What it then gets from before `atMs` is a replay. */
  reconnected(viewer: number, atMs: number): void {
    this.#connectedAtMs[viewer] = atMs;
    this.#streamLow[viewer] = NaN;
    this.#streamHigh[viewer] = NaN;
    this.#streamSkipped.clear(viewer);
  }

  /** An event came on the stream. One that is next in order allocates nothing. */
  arrived(viewer: number, log: TopicLog, entry: Entry, dueAtMs: number, atMs: number, lagMs: number): void {
    const { position } = entry;
    if (entry.publishedAtMs < this.owedFromMs[viewer]!) this.#proveSubscription(viewer, entry.publishedAtMs, atMs);
    const owed = this.#isOwed(viewer, entry);
    if (position === this.#streamHigh[viewer]! + 1) this.#streamHigh[viewer] = position;
    else {
      const disorder = this.#noteOutOfTurn(viewer, position);
      if (disorder !== undefined && owed) {
        this.#recorder.count(viewer, disorder, entry.dueAtMs, 1);
        this.troubledAtMs[viewer] = atMs;
      }
    }
    const through = this.#through[viewer]!;
    if (position > through) {
      if (position > through + 1) this.#skipTo(viewer, log, position, atMs, lagMs);
      this.#through[viewer] = position;
    } else if (!this.#holes.take(viewer, position)) return;
    if (!owed) return;
    const outcome = entry.publishedAtMs < this.#connectedAtMs[viewer]! ? 'recovered' : 'delivered';
    this.#credit(viewer, outcome, dueAtMs, entry.tag, atMs, lagMs + entry.lagMs, 1);
  }

  /** An event with no sequence came. Only its age can be known. */
  arrivedUnnumbered(viewer: number, sentAtMs: number, atMs: number, lagMs: number): void {
    if (sentAtMs < this.owedFromMs[viewer]!) this.#proveSubscription(viewer, sentAtMs, atMs);
    this.#through[viewer] = Math.max(this.#through[viewer]!, sentAtMs);
    if (sentAtMs < this.owedFromMs[viewer]! || sentAtMs >= this.owedUntilMs[viewer]!) return;
    this.#credit(viewer, 'delivered', sentAtMs, undefined, atMs, lagMs, 1);
  }

  /** Where events have no sequence: whether the viewer has had one as new as `sentAtMs`, or is not owed one. */
  hasUnnumbered(viewer: number, sentAtMs: number): boolean {
    return sentAtMs < this.owedFromMs[viewer]! || this.#through[viewer]! >= sentAtMs;
  }

  /** The viewer took a snapshot that covers everything up to `position`. */
  covered(viewer: number, log: TopicLog, position: number, atMs: number, lagMs: number): void {
    for (const range of this.#takeThrough(viewer, position))
      this.#creditRange(viewer, log, range, 'recovered', atMs, lagMs);
  }

  /** Whether the viewer has everything that it is owed of what the log holds. */
  isComplete(viewer: number, log: TopicLog): boolean {
    let complete = true;
    const head = log.newestBefore('publishedAtMs', this.owedUntilMs[viewer]!)?.position ?? -1;
    const tail: Range = [Math.max(this.#through[viewer]! + 1, this.#firstOwed(viewer, log)), head];
    for (const [from, to] of [tail, ...this.#holes.of(viewer)]) {
      // The newest event of a range is the likeliest to be owed, and spares a walk over all of it.
      const last = Math.min(to, head);
      for (const start of [last, from]) {
        if (start < from) continue;
        log.forEach(start, last, 0, (entry) => {
          if (this.#isOwed(viewer, entry)) complete = false;
        });
        if (!complete) return false;
      }
    }
    return true;
  }

  /** Whatever the viewer is still owed is lost. Gives the sequences, as ranges. */
  settle(viewer: number, log: TopicLog, atMs: number): Range[] {
    const missed: Range[] = [];
    const head = log.newestBefore('publishedAtMs', this.owedUntilMs[viewer]!)?.position ?? -1;
    for (const range of this.#takeThrough(viewer, head)) {
      log.forEach(Math.max(range[0], this.#firstOwed(viewer, log)), range[1], atMs, (entry, from, weight, doubtMs) => {
        if (!this.#isOwed(viewer, entry)) return;
        this.#credit(viewer, 'lost', entry.dueAtMs, entry.tag, atMs, entry.lagMs + doubtMs, weight);
        const last = missed.at(-1);
        if (last?.[1] === from - 1) last[1] += weight;
        else missed.push([from, from + weight - 1]);
      });
    }
    return missed;
  }

  /** An event shows that an unconfirmed subscription is in force. It is owed too, unless it is history. */
  #proveSubscription(viewer: number, publishedAtMs: number, atMs: number): void {
    const askedAtMs = this.#askedAtMs[viewer]!;
    if (Number.isNaN(askedAtMs)) return;
    // Once only, or an event that was passed over as not owed could become owed after the fact.
    if (publishedAtMs >= askedAtMs) this.#askedAtMs[viewer] = NaN;
    const provenFromMs = publishedAtMs >= askedAtMs ? publishedAtMs : atMs + this.clockMarginMs;
    this.owedFromMs[viewer] = Math.min(this.owedFromMs[viewer]!, provenFromMs);
  }

  #isOwed(viewer: number, entry: Entry): boolean {
    return (
      entry.certain &&
      entry.publishedAtMs >= this.owedFromMs[viewer]! &&
      entry.publishedAtMs < this.owedUntilMs[viewer]!
    );
  }

  #firstOwed(viewer: number, log: TopicLog): number {
    return (log.newestBefore('publishedAtMs', this.owedFromMs[viewer]!)?.position ?? -1) + 1;
  }

  #noteOutOfTurn(viewer: number, position: number): 'duplicated' | 'reordered' | undefined {
    const low = this.#streamLow[viewer]!;
    const high = this.#streamHigh[viewer]!;
    if (!(position <= high)) {
      if (Number.isNaN(high)) this.#streamLow[viewer] = position;
      // Where only the latest counts, skipping is normal, and remembering each skip would grow without end.
      else if (!this.#latestOnly) this.#streamSkipped.add(viewer, high + 1, position - 1);
      this.#streamHigh[viewer] = position;
      return undefined;
    }
    if (this.#latestOnly) return position === high ? 'duplicated' : 'reordered';
    if (position >= low) return this.#streamSkipped.take(viewer, position) ? 'reordered' : 'duplicated';
    this.#streamSkipped.add(viewer, position + 1, low - 1);
    this.#streamLow[viewer] = position;
    return 'reordered';
  }

  #skipTo(viewer: number, log: TopicLog, position: number, atMs: number, lagMs: number): void {
    const through = this.#through[viewer]!;
    const from = Math.max(through + 1, this.#firstOwed(viewer, log));
    if (from >= position) return;
    if (this.#latestOnly) this.#creditRange(viewer, log, [from, position - 1], 'superseded', atMs, lagMs);
    else {
      this.#holes.add(viewer, from, position - 1);
      if (through >= 0) this.troubledAtMs[viewer] = atMs;
    }
  }

  #takeThrough(viewer: number, position: number): readonly Range[] {
    const holes = this.#holes.takeThrough(viewer, position);
    const through = this.#through[viewer]!;
    if (position <= through) return holes;
    this.#through[viewer] = position;
    return [...holes, [through + 1, position]];
  }

  #creditRange(viewer: number, log: TopicLog, range: Range, outcome: Outcome, atMs: number, lagMs: number): void {
    log.forEach(Math.max(range[0], this.#firstOwed(viewer, log)), range[1], atMs, (entry, _from, weight, doubtMs) => {
      if (!this.#isOwed(viewer, entry)) return;
      this.#credit(viewer, outcome, entry.dueAtMs, entry.tag, atMs, lagMs + entry.lagMs + doubtMs, weight);
    });
  }

  #credit(
    viewer: number,
    outcome: Outcome,
    dueAtMs: number,
    tag: string | undefined,
    atMs: number,
    lagMs: number,
    weight: number,
  ): void {
    const ageMs = atMs - dueAtMs;
    if (ageMs > LATE_MS) this.troubledAtMs[viewer] = atMs;
    this.#recorder.delivery(viewer, outcome, tag, dueAtMs, ageMs, lagMs, weight);
  }
}
