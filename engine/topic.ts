import { isDeepStrictEqual } from 'node:util';
import type { Submission, WireEvent } from '../contract/wire.ts';
import type { EngineDesign, Rules } from '../contract/workload.ts';
import { type Entry, type EventLog, follows, type StoredEntry } from './event-log.ts';
import { LogUnavailable, Refusal } from './refusal.ts';
import { TopicState } from './topic-state.ts';

/** In an outage each command takes a second to fail. Turning away old ones keeps the queue from outlasting it. */
const MAX_QUEUE_WAIT_MS = 3000;

export interface TopicParts {
  readonly log: EventLog;
  readonly rules: Rules;
  readonly design: EngineDesign;
  /** Called once for each event that enters the log while the engine runs, with the `WireEvent` as JSON. */
  announce(topic: Topic, eventText: string): void;
}

export type TimedSubmission = Submission & { sentAt: number };

/** The sequence went to another entry. */
class Overtaken extends LogUnavailable {
  constructor() {
    super('another append took the sequence');
  }
}

/** The one writer of a topic. Its memory holds only what the log is known to hold. */
export class Topic {
  readonly name: string;
  readonly state: TopicState;
  readonly #parts: TopicParts;
  readonly #events: WireEvent[] = [];
  readonly #receipts = new Map<string, { sequence: number; submitted: unknown }>();
  readonly #overwritten = new Map<number, unknown>();
  #lastPosition = 0;
  #inDoubt = false;
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;

  constructor(name: string, parts: TopicParts, stored: readonly StoredEntry[] = []) {
    this.name = name;
    this.#parts = parts;
    this.state = new TopicState(name, parts.rules);
    for (const each of stored) this.#remember(each);
    this.state.load(this.#events.map((event) => event.data));
  }

  get head(): number {
    return this.#events.length;
  }

  /** Whether an append that got no answer may yet turn up in the log. That ends only when its sequence is taken. */
  get inDoubt(): boolean {
    return this.#inDoubt;
  }

  /** The very text that was announced. */
  eventText(sequence: number): string {
    return JSON.stringify(this.#events[sequence - 1]);
  }

  /** Gives the sequence for the receipt. Rejects with a `Rejection` or a `Refusal`. */
  submit(submission: TimedSubmission): Promise<number> {
    const arrivedMs = performance.now();
    return this.#inTurn(async () => {
      if (performance.now() - arrivedMs > MAX_QUEUE_WAIT_MS) throw new LogUnavailable('too many are waiting');
      try {
        return await this.#store(submission);
      } catch (error) {
        // The winner is often an earlier try of this very submission, which the second look finds.
        if (error instanceof Overtaken) return this.#store(submission);
        throw error;
      }
    });
  }

  /** Looks for an append that landed late, so that viewers get it even if its scorer never comes back. */
  async settle(): Promise<void> {
    if (this.#inDoubt && this.#queued === 0) await this.#inTurn(() => this.#readTail());
  }

  /** The events as the log has them, whatever this process remembers. */
  async readAfresh(): Promise<WireEvent[]> {
    const acknowledged = this.head;
    const events: WireEvent[] = [];
    for (const { entry } of await this.#parts.log.read(this.name, 0, this.#lastPosition)) {
      if (follows(events.length, entry)) events.push(entry.event);
    }
    if (events.length < acknowledged) throw new LogUnavailable(`it has ${events.length} of ${acknowledged} events`);
    return events.map((event) =>
      this.#overwritten.has(event.sequence) ? { ...event, data: this.#overwritten.get(event.sequence) } : event,
    );
  }

  #inTurn<Result>(command: () => Promise<Result>): Promise<Result> {
    this.#queued++;
    const result = this.#queue.then(command).finally(() => this.#queued--);
    // The failure is the caller's to handle. The next command runs either way.
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #store({ id, sentAt, data: submitted, padding }: TimedSubmission): Promise<number> {
    if (this.#inDoubt && !this.#receipts.has(id)) await this.#readTail();
    const receipt = this.#receipts.get(id);
    if (receipt) {
      if (isDeepStrictEqual(receipt.submitted, submitted)) return receipt.sequence;
      throw new Refusal(409, 'id', `This id was used for other data, at sequence ${receipt.sequence}.`);
    }
    const data = this.state.admit(submitted);
    return this.#parts.design.store(data, {
      append: () =>
        this.#append({
          id,
          event: { type: 'event', topic: this.name, sequence: this.head + 1, sentAt, data, padding },
          submitted: isDeepStrictEqual(data, submitted) ? undefined : submitted,
        }),
      overwrite: async (sequence, replacement) => {
        this.#overwritten.set(sequence, replacement);
        this.state.overwrite(sequence, replacement);
        this.#receipts.set(id, { sequence: this.head, submitted });
        return this.head;
      },
    });
  }

  async #append(entry: Entry): Promise<number> {
    this.#inDoubt = true;
    const position = await this.#parts.log.append(entry, this.#lastPosition);
    if (position === null) throw new Overtaken();
    this.#adopt({ position, entry });
    return entry.event.sequence;
  }

  async #readTail(): Promise<void> {
    for (const stored of await this.#parts.log.read(this.name, this.#lastPosition)) this.#adopt(stored);
  }

  #adopt(stored: StoredEntry): void {
    if (!this.#remember(stored)) return;
    this.#inDoubt = false;
    this.#parts.announce(this, this.eventText(this.head));
    this.state.advance(stored.entry.event.data);
  }

  /** Says whether the entry was new. A doubled one still moves the position that the next append must expect. */
  #remember({ position, entry }: StoredEntry): boolean {
    const isNew = follows(this.head, entry);
    this.#lastPosition = position;
    if (!isNew) return false;
    const { id, event, submitted = event.data } = entry;
    this.#events.push(event);
    this.#receipts.set(id, { sequence: event.sequence, submitted });
    return true;
  }
}
