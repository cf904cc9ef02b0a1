import type { MessagePattern } from './message-pattern.ts';

const MOST_REMEMBERED = 512;
/** A cache that serves many topics remembers as much as this many would. */
const MOST_TOPICS_SHARING = 2;
/** Each viewer of a fast feed reads many messages at a time, so recent ones are remembered until all have read them. */
const RECENT = { withinMs: 5000, most: 65_536 };
const MOST_BYTES = 16e6;
/**
 * Comparing stops while payloads keep differing. One pair in this many is still compared, to notice if that changes.
 */
const RETRY_EVERY = 64;
const NO_VIEWER = -1;
const LONGEST_PATTERN_WAIT = 64;
/** Messages differ in a sequence or a timestamp, which is near one of their ends. */
const HASHED_BYTES_AT_EACH_END = 128;

export interface Decoding<Value> {
  decode(bytes: Buffer, start: number, end: number, id: string | undefined): Value;
  /** Whatever fits the pattern must decode to the same value. */
  patternOf?(bytes: Buffer, value: Value): MessagePattern | undefined;
}

interface Remembered<Value> {
  readonly bytes: Buffer;
  readonly id: string | undefined;
  readonly value: Value;
  readonly hash: number;
  readonly decodedAtMs: number;
  reads: number;
  /** The message that was remembered after it. */
  newer: Remembered<Value> | undefined;
  /** The message that came after it, which is what a viewer with a backlog reads next. */
  next: Remembered<Value> | undefined;
  /** Set once another viewer's message has fitted it. Until then bytes are compared, which is faster. */
  pattern: MessagePattern | undefined;
}

function hashOf(bytes: Buffer, start: number, end: number): number {
  const headEnd = Math.min(end, start + HASHED_BYTES_AT_EACH_END);
  let hash = end - start;
  for (let at = start; at < headEnd; at++) hash = (Math.imul(hash, 33) + bytes[at]!) | 0;
  for (let at = Math.max(headEnd, end - HASHED_BYTES_AT_EACH_END); at < end; at++)
    hash = (Math.imul(hash, 33) + bytes[at]!) | 0;
  return hash >> 2;
}

function isSame(
  known: Remembered<unknown>,
  bytes: Buffer,
  start: number,
  end: number,
  id: string | undefined,
): boolean {
  if (known.id !== id) return false;
  if (known.pattern !== undefined) return known.pattern.fits(bytes, start, end);
  return known.bytes.length === end - start && known.bytes.compare(bytes, start, end) === 0;
}

/** Nearly every viewer of a topic gets the same bytes, so they are decoded once and only compared for the others. */
export class DecodeCache<Value> {
  readonly #decoding: Decoding<Value>;
  readonly #capacity: number;
  readonly #viewers: number;
  /** The remembered messages. Only a topic with many viewers or a fast feed has this map. */
  #byHash: Map<number, Remembered<Value>> | undefined;
  #oldest: Remembered<Value> | undefined;
  #newest: Remembered<Value> | undefined;
  #last: Remembered<Value> | undefined;
  #lastViewer = NO_VIEWER;
  /** When a viewer last read on from one message to a new one, which shows a fast feed. */
  #readOnAtMs = -Infinity;
  #count = 0;
  #bytes = 0;
  /** How many viewers in a row have had nothing that was remembered. */
  #misses = 0;
  #chancesSinceFit = 0;

  /** After an outage each viewer reads the same long backlog, so the more `viewers` share it, the more it remembers. */
  constructor(decoding: Decoding<Value>, viewers: number, topics: number = 1) {
    this.#decoding = decoding;
    this.#capacity = Math.min(MOST_REMEMBERED * Math.min(topics, MOST_TOPICS_SHARING), viewers >> 2);
    this.#viewers = viewers;
    this.#byHash = this.#capacity > 4 ? new Map() : undefined;
  }

