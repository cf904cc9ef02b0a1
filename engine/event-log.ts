import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  type MsgRequest,
} from '@nats-io/jetstream';
import { messageOf } from '../contract/errors.ts';
import type { WireEvent } from '../contract/wire.ts';
import { LogUnavailable } from './refusal.ts';
import { ensureStream, TIMEOUT_MS } from './streams.ts';

export const STREAM = 'EVENTS';
/** How many reads are in flight at once. */
const LANES = 16;

const subjectOf = (topic: string): string => `log.${topic}`;
const EVERY_TOPIC = '*';

export interface Entry {
  readonly id: string;
  readonly event: WireEvent;
  /** The data as it was submitted, where the rules changed it. A retry is compared with this. */
  readonly submitted?: unknown;
}

export interface StoredEntry {
  /** Its place in the stream, which all topics share. */
  readonly position: number;
  readonly entry: Entry;
}

/**
 * Whether a stored entry is the next of a topic that has `head` events. Of two entries with one sequence the first
 * counts, for every reader. A gap means that the log has lost an entry, and no state can be trusted past it.
 */
export function follows(head: number, { event }: Entry): boolean {
  if (event.sequence > head + 1) throw new LogUnavailable(`${event.topic} has no sequence ${head + 1}`);
  return event.sequence === head + 1;
}

/** Every topic's events, in one file-backed JetStream stream. */
export class EventLog {
  readonly #manager: JetStreamManager;
  readonly #client: JetStreamClient;

  private constructor(manager: JetStreamManager) {
    this.#manager = manager;
    this.#client = manager.jetstream();
  }

  /** Creates the stream if there is none. Rejects while JetStream has no leader. */
  static async open(manager: JetStreamManager, replicas: number): Promise<EventLog> {
    await ensureStream(manager, { name: STREAM, subjects: [subjectOf(EVERY_TOPIC)], num_replicas: replicas });
    return new EventLog(manager);
  }

  /**
   * Appends straight after the topic's entry at `lastPosition`, and gives the new position, or null if another entry
   * got there first. The expected position stops an append that arrives late. It can let two through that are in flight
   * together on a cluster, so the message id, which is the same for all who want this sequence, stops those.
   */
  async append(entry: Entry, lastPosition: number): Promise<number | null> {
    const { topic, sequence } = entry.event;
    try {
      const ack = await this.#client.publish(subjectOf(topic), JSON.stringify(entry), {
        msgID: `${topic}:${sequence}`,
        expect: { lastSubjectSequence: lastPosition },
        timeout: TIMEOUT_MS,
      });
      return ack.duplicate ? null : ack.seq;
    } catch (error) {
      if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamWrongLastSequence) return null;
      throw new LogUnavailable(messageOf(error));
    }
  }

  async readEverything(): Promise<StoredEntry[]> {
    const { state } = await this.#manager.streams.info(STREAM);
    return this.read(EVERY_TOPIC, 0, state.last_seq);
  }

  /**
   * All of a topic's entries past position `after`, in order. The stretch up to `knownEnd` is shared among lanes that
   * read side by side, and the last lane goes on to the true end. A consumer would stall after a server's restart.
   */
  async read(topic: string, after: number, knownEnd: number = after): Promise<StoredEntry[]> {
    const lanes = Math.max(1, Math.min(LANES, knownEnd - after));
    const boundary = (lane: number): number =>
      lane === lanes ? Infinity : after + Math.floor(((knownEnd - after) * lane) / lanes);
    try {
      const walks = Array.from({ length: lanes }, (_, lane) => this.#walk(topic, boundary(lane), boundary(lane + 1)));
      return (await Promise.all(walks)).flat();
    } catch (error) {
      throw new LogUnavailable(messageOf(error));
    }
  }

  async #walk(topic: string, after: number, through: number): Promise<StoredEntry[]> {
    const found: StoredEntry[] = [];
    for (let position = after; position < through; ) {
      const next: MsgRequest & { next_by_subj: string } = { seq: position + 1, next_by_subj: subjectOf(topic) };
      const message = await this.#manager.streams.getMessage(STREAM, next);
      if (!message || message.seq > through) break;
      position = message.seq;
      found.push({ position, entry: message.json<Entry>() });
    }
    return found;
  }
}
