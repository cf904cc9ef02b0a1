import { firstIndex } from '../binary-search.ts';

/** One event of the run, from the publisher or, where there is none, from the first viewer that saw it. */
export interface EventRecord {
  readonly topic: number;
  readonly sequence: number;
  /** Where its age starts. */
  readonly dueAtMs: number;
  /** A viewer that was subscribed by then is owed it. */
  readonly publishedAtMs: number;
  /** A join that is due after this must show it. */
  readonly acceptedAtMs: number;
  /** How much of its age the generator caused before it left. */
  readonly lagMs: number;
  readonly tag?: string | undefined;
  /** False for a publish whose fate is unknown, until some viewer sees it. */
  readonly certain: boolean;
}

export interface Entry extends EventRecord {
  /** Dense, even where sequences are not. */
  readonly position: number;
  certain: boolean;
}

/** `entry` stands for `weight` events from `sequence` on. Their ages may be up to `doubtMs` less than it suggests. */
export type Visit = (entry: Entry, sequence: number, weight: number, doubtMs: number) => void;

/** What a worker knows of one topic's events, in order. */
export class TopicLog {
  readonly #entries: Entry[] = [];
  readonly #published: boolean;
  #lastFound: Entry | undefined;

  /** A publisher's log is whole, so its positions count from 0. A watched log has gaps, and uses the sequences. */
  constructor(published: boolean) {
    this.#published = published;
  }

  get head(): Entry | undefined {
    return this.#entries[this.#entries.length - 1];
  }

  /** Adds a record, or only makes it certain if it is there already. */
  add(record: EventRecord): Entry {
    const known = this.find(record.sequence);
    if (known !== undefined) {
      known.certain ||= record.certain;
      return known;
    }
    const entries = this.#entries;
    const entry: Entry = {
      topic: record.topic,
      sequence: record.sequence,
      dueAtMs: record.dueAtMs,
      publishedAtMs: record.publishedAtMs,
      acceptedAtMs: record.acceptedAtMs,
      lagMs: record.lagMs,
      tag: record.tag,
      certain: record.certain,
      position: this.#published ? entries.length : record.sequence,
    };
    entries.splice(
      this.#countWhile((other) => other.position < entry.position),
      0,
      entry,
    );
    return entry;
  }

  /** Called for each delivery. Nearly all of them ask for what the last one did. */
  find(sequence: number): Entry | undefined {
    if (this.#lastFound?.sequence === sequence) return this.#lastFound;
    const entry = this.newestThrough(sequence);
    if (entry?.sequence !== sequence) return undefined;
    this.#lastFound = entry;
    return entry;
  }

  newestThrough(sequence: number): Entry | undefined {
    const head = this.head;
    if (head === undefined || head.sequence <= sequence) return head;
    return this.#entries[this.#countWhile((entry) => entry.sequence <= sequence) - 1];
  }

  /** The newest event that is known to exist and whose `time` is before `limitMs`. */
  newestBefore(time: 'dueAtMs' | 'publishedAtMs' | 'acceptedAtMs', limitMs: number): Entry | undefined {
    let index = this.#countWhile((entry) => entry[time] < limitMs) - 1;
    while (index >= 0 && !this.#entries[index]!.certain) index--;
    return this.#entries[index];
  }

  /**
   * Visits the events at these positions. Those that nobody saw have no times of their own, so they borrow the ones
   * of the event before them, and may be as new as the event after them, or as `nowMs`.
   */
  forEach(from: number, to: number, nowMs: number, visit: Visit): void {
    const entries = this.#entries;
    const first = Math.max(0, this.#countWhile((entry) => entry.position <= from) - 1);
    for (let index = first; index < entries.length && entries[index]!.position <= to; index++) {
      const entry = entries[index]!;
      const next = entries[index + 1];
      if (entry.position >= from) visit(entry, entry.sequence, 1, 0);
      const firstUnseen = Math.max(from, entry.position + 1);
      const unseen = Math.min(to + 1, next?.position ?? Infinity) - firstUnseen;
      if (unseen > 0) visit(entry, firstUnseen, unseen, (next?.dueAtMs ?? nowMs) - entry.dueAtMs);
    }
  }

  #countWhile(holds: (entry: Entry) => boolean): number {
    const entries = this.#entries;
    if (entries.length === 0 || holds(entries[entries.length - 1]!)) return entries.length;
    return firstIndex(entries.length, (index) => !holds(entries[index]!));
  }
}
