import { isDeepStrictEqual } from 'node:util';
import type { Rules } from '../stack-api/rules.ts';
import type { Submission, WireEvent } from '../stack-api/wire.ts';
import type { EngineDesign } from '../stack-api/workload.ts';
import { type Entry, type EventLog, follows, type StoredEntry } from './event-log.ts';
import type { EventTexts } from './event-texts.ts';
import { LogUnavailable } from './log-unavailable.ts';
import type { Receipts } from './receipts.ts';
import { TopicState } from './topic-state.ts';

/** In an outage each command takes a second to fail. Turning away old ones keeps the queue from outlasting it. */
const MAX_QUEUE_WAIT_MS = 3000;

export interface TopicParts {
  readonly log: EventLog;
  readonly texts: EventTexts;
  readonly receipts: Receipts;
  readonly rules: Rules;
  readonly design: EngineDesign;
  /** Called once for each event that enters the log while the engine runs, with the `WireEvent` as JSON. */
  announce(topic: Topic, eventText: string): void;
}

export type TimedSubmission = Submission & { sentAt: number };

/** Another entry took the sequence that an append wanted. */
class Overtaken extends LogUnavailable {
  constructor() {
    super('another append took the sequence');
  }
}

/** The one writer of a topic. It remembers only what the log is known to hold, and no more as the log grows. */
export class Topic {
  readonly name: string;
  readonly state: TopicState;
  readonly #parts: TopicParts;
  readonly #overwritten = new Map<number, unknown>();
  #head = 0;
  #lastPosition = 0;
  /** Whether a rebuild has met an event that needs the history, and left the state to be folded from that. */
  #awaitsHistory = false;
  #inDoubt = false;
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;

  constructor(name: string, parts: TopicParts) {
    this.name = name;
    this.#parts = parts;
    this.state = new TopicState(name, parts.rules);
  }

  get head(): number {
    return this.#head;
  }

  /** Whether an append that got no answer may yet turn up in the log. That ends only when its sequence is taken. */
  get inDoubt(): boolean {
    return this.#inDoubt;
  }

  /** Gives the text that was announced. If it is no longer in memory, it is fetched so that a later call finds it. */
  eventText(sequence: number): string | undefined {
    const text = this.#parts.texts.get(this.name, sequence);
    if (text === undefined) this.#parts.texts.recall(this.name, sequence);
    return text;
  }