  /** A hit allocates nothing. */
  get(bytes: Buffer, start: number, end: number, id?: string, viewer: number = NO_VIEWER): Value {
    const readsOn = viewer === this.#lastViewer && viewer !== NO_VIEWER;
    const missed = readsOn ? 0 : 1;
    this.#lastViewer = viewer;
    if (this.#misses > RETRY_EVERY + this.#capacity && this.#misses % RETRY_EVERY > 1) {
      this.#misses += missed;
      return this.#decoding.decode(bytes, start, end, id);
    }
    const last = this.#last;
    const likely = readsOn ? last?.next : last;
    if (likely !== undefined && isSame(likely, bytes, start, end, id)) return this.#hit(likely);
    const other = readsOn ? last : last?.next;
    if (other !== undefined && isSame(other, bytes, start, end, id)) return this.#hit(other);
    if (readsOn && this.#viewers > 1) this.#byHash ??= new Map();
    const hash = this.#byHash === undefined ? 0 : hashOf(bytes, start, end);
    const known = this.#byHash?.get(hash);
    if (known !== undefined && isSame(known, bytes, start, end, id)) return this.#hit(known);
    // Two misses in a row suggest that each viewer gets a payload of its own.
    if (this.#misses > 0 && last !== undefined && last.id === id && this.#tryPattern(last, bytes, start, end))
      return this.#hit(last);

    this.#misses += missed;
    const value = this.#decoding.decode(bytes, start, end, id);
    const copy = Buffer.from(bytes.subarray(start, end));
    const decodedAtMs = performance.now();
    if (readsOn) this.#readOnAtMs = decodedAtMs;
    this.#last = {
      bytes: copy,
      id,
      value,
      hash,
      decodedAtMs,
      reads: 1,
      newer: undefined,
      next: undefined,
      pattern: undefined,
    };
    if (this.#byHash !== undefined) {
      // A forgotten message that stays in use, such as a heartbeat, must not keep all that follow it in memory.
      if (last !== undefined && this.#byHash.get(last.hash) === last) last.next = this.#last;
      this.#remember(this.#byHash, this.#last);
    }
    return value;
  }

  /** Making a pattern costs more than decoding, so after each that does not fit it waits twice as long. */
  #tryPattern(known: Remembered<Value>, bytes: Buffer, start: number, end: number): boolean {
    if (known.pattern !== undefined || this.#capacity === 0) return false;
    const chances = ++this.#chancesSinceFit;
    if ((chances & (chances - 1)) !== 0 && chances % LONGEST_PATTERN_WAIT !== 0) return false;
    const pattern = this.#decoding.patternOf?.(known.bytes, known.value);
    if (!pattern?.fits(bytes, start, end)) return false;
    known.pattern = pattern;
    this.#chancesSinceFit = 0;
    return true;
  }

  #hit(known: Remembered<Value>): Value {
    if (this.#last !== known) this.#last = known;
    this.#misses = 0;
    known.reads++;
    return known.value;
  }

  #remember(byHash: Map<number, Remembered<Value>>, message: Remembered<Value>): void {
    byHash.set(message.hash, message);
    if (this.#newest !== undefined) this.#newest.newer = message;
    this.#newest = message;
    this.#count++;
    this.#bytes += message.bytes.length;
    let oldest = this.#oldest ?? message;
    while (oldest !== message) {
      const ageMs = message.decodedAtMs - Math.min(oldest.decodedAtMs, this.#readOnAtMs);
      const isAwaited = ageMs < RECENT.withinMs && oldest.reads < this.#viewers;
      if (this.#count <= (isAwaited ? RECENT.most : this.#capacity) && this.#bytes <= MOST_BYTES) break;
      if (byHash.get(oldest.hash) === oldest) byHash.delete(oldest.hash);
      this.#count--;
      this.#bytes -= oldest.bytes.length;
      const { newer } = oldest;
      oldest.next = undefined;
      oldest.newer = undefined;
      oldest = newer!;
    }
    this.#oldest = oldest;
  }
}

/** Gives the cache for a topic, which is made when it is first needed. `topics` has an entry for each reader. */
export function cachesByTopic<Value>(
  topics: Iterable<number>,
  decoding: Decoding<Value>,
): (topic: number) => DecodeCache<Value> {
  const readers = new Map<number, number>();
  for (const topic of topics) readers.set(topic, (readers.get(topic) ?? 0) + 1);
  const caches: DecodeCache<Value>[] = [];
  return (topic) => {
    caches[topic] ??= new DecodeCache(decoding, readers.get(topic) ?? 0);
    return caches[topic];
  };
}
