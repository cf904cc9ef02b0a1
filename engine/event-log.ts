import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  type MsgRequest,
} from '@nats-io/jetstream';
import { messageOf } from '../contract/errors.ts';
import type { WireEvent } from '../stack-api/wire.ts';
import { LogUnavailable, orUnavailable } from './log-unavailable.ts';
import { TIMEOUT_MS } from './nats-connection.ts';

export const STREAM = 'EVENTS';
/** How many reads are in flight at once. */
const PARALLEL_READS = 16;
/** How much of the stream a rebuild holds at once. */
const PAGE_POSITIONS = 256;
/**
 * The errors of an append whose expected position is wrong. A cluster gives the second while another append to the
 * subject is in flight.
 */
const WRONG_POSITION: readonly number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];

const subjectOf = (topic: string): string => `log.${topic}`;
const EVERY_TOPIC = '*';
export const EVENT_SUBJECTS = subjectOf(EVERY_TOPIC);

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

  constructor(manager: JetStreamManager) {
    this.#manager = manager;
    this.#client = manager.jetstream();
  }

  /**
   * Appends straight after the topic's entry at `lastPosition`, and gives the new position, or null if another entry
   * seems to have got there first. The expected position stops an append that arrives late. It can let two through that
   * are in flight together on a cluster, so the message id, which is the same for all who want this sequence, stops those.
   *
   * Before NATS 2.11 a cluster can keep the id of an append that it lost, and call every later one a duplicate. So a
   * repeated try has no id, and its caller must read the log to learn which entry came first.
   */
  async append(entry: Entry, lastPosition: number, isRepeated: boolean): Promise<number | null> {
    const { topic, sequence } = entry.event;
    try {
      const ack = await this.#client.publish(subjectOf(topic), JSON.stringify(entry), {
        msgID: isRepeated ? undefined : `${topic}:${sequence}`,
        expect: { lastSubjectSequence: lastPosition },
        timeout: TIMEOUT_MS,
      });
      return ack.duplicate ? null : ack.seq;
    } catch (error) {
      if (error instanceof JetStreamApiError && WRONG_POSITION.includes(error.code)) return null;
      throw new LogUnavailable(messageOf(error));
    }
  }

  /** Every topic's entries past position `after`, in order. */
  async *readEverything(after: number): AsyncGenerator<StoredEntry> {
    const end = await this.#end();
    for (let from = after; from < end; from += PAGE_POSITIONS) {
      const through = Math.min(end, from + PAGE_POSITIONS);
      yield* await this.#readInLanes(EVERY_TOPIC, from, through, through === end ? Infinity : through);
    }
  }

  /** All of a topic's entries past position `after`, in order. It is quicker if they are known to reach `knownEnd`. */
  read(topic: string, after: number, knownEnd: number = after): Promise<StoredEntry[]> {
    return this.#readInLanes(topic, after, knownEnd, Infinity);
  }

  /** A topic's entries from the first with this sequence. Sequences rise with positions, so it is found by halving. */
  async *readFromSequence(topic: string, sequence: number): AsyncGenerator<StoredEntry> {
    let low = 0;
    for (let high = await this.#end(); low < high; ) {
      const middle = Math.floor((low + high) / 2);
      const next = await this.#next(topic, middle);
      if (next !== undefined && next.entry.event.sequence < sequence) low = next.position;
      else high = middle;
    }
    for (let next = await this.#next(topic, low); next; next = await this.#next(topic, next.position)) yield next;
  }

  /**
   * The stretch up to `knownEnd` is shared among lanes that read side by side, and the last lane goes on to `through`.
   * A consumer would stall after a server's restart.
   */
  async #readInLanes(topic: string, after: number, knownEnd: number, through: number): Promise<StoredEntry[]> {
    const lanes = Math.max(1, Math.min(PARALLEL_READS, knownEnd - after));
    const boundary = (lane: number): number =>
      lane === lanes ? through : after + Math.floor(((knownEnd - after) * lane) / lanes);
    const walks = Array.from({ length: lanes }, (_, lane) => this.#walk(topic, boundary(lane), boundary(lane + 1)));
    return (await Promise.all(walks)).flat();
  }

  async #walk(topic: string, after: number, through: number): Promise<StoredEntry[]> {
    const found: StoredEntry[] = [];
    for (let position = after; position < through; ) {
      const next = await this.#next(topic, position);
      if (next === undefined || next.position > through) break;
      position = next.position;
      found.push(next);
    }
    return found;
  }

  async #next(topic: string, after: number): Promise<StoredEntry | undefined> {
    const request: MsgRequest & { next_by_subj: string } = { seq: after + 1, next_by_subj: subjectOf(topic) };
    const message = await orUnavailable(this.#manager.streams.getMessage(STREAM, request));
    return message ? { position: message.seq, entry: message.json<Entry>() } : undefined;
  }

  async #end(): Promise<number> {
    return (await orUnavailable(this.#manager.streams.info(STREAM))).state.last_seq;
  }
}
