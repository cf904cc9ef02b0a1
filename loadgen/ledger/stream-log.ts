import { firstIndex } from '../binary-search.ts';
import { type EventRecord, type StreamName, viewerOfAuthor } from './event-record.ts';
import type { WrittenBody } from './written-body.ts';

export interface Entry extends EventRecord {
  readonly stream: StreamLog;
  /** Its place in its stream. Consecutive events have consecutive positions, even where their sequences skip. */
  readonly position: number;
  readonly body: WrittenBody | undefined;
  certain: boolean;
  /** Whether a viewer of this worker has had it. */
  isSeen: boolean;
}

/**
 * `entry` stands for `weight` events from `sequence` on. If those are not the entry itself, no viewer saw them, and
 * their ages may be up to `doubtMs` less than its age.
 */
export type Visit = (entry: Entry, sequence: number, weight: number, doubtMs: number) => void;

/** What a worker knows of one stream's events, in order. */
export class StreamLog implements StreamName {
  readonly topic: number;
  readonly author: string;
  /** The number of the viewer that is its author, or NaN. */
  readonly viewer: number;
  /** Counts from 0 across a worker's streams. */
  readonly index: number;
  readonly #entries: Entry[] = [];
  readonly #isWhole: boolean;
  #lastFound: Entry | undefined;

  /**
   * An author reports every event, so a whole log counts positions from 0. A watched log has gaps, and uses sequences.
   */
  constructor({ topic, author }: StreamName, index: number, isWhole: boolean) {
    this.topic = topic;
    this.author = author;
    this.viewer = isWhole ? viewerOfAuthor(author) : NaN;
    this.index = index;
    this.#isWhole = isWhole;
  }

  get first(): Entry | undefined {
    return this.#entries[0];
  }

  get head(): Entry | undefined {
    return this.#entries[this.#entries.length - 1];
  }

  /** The record must be new. Its times are kept between those of its neighbours, so that the log can be searched by time. */
  add(record: EventRecord): Entry {
    const entries = this.#entries;
    const at = this.#countWhile((other) => other.sequence < record.sequence);
    const between = (time: 'publishedAtMs' | 'acceptedAtMs'): number =>
      Math.min(Math.max(record[time], entries[at - 1]?.[time] ?? -Infinity), entries[at]?.[time] ?? Infinity);
    const entry: Entry = {
      stream: this,
      topic: this.topic,
      author: this.author,
      sequence: record.sequence,
      position: this.#isWhole ? at : record.sequence,
      dueAtMs: record.dueAtMs,
      publishedAtMs: between('publishedAtMs'),
      acceptedAtMs: between('acceptedAtMs'),
      lagMs: record.lagMs,
      tag: record.tag,
      body: record.body,
      shiftMs: record.shiftMs,
      certain: record.certain,
      isSeen: false,
    };
    if (at === entries.length) entries.push(entry);
    else entries.splice(at, 0, entry);
    return entry;
  }

  /** The last result is cached, since nearly every call asks for the same sequence as the one before. */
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

  after({ position }: Entry): Entry | undefined {
    return this.#entries[this.#countWhile((entry) => entry.position <= position)];
  }

  /** The newest event that is known to exist and whose `time` is before `limitMs`. */
  newestBefore(time: 'dueAtMs' | 'publishedAtMs' | 'acceptedAtMs', limitMs: number): Entry | undefined {
    let index = this.#countWhile((entry) => entry[time] < limitMs) - 1;
    while (index >= 0 && !this.#entries[index]!.certain) index--;
    return this.#entries[index];
  }

  /**
   * Visits the events at these positions. Those that nobody saw have no times of their own, so they borrow the ones
   * of the event before them, and may be as new as the event after them.
   */
  forEach(from: number, to: number, visit: Visit): void {
    const entries = this.#entries;
    const first = Math.max(0, this.#countWhile((entry) => entry.position <= from) - 1);
    for (let index = first; index < entries.length && entries[index]!.position <= to; index++) {
      const entry = entries[index]!;
      const next = entries[index + 1];
      if (entry.position >= from) visit(entry, entry.sequence, 1, 0);
      if (next === undefined) return;
      const firstUnseen = Math.max(from, entry.position + 1);
      const unseen = Math.min(to + 1, next.position) - firstUnseen;
      if (unseen > 0) visit(entry, firstUnseen, unseen, Math.max(0, next.dueAtMs - entry.dueAtMs));
    }
  }

  #countWhile(holds: (entry: Entry) => boolean): number {
    const entries = this.#entries;
    if (entries.length === 0 || holds(entries[entries.length - 1]!)) return entries.length;
    return firstIndex(entries.length, (index) => !holds(entries[index]!));
  }
}

const NONE: readonly StreamLog[] = [];

/** All the streams that a worker knows of, by topic and author. */
export class StreamLogs {
  readonly all: StreamLog[] = [];
  readonly #byTopic = new Map<number, { list: StreamLog[]; byAuthor: Map<string, StreamLog> | undefined }>();
  readonly #areWhole: boolean;

  constructor(areWhole: boolean) {
    this.#areWhole = areWhole;
  }

  of(topic: number): readonly StreamLog[] {
    return this.#byTopic.get(topic)?.list ?? NONE;
  }

  /** Makes the stream if it is new. */
  named(topic: number, author: string): StreamLog {
    const streams = this.#byTopic.get(topic);
    const first = streams?.list[0];
    const known = first?.author === author ? first : streams?.byAuthor?.get(author);
    if (known !== undefined) return known;
    const stream = new StreamLog({ topic, author }, this.all.length, this.#areWhole);
    this.all.push(stream);
    if (streams === undefined) this.#byTopic.set(topic, { list: [stream], byAuthor: undefined });
    else {
      streams.list.push(stream);
      streams.byAuthor = (streams.byAuthor ?? new Map()).set(author, stream);
    }
    return stream;
  }
}
