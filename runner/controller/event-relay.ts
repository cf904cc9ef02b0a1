import {
  type CutWrites,
  type EventNews,
  type EventRecord,
  NOTHING_MORE,
  type Progress,
  type StreamName,
  streamKey,
} from '../../loadgen/ledger/event-record.ts';
import { RangeSets } from '../../loadgen/ledger/range-sets.ts';

/** News goes out at most this often, so that at high rates records travel in batches. */
const LEAST_GAP_MS = 5;

/** Tells all workers of each event, whether an author sent it or one of them saw it first. */
export class EventRelay {
  readonly #send: (news: EventNews) => void;
  /** The sequences seen, by stream. Without gaps, each stream stays a range or two however long the run is. */
  readonly #sighted = new RangeSets();
  readonly #streams = new Map<string, number>();
  #progress: () => Progress;
  #records: EventRecord[] = [];
  #cuts: CutWrites[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(send: (news: EventNews) => void, progress: () => Progress) {
    this.#send = send;
    this.#progress = progress;
  }

  tell(record: EventRecord): void {
    this.#records.push(record);
    this.#flushSoon();
  }

  tellCut(cut: CutWrites): void {
    // An earlier sighting has been used up, and the workers' answer to the cut must not be taken for a repeat of it.
    this.#sighted.clear(this.#streamOf(cut));
    this.#cuts.push(cut);
    this.#flushSoon();
  }

  /** Passes on what a worker saw. Gives false if another worker had seen it already. */
  sight(record: EventRecord): boolean {
    const stream = this.#streamOf(record);
    if (this.#sighted.has(stream, record.sequence)) return false;
    this.#sighted.add(stream, record.sequence, record.sequence);
    this.tell(record);
    return true;
  }

  /** Tells the workers that nothing more will be published. */
  seal(): void {
    this.#progress = () => NOTHING_MORE;
    this.flush();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#send({ records: this.#records, cuts: this.#cuts, ...this.#progress() });
    this.#records = [];
    this.#cuts = [];
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => this.flush(), LEAST_GAP_MS);
  }

  #streamOf(name: StreamName): number {
    const key = streamKey(name);
    const stream = this.#streams.get(key) ?? this.#streams.size;
    this.#streams.set(key, stream);
    return stream;
  }
}
