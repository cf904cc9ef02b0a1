import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { type EntryOf, entryOf } from './entry.ts';
import type { EventRecord, StreamName } from './event-record.ts';

/** The numbers of an entry. Each is packed as a column, in which it differs little from one entry to the next. */
const COLUMNS = 8;
const NUMBER_BYTES = 8;
const CERTAIN = 1;
const SEEN = 2;

/** What a block asks of whoever packs it. */
export interface BlockKeeper<Stream extends StreamName> {
  readonly nowMs: number;
  readonly kept: ReadonlySet<EntryOf<Stream>>;
  opened(block: EntryBlock<Stream>, entries: number): void;
}

/** All that can change in an entry. */
const flagsOf = ({ certain, isSeen }: EntryOf<unknown>): number => (certain ? CERTAIN : 0) | (isSeen ? SEEN : 0);

/** Each number becomes the difference of its bits from those of the one before, and like bytes are put side by side. */
function pack(entries: readonly EntryOf<unknown>[]): string {
  const count = entries.length;
  const numbers = new Float64Array(count * COLUMNS);
  for (const [at, entry] of entries.entries()) {
    numbers[at] = entry.sequence;
    numbers[count + at] = entry.position;
    numbers[2 * count + at] = entry.dueAtMs;
    numbers[3 * count + at] = entry.publishedAtMs;
    numbers[4 * count + at] = entry.acceptedAtMs;
    numbers[5 * count + at] = entry.lagMs;
    numbers[6 * count + at] = entry.shiftMs ?? NaN;
    numbers[7 * count + at] = flagsOf(entry);
  }
  const words = new Int32Array(numbers.buffer);
  for (let at = words.length - 1; at >= 2; at--) words[at]! -= words[at - 2]!;
  const texts = Buffer.from(JSON.stringify([entries.map(({ tag }) => tag), entries.map(({ body }) => body)]));
  const planes = transposed(new Uint8Array(numbers.buffer), NUMBER_BYTES);
  // A string of bytes takes less room than a buffer, which has an allocation of its own.
  return deflateRawSync(Buffer.concat([planes, texts]), { level: constants.Z_BEST_SPEED }).toString('latin1');
}

function unpack<Stream extends StreamName>(packed: string, count: number, stream: Stream): EntryOf<Stream>[] {
  const bytes = inflateRawSync(Buffer.from(packed, 'latin1'));
  const textsAt = count * COLUMNS * NUMBER_BYTES;
  const numbers = new Float64Array(transposed(bytes.subarray(0, textsAt), count * COLUMNS).buffer);
  const words = new Int32Array(numbers.buffer);
  for (let at = 2; at < words.length; at++) words[at]! += words[at - 2]!;
  const [tags, bodies]: [EventRecord['tag'][], EventRecord['body'][]] = JSON.parse(bytes.toString('utf8', textsAt));
  return Array.from({ length: count }, (_, at) => {
    const column = (index: number): number => numbers[index * count + at]!;
    const record = {
      sequence: column(0),
      dueAtMs: column(2),
      lagMs: column(5),
      tag: tags[at] ?? undefined,
      body: bodies[at] ?? undefined,
      shiftMs: Number.isNaN(column(6)) ? undefined : column(6),
      certain: (column(7) & CERTAIN) !== 0,
    };
    const entry = entryOf(stream, record, column(1), column(3), column(4));
    entry.isSeen = (column(7) & SEEN) !== 0;
    return entry;
  });
}

/** Turns rows of `width` bytes into columns. */
function transposed(bytes: Uint8Array, width: number): Uint8Array {
  const turned = new Uint8Array(bytes.length);
  let to = 0;
  for (let column = 0; column < width; column++)
    for (let from = column; from < bytes.length; from += width) turned[to++] = bytes[from]!;
  return turned;
}

/**
 * Consecutive old entries of one stream. Nothing about them is forgotten, since a server may send any event again at
 * any time, but they are compressed while nothing asks for them.
 */
export class EntryBlock<Stream extends StreamName> {
  /** The index of its first entry in the stream. */
  start: number;
  /** The entries at its ends are always at hand, so that a search opens one block at most. */
  first: EntryOf<Stream>;
  readonly last: EntryOf<Stream>;
  /** `StampIndex` keeps here the earliest stamp from this block on, and the latest up to this block. */
  earliestStampMs = Infinity;
  latestStampMs = -Infinity;
  usedAtMs = -Infinity;
  readonly #packer: BlockKeeper<Stream>;
  #entries: EntryOf<Stream>[] | string;
  #count: number;
  /** While it is open: what it was opened from, which serves again unless an entry has changed or been added. */
  #opened: { readonly packed: string; readonly flags: readonly number[] } | undefined;

  constructor(entries: EntryOf<Stream>[], start: number, packer: BlockKeeper<Stream>) {
    this.start = start;
    this.first = entries[0]!;
    this.last = entries.at(-1)!;
    this.#packer = packer;
    this.#entries = entries;
    this.#count = entries.length;
  }

  /** `index` counts from the start of the stream. */
  at(index: number): EntryOf<Stream> {
    const at = index - this.start;
    return at === 0 ? this.first : at === this.#count - 1 ? this.last : this.open()[at]!;
  }

  /** The entry goes before the one at `index`. */
  insert(index: number, entry: EntryOf<Stream>): void {
    const entries = this.open();
    entries.splice(index - this.start, 0, entry);
    this.first = entries[0]!;
    this.#count++;
    this.#opened = undefined;
  }

  open(): EntryOf<Stream>[] {
    this.usedAtMs = this.#packer.nowMs;
    if (typeof this.#entries !== 'string') return this.#entries;
    const { stream } = this.first;
    const entries = unpack(this.#entries, this.#count, stream);
    this.#opened = { packed: this.#entries, flags: entries.map(flagsOf) };
    for (const kept of [this.first, this.last, ...this.#packer.kept]) {
      const at = kept.stream === stream ? entries.findIndex(({ sequence }) => sequence === kept.sequence) : -1;
      if (at >= 0) entries[at] = kept;
    }
    this.#entries = entries;
    this.#packer.opened(this, this.#count);
    return entries;
  }

  /** Gives how many entries it packed. */
  close(): number {
    const entries = this.#entries;
    const opened = this.#opened;
    if (typeof entries === 'string') return 0;
    const isUnchanged = opened?.flags.every((flags, at) => flags === flagsOf(entries[at]!));
    this.#entries = isUnchanged ? opened!.packed : pack(entries);
    this.#opened = undefined;
    return this.#count;
  }
}