  /** Takes up the next of the entries that were logged before this process began. `finishRestoring` follows the last. */
  restore(stored: StoredEntry): void {
    if (this.#remember(stored) === undefined) return;
    const { data } = stored.entry.event;
    this.#awaitsHistory ||= this.#parts.rules.needsHistory?.(data) ?? false;
    if (!this.#awaitsHistory) this.state.restore(data);
  }

  async finishRestoring(): Promise<void> {
    if (this.#awaitsHistory) this.state.load(await this.#history());
    this.#awaitsHistory = false;
  }

  /** Gives the sequence for the receipt. Rejects with a `Rejection`. */
  submit(submission: TimedSubmission): Promise<number> {
    const arrivedMs = performance.now();
    return this.#enqueue(async () => {
      if (performance.now() - arrivedMs > MAX_QUEUE_WAIT_MS) throw new LogUnavailable('too many are waiting');
      try {
        return await this.#store(submission);
      } catch (error) {
        // The other entry is often an earlier try of this same submission, which the second attempt finds.
        if (error instanceof Overtaken) return this.#store(submission);
        throw error;
      }
    });
  }

  /** Looks for an append that landed late, so that viewers get it even if its scorer never comes back. */
  async settle(): Promise<void> {
    if (this.#inDoubt && this.#queued === 0) await this.#enqueue(() => this.#readTail());
  }

  /** The events as the log has them, whatever this process remembers. */
  async readAfresh(): Promise<WireEvent[]> {
    const acknowledged = this.head;
    const events: WireEvent[] = [];
    for (const { entry } of await this.#parts.log.read(this.name, 0, this.#lastPosition)) {
      if (follows(events.length, entry)) events.push(entry.event);
    }
    if (events.length < acknowledged) throw new LogUnavailable(`it has ${events.length} of ${acknowledged} events`);
    return events.map((event) => this.#asOverwritten(event));
  }

  #asOverwritten(event: WireEvent): WireEvent {
    return this.#overwritten.has(event.sequence) ? { ...event, data: this.#overwritten.get(event.sequence) } : event;
  }

  /** The data of each event up to the head: from memory while all of them are there, and otherwise from the log. */
  async #history(): Promise<unknown[]> {
    const history: unknown[] = [];
    while (history.length < this.head) {
      const text = this.#parts.texts.get(this.name, history.length + 1);
      if (text === undefined) return (await this.readAfresh()).slice(0, this.head).map(({ data }) => data);
      history.push(this.#asOverwritten(JSON.parse(text)).data);
    }
    return history;
  }

  async #historyFor(data: unknown): Promise<unknown[] | undefined> {
    return this.#parts.rules.needsHistory?.(data) ? this.#history() : undefined;
  }

  #enqueue<Result>(command: () => Promise<Result>): Promise<Result> {
    this.#queued++;
    const result = this.#queue.then(command).finally(() => this.#queued--);
    // The failure is the caller's to handle. The next command runs either way.
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #store({ id, sentAt, data: submitted, padding }: TimedSubmission): Promise<number> {
    const { receipts, rules, design } = this.#parts;
    const receipt = (): number | undefined => receipts.sequenceOf(this.name, id, submitted);
    if (this.#inDoubt && receipt() === undefined) await this.#readTail();
    const earlierSequence = receipt();
    if (earlierSequence !== undefined) return earlierSequence;
    const history = await this.#historyFor(submitted);
    const data = rules.admit(submitted, this.state.value, history ?? []);
    return design.store(data, {
      append: async () => {
        const event: WireEvent = { type: 'event', topic: this.name, sequence: this.head + 1, sentAt, data, padding };
        await this.#append(
          { id, event, submitted: isDeepStrictEqual(data, submitted) ? undefined : submitted },
          history,
        );
        const sequence = receipt();
        if (sequence === undefined) throw new Overtaken();
        return sequence;
      },
      overwrite: async (sequence, replacement) => {
        const edited = (history ?? (await this.#history())).with(sequence - 1, replacement);
        this.#overwritten.set(sequence, replacement);
        this.state.load(edited);
        receipts.add(this.name, id, this.head, submitted);
        return this.head;
      },
    });
  }

  /** Tries to append the entry. Another may have taken its sequence, so the caller must look for its receipt. */
  async #append(entry: Entry, history: unknown[] | undefined): Promise<void> {
    const isRepeated = this.#inDoubt;
    this.#inDoubt = true;
    const position = await this.#parts.log.append(entry, this.#lastPosition, isRepeated);
    if (position === null) return;
    if (isRepeated) await this.#readTail();
    else await this.#adopt({ position, entry }, history);
  }

  async #readTail(): Promise<void> {
    for (const stored of await this.#parts.log.read(this.name, this.#lastPosition)) await this.#adopt(stored);
  }

  async #adopt(stored: StoredEntry, knownHistory?: unknown[]): Promise<void> {
    const { data } = stored.entry.event;
    // Nothing changes until the history is in hand, so a failed read leaves the entry to be found again.
    const history = knownHistory ?? (await this.#historyFor(data));
    const text = this.#remember(stored);
    if (text === undefined) return;
    this.#inDoubt = false;
    this.#parts.announce(this, text);
    this.state.advance(data, history);
  }

  /** Gives the event's text if the entry was new. A doubled one still moves the position that the next append must expect. */
  #remember({ position, entry }: StoredEntry): string | undefined {
    const isNew = follows(this.head, entry);
    this.#lastPosition = position;
    if (!isNew) return undefined;
    const { id, event, submitted = event.data } = entry;
    this.#head = event.sequence;
    this.#parts.receipts.add(this.name, id, event.sequence, submitted);
    return this.#parts.texts.add(event);
  }
}
