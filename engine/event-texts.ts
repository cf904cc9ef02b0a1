import { messageOf } from '../contract/errors.ts';
import type { WireEvent } from '../stack-api/wire.ts';
import { type EventLog, follows } from './event-log.ts';
import { RecentMap } from './recent-map.ts';

/** What a text costs beyond its characters: its key, and its place in a map. */
const OVERHEAD_BYTES = 100;
const bytesOf = (text: string): number => text.length + OVERHEAD_BYTES;
/** One read from the log brings back about as much as one catch-up reply holds. */
const MAX_RECALL_BYTES = 1_000_000;

/**
 * The text of events as they were sent to gateways. It holds the newest of all topics together, and each topic's last.
 */
export class EventTexts {
  readonly #log: EventLog;
  readonly #recent: RecentMap<string>;
  readonly #recallBytes: number;
  readonly #recalling = new Set<string>();
  #recalls: Promise<void> = Promise.resolve();

  constructor(log: EventLog, bytes: number) {
    this.#log = log;
    this.#recent = new RecentMap(bytes);
    this.#recallBytes = Math.min(MAX_RECALL_BYTES, bytes / 2);
  }

  /** Takes a topic's newest event, and gives its text. */
  add(event: WireEvent): string {
    const text = JSON.stringify(event);
    this.#recent.setLast(event.topic, event.sequence, text, bytesOf(text));
    return text;
  }

  get(topic: string, sequence: number): string | undefined {
    return this.#recent.get(topic, sequence);
  }

  /** Starts to bring events back from the log, from this sequence on. Topics take turns, so as not to crowd out appends. */
  recall(topic: string, sequence: number): void {
    if (this.#recalling.has(topic)) return;
    this.#recalling.add(topic);
    this.#recalls = this.#recalls
      .then(() => this.#readBack(topic, sequence))
      .catch((error: unknown) => console.error(`Could not read ${topic} for a gateway: ${messageOf(error)}`))
      .finally(() => this.#recalling.delete(topic));
  }

  async #readBack(topic: string, first: number): Promise<void> {
    const texts: string[] = [];
    let bytes = 0;
    for await (const { entry } of this.#log.readFromSequence(topic, first)) {
      if (!follows(first - 1 + texts.length, entry)) continue;
      const text = JSON.stringify(entry.event);
      texts.push(text);
      bytes += bytesOf(text);
      if (bytes >= this.#recallBytes) break;
    }
    for (const [at, text] of texts.entries()) this.#recent.set(topic, first + at, text, bytesOf(text));
  }
}
