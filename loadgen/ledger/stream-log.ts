import { firstIndex } from '../binary-search.ts';
import { type EntryOf, entryOf } from './entry.ts';
import { EntryBlock } from './entry-block.ts';
import { type EventRecord, type StreamName, viewerOfAuthor } from './event-record.ts';
import { Packer } from './packer.ts';

export type Entry = EntryOf<StreamLog>;
export type Block = EntryBlock<StreamLog>;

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
  readonly #old: Block[] = [];
  readonly #recent: Entry[] = [];
  readonly #packer: Packer<StreamLog>;
  readonly #isWhole: boolean;
  #oldCount = 0;
  #lastFound: Entry | undefined;

  /**
   * An author reports every event, so a whole log counts positions from 0. A watched log has gaps, and uses sequences.
   */
  constructor({ topic, author }: StreamName, index: number, isWhole: boolean, packer: Packer<StreamLog>) {
    this.topic = topic;
    this.author = author;
    this.viewer = isWhole ? viewerOfAuthor(author) : NaN;
    this.index = index;
    this.#isWhole = isWhole;
    this.#packer = packer;
  }

  get first(): Entry | undefined {
    return this.#old[0]?.first ?? this.#recent[0];
  }

  get head(): Entry | undefined {
    return this.#recent[this.#recent.length - 1];
  }

  /** The record must be new. Its times are kept between those of its neighbours, so that the log can be searched by time. */
  add(record: EventRecord): Entry {
    const at = this.#countWhile((other) => other.sequence < record.sequence);
    const before = this.#at(at - 1);
    const after = this.#at(at);
    const between = (time: 'publishedAtMs' | 'acceptedAtMs'): number =>
      Math.min(Math.max(record[time], before?.[time] ?? -Infinity), after?.[time] ?? Infinity);
    const position = this.#isWhole ? at : record.sequence;
    const entry = entryOf(this, record, position, between('publishedAtMs'), between('acceptedAtMs'));
    if (after === undefined) this.#recent.push(entry);
    else if (at >= this.#oldCount) this.#recent.splice(at - this.#oldCount, 0, entry);
    else {
      const [block, ...later] = this.#old.slice(this.#blockAt(at));
      block!.insert(at, entry);
      for (const other of later) other.start++;
      this.#oldCount++;
    }
    this.#packer.grew(this, this.#recent.length);
    return entry;
  }

  /** The last result is cached, since nearly every call asks for the same sequence as the one before. */
  find(sequence: number): Entry | undefined {
    if (this.#lastFound?.sequence === sequence) return this.#lastFound;
    const entry = this.newestThrough(sequence);
    if (entry?.sequence !== sequence) return undefined;
    // An old entry is made anew each time that its block is opened.
    if (sequence >= this.#recent[0]!.sequence) this.#lastFound = entry;
    return entry;
  }

  newestThrough(sequence: number): Entry | undefined {
    const head = this.head;
    if (head === undefined || head.sequence <= sequence) return head;
    return this.#at(this.#countWhile((entry) => entry.sequence <= sequence) - 1);
  }

  after({ position }: Entry): Entry | undefined {
    return this.#at(this.#countWhile((entry) => entry.position <= position));
  }

  /** The newest event that is known to exist and whose `time` is before `limitMs`. */
  newestBefore(time: 'dueAtMs' | 'publishedAtMs' | 'acceptedAtMs', limitMs: number): Entry | undefined {
    let index = this.#countWhile((entry) => entry[time] < limitMs) - 1;
    while (index >= 0 && !this.#at(index)!.certain) index--;
    return this.#at(index);
  }

  /**
   * Visits the events at these positions. Those that nobody saw have no times of their own, so they borrow the ones
   * of the event before them, and may be as new as the event after them.
   */
  forEach(from: number, to: number, visit: Visit): void {
    let index = Math.max(0, this.#countWhile((entry) => entry.position <= from) - 1);
    let entry = this.#at(index);
    let block = index < this.#oldCount ? this.#blockAt(index) : this.#old.length;
    while (entry !== undefined && entry.position <= to) {
      const next = this.#at(++index);
      if (entry.position >= from) visit(entry, entry.sequence, 1, 0);
      if (next === undefined) return;
      const firstUnseen = Math.max(from, entry.position + 1);
      const unseen = Math.min(to + 1, next.position) - firstUnseen;
      if (unseen > 0) visit(entry, firstUnseen, unseen, Math.max(0, next.dueAtMs - entry.dueAtMs));
      if (entry === this.#old[block]?.last) this.#packer.walkedPast(this.#old[block++]!);
      entry = next;
    }
  }

  /** The events that are no longer recent. */
  get blocks(): readonly Block[] {
    return this.#old;
  }

  /** The newest events, in order. The head is always among them. */
  get recent(): readonly Entry[] {
    return this.#recent;
  }

  /** Moves so many of the recent events into a block. */
  retire(count: number): Block {
    const block = new EntryBlock(this.#recent.splice(0, count), this.#oldCount, this.#packer);
    this.#old.push(block);
    this.#oldCount += count;
    this.#lastFound = undefined;
    return block;
  }

  #blockAt(index: number): number {
    return firstIndex(this.#old.length, (at) => this.#old[at]!.start > index) - 1;
  }

  #at(index: number): Entry | undefined {
    if (index < 0) return undefined;
    return index >= this.#oldCount ? this.#recent[index - this.#oldCount] : this.#old[this.#blockAt(index)]!.at(index);
  }

  #countWhile(holds: (entry: Entry) => boolean): number {
    const recent = this.#recent;
    const old = this.#old;
    if (recent.length === 0 || holds(recent[recent.length - 1]!)) return this.#oldCount + recent.length;
    if (old.length === 0 || holds(old[old.length - 1]!.last))
      return this.#oldCount + firstIndex(recent.length, (index) => !holds(recent[index]!));
    const block = old[firstIndex(old.length, (index) => !holds(old[index]!.last))]!;
    if (!holds(block.first)) return block.start;
    const entries = block.open();
    return block.start + firstIndex(entries.length, (index) => !holds(entries[index]!));
  }
}

const NONE: readonly StreamLog[] = [];

/** All the streams that a worker knows of, by topic and author. */
export class StreamLogs {
  readonly all: StreamLog[] = [];
  readonly packer = new Packer<StreamLog>();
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
    const stream = new StreamLog({ topic, author }, this.all.length, this.#areWhole, this.packer);
    this.all.push(stream);
    if (streams === undefined) this.#byTopic.set(topic, { list: [stream], byAuthor: undefined });
    else {
      streams.list.push(stream);
      streams.byAuthor = (streams.byAuthor ?? new Map()).set(author, stream);
    }
    return stream;
  }
}
