import type { EventNews } from '../ledger/intake.ts';
import { RangeSets } from '../ledger/range-sets.ts';
import type { EventRecord } from '../ledger/topic-log.ts';

type Watermarks = Omit<EventNews, 'records'>;

/** At high rates, records travel in batches. */
const LEAST_GAP_MS = 5;

/** Tells all workers of each event, whether the publisher sent it or one of them saw it first. */
export class Newsroom {
  readonly #send: (news: EventNews) => void;
  /** By topic. Where sequences have no gaps, this stays a range or two however long the run is. */
  readonly #unsighted = new RangeSets();
  #watermarks: () => Watermarks;
  #records: EventRecord[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(send: (news: EventNews) => void, watermarks: () => Watermarks) {
    this.#send = send;
    this.#watermarks = watermarks;
  }

  tell(record: EventRecord): void {
    this.#records.push(record);
    this.#timer ??= setTimeout(() => this.flush(), LEAST_GAP_MS);
  }

  /** Passes on what a worker saw. False if another had seen it already. */
  sight(record: EventRecord): boolean {
    if (this.#unsighted.of(record.topic).length === 0) this.#unsighted.add(record.topic, 0, Infinity);
    if (!this.#unsighted.take(record.topic, record.sequence)) return false;
    this.tell(record);
    return true;
  }

  /** Nothing more will be published. */
  seal(): void {
    this.#watermarks = () => ({ publishedThroughMs: Infinity, dueThroughMs: Infinity });
    this.flush();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#send({ records: this.#records, ...this.#watermarks() });
    this.#records = [];
  }
}
