import { RangeSets } from './range-sets.ts';
import type { StreamLog } from './stream-log.ts';

/** Tells whether watched streams take their numbers from one counter: theirs interleave, and no two have the same. */
export class SharedCounter {
  readonly #logs: readonly StreamLog[];
  /** The numbers that no stream has had. It is undefined once two streams have had the same number. */
  #unseen: RangeSets | undefined = new RangeSets();
  #interleave = false;
  #highest: { stream: StreamLog; sequence: number } | undefined;

  constructor(logs: readonly StreamLog[]) {
    this.#logs = logs;
    this.#unseen!.add(0, 0, Infinity);
  }

  get isShared(): boolean {
    return this.#interleave && this.#unseen !== undefined;
  }

  /** Whether a number reached no viewer while all the streams were being watched. */
  get hasUnseen(): boolean {
    const from = this.#logs.reduce((latest, log) => Math.max(latest, log.first?.sequence ?? 0), 0);
    const to = this.#logs.reduce((earliest, log) => Math.min(earliest, log.head?.sequence ?? Infinity), Infinity);
    return this.#unseen?.of(0).some((range) => range[0] < to && range[1] > from) ?? false;
  }

  /** Records a sequence. It must be called before the event is added to the stream. */
  add(stream: StreamLog, sequence: number): void {
    if (this.#unseen === undefined) return;
    if (!this.#unseen.take(0, sequence)) {
      this.#unseen = undefined;
      return;
    }
    const highest = this.#highest;
    if (highest !== undefined && sequence < highest.sequence) {
      // Another worker's sightings come late, so the other stream may have had numbers on both sides of this one.
      const between = highest.stream.newestThrough(sequence)?.sequence ?? -Infinity;
      if (between > (stream.head?.sequence ?? Infinity)) this.#interleave = true;
      return;
    }
    // This stream had a number below the other's, and now has one above it.
    if (highest !== undefined && highest.stream !== stream && stream.head !== undefined) this.#interleave = true;
    this.#highest = { stream, sequence };
  }
}
