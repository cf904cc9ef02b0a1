import { setTimeout as sleep } from 'node:timers/promises';
import { isShortage, TOO_LATE } from '../../contract/doubt.ts';
import { type EventRecord, publisherAuthor } from '../ledger/event-record.ts';
import type { WrittenBody } from '../ledger/written-body.ts';
import type { PublishOutcome } from '../publishers/publisher.ts';
import type { RunClock } from '../run-clock.ts';
import type { Tally } from '../tally/tally.ts';
import type { Feed } from './feed.ts';
import { QueueBlame } from './queue-blame.ts';

/** A publish that has left. */
interface Flight {
  readonly stream: number;
  readonly topic: number;
  readonly author: number;
  readonly tag: string | undefined;
  readonly dueAtMs: number;
  readonly beganAtMs: number;
  readonly pausedBeforeMs: number;
  readonly wasQueued: boolean;
  readonly body: string;
  readonly sequence: number;
}

/** Workers keep each event's times for the whole run, and finer ones than this would take many times the room. */
const STEPS_PER_MS = 16;
const RETRY_AFTER_MS = 100;
/** The most publishes in flight where each waits for its answer, and so has a connection to itself. */
export const MOST_CONNECTIONS = 1024;
/** The most publishes in flight where they share a connection and do not wait for answers. */
const MOST_UNANSWERED = 16_384;
/** Answers are read between turns, so that a backlog of the schedule does not hold them up. */
const SLOTS_PER_TURN = 1024;

/**
 * Publishes on a fixed schedule. A stream is one author on one topic: its events go in order, and a slow target makes
 * them wait but never shifts them. An event that waits takes no memory, since the schedule says what it is.
 */
export class Publishing {
  /** When the newest event that has been told of was due. Infinity once there are no more. */
  activeThroughMs = -Infinity;

  readonly #feed: Feed;
  readonly #clock: RunClock;
  readonly #tally: Tally;
  readonly #tell: (record: EventRecord) => void;
  readonly #giveUpAtMs: number;
  readonly #blame: QueueBlame;
  /** Slot `n` of the schedule belongs to stream `n % streams`, and is that stream's turn `n / streams`. */
  readonly #streams: number;
  // By stream: how many of its turns have begun and have ended, and its last sequence.
  readonly #begun: Uint32Array;
  readonly #ended: Uint32Array;
  readonly #lastSequence: Float64Array;
  /** By stream, while it has publishes in flight: resolves when they have all been told of, in order. */
  readonly #tails = new Map<number, Promise<void>>();
  /** Streams whose next event is due and waits for room, oldest first. */
  readonly #ready = new Set<number>();
  /** In the order that they began. */
  readonly #inFlight = new Set<Flight>();
  /** The slots before this one are due. */
  #slot = 0;
  #oldestSlot = 0;
  #onIdle: (() => void) | undefined;

  constructor(feed: Feed, clock: RunClock, tally: Tally, giveUpAtMs: number, tell: (record: EventRecord) => void) {
    const { topics } = feed.schedule;
    this.#feed = feed;
    this.#clock = clock;
    this.#tally = tally;
    this.#giveUpAtMs = giveUpAtMs;
    this.#tell = tell;
    this.#streams = topics * feed.authors.length;
    this.#blame = new QueueBlame(clock, this.#streams);
    this.#begun = new Uint32Array(this.#streams);
    this.#ended = new Uint32Array(this.#streams);
    this.#lastSequence = Float64Array.from({ length: this.#streams }, (_, stream) => feed.base(stream % topics));
  }

  /** Every publish that began before this time has been told of. */
  get publishedThroughMs(): number {
    const [first] = this.#inFlight;
    return Math.floor((first?.beganAtMs ?? this.#clock.now()) * STEPS_PER_MS) / STEPS_PER_MS;
  }

  get dueThroughMs(): number {
    const { schedule } = this.#feed;
    const streams = this.#streams;
    while (
      this.#oldestSlot < this.#slot &&
      this.#ended[this.#oldestSlot % streams]! > Math.floor(this.#oldestSlot / streams)
    )
      this.#oldestSlot++;
    return Math.min(
      this.#clock.now(),
      this.#oldestSlot < schedule.count ? schedule.dueAtMs(this.#oldestSlot) : Infinity,
    );
  }

  get longestOwnWaitMs(): number {
    return this.#blame.longestOwnWaitMs;
  }

  /** Resolves when the fate of every event is known, or at once when the run is stopped. */
  async run(): Promise<void> {
    const clock = this.#clock;
    await clock.run(
      { dueAtMs: (slot) => this.#dueAtMs(slot), fire: (...turn) => this.#fallDue(...turn) },
      SLOTS_PER_TURN,
    );
    if (this.#inFlight.size > 0)
      await Promise.race([new Promise<void>((resolve) => (this.#onIdle = resolve)), clock.stopped]);
    this.activeThroughMs = Infinity;
    this.#blame.stop();
  }

  /** -Infinity for a slot that the traffic has no event for, since there is nothing to wait for. */
  #dueAtMs(slot: number): number {
    const { schedule } = this.#feed;
    if (slot >= schedule.count) return Infinity;
    const isEvent = this.#feed.item(slot % schedule.topics, Math.floor(slot / schedule.topics)) !== undefined;
    return isEvent ? schedule.dueAtMs(slot) : -Infinity;
  }

  #fallDue(slot: number, dueAtMs: number, lagMs: number): void {
    if (dueAtMs !== -Infinity) {
      const cell = this.#tally.at(dueAtMs);
      cell.count('event:planned', 1);
      cell.sample('lag', lagMs, 0, 1);
    }
    this.#slot = slot + 1;
    this.#offer(slot % this.#streams);
    this.#sendReady(slot);
  }

  /** Puts the stream in line, if it has an event that is due and may leave. */
  #offer(stream: number): void {
    const isDue = stream + this.#begun[stream]! * this.#streams < this.#slot;
    if (isDue && !(this.#feed.publisher.serial && this.#begun[stream] !== this.#ended[stream])) this.#ready.add(stream);
  }

  /** Sends what there is room for. `freshSlot` has only just fallen due, and so has not waited in the queue. */
  #sendReady(freshSlot?: number): void {
    const most = this.#feed.publisher.serial ? MOST_CONNECTIONS : MOST_UNANSWERED;
    for (const stream of this.#ready) {
      if (this.#inFlight.size >= most || this.#clock.isStopped) return;
      this.#ready.delete(stream);
      const slot = stream + this.#begun[stream]!++ * this.#streams;
      this.#begin(stream, slot, slot !== freshSlot);
      this.#offer(stream);
    }
  }

  #begin(stream: number, slot: number, wasQueued: boolean): void {
    const feed = this.#feed;
    const clock = this.#clock;
    const { topics } = feed.schedule;
    const [topic, item, author] = [
      slot % topics,
      Math.floor(slot / topics),
      feed.authors[Math.floor(stream / topics)]!,
    ];
    const found = feed.item(topic, item);
    const dueAtMs = feed.schedule.dueAtMs(slot);
    if (found === undefined || clock.now() > this.#giveUpAtMs) {
      if (found !== undefined) this.#countUnsent(dueAtMs, TOO_LATE);
      this.#ended[stream]!++;
      return;
    }
    const sequence = feed.sequenceIn === undefined ? ++this.#lastSequence[stream]! : NaN;
    const body = feed.body({ topic, item, author, sequence, sentAtEpochMs: clock.startEpochMs + dueAtMs });
    const { pausedMs: pausedBeforeMs } = this.#blame;
    const flight = {
      stream,
      topic,
      author,
      tag: found.tag,
      dueAtMs,
      beganAtMs: clock.now(),
      pausedBeforeMs,
      wasQueued,
      body,
      sequence,
    };
    this.#inFlight.add(flight);
    const sent = this.#send(flight);
    // This is done while the answer is awaited, so that the author's next event does not wait for it.
    const written = feed.describe(body);
    const tail = Promise.all([sent, this.#tails.get(stream)]).then(([outcome]) => {
      if (this.#tails.get(stream) === tail) this.#tails.delete(stream);
      this.#inFlight.delete(flight);
      this.#ended[stream]!++;
      if (!clock.isStopped) this.#conclude(flight, outcome, written);
      this.#offer(stream);
      this.#sendReady();
      if (this.#inFlight.size === 0) this.#onIdle?.();
    });
    this.#tails.set(stream, tail);
  }

  async #send({ topic, body, author, sequence, tag, dueAtMs }: Flight): Promise<PublishOutcome> {
    const feed = this.#feed;
    const event = { author, sequence, sentAt: this.#clock.startEpochMs + dueAtMs, tag };
    for (;;) {
      const outcome = await feed.publisher.send(feed.topicName(topic), body, event);
      if (outcome.fate === 'accepted' || !feed.retries?.(outcome)) return outcome;
      // Any one of the attempts may have landed.
      if (this.#clock.isStopped || this.#clock.now() > this.#giveUpAtMs) return { ...outcome, fate: 'unknown' };
      await sleep(RETRY_AFTER_MS);
    }
  }

  #conclude(flight: Flight, sent: PublishOutcome, written: WrittenBody | undefined): void {
    const { stream, topic, author, tag, dueAtMs, beganAtMs } = flight;
    const nowMs = this.#clock.now();
    const times = { dueAtMs, beganAtMs, endedAtMs: nowMs, pausedMs: this.#blame.pausedMs - flight.pausedBeforeMs };
    const lagMs = this.#blame.ownShareMs(stream, times, flight.wasQueued, sent.fate === 'accepted');
    const { outcome, sequence } = this.#numbered(flight, sent);
    // The next event takes its number, so that a refusal leaves no gap.
    if (outcome.fate === 'refused' && this.#lastSequence[stream] === sequence) this.#lastSequence[stream]!--;
    if (outcome.fate === 'refused' && isShortage(outcome.cause)) {
      this.#countUnsent(dueAtMs, outcome.cause);
      return;
    }
    const cell = this.#tally.at(dueAtMs);
    cell.count(`event:${outcome.fate}`, 1);
    if (outcome.fate === 'accepted') cell.sample('publishWait', nowMs - dueAtMs, lagMs, 1);
    else cell.count(`cause:publishFailures:${this.#tally.quoted.cause(outcome.cause, outcome.reply ?? '')}`, 1);
    if (outcome.fate === 'refused' || Number.isNaN(sequence)) return;
    this.activeThroughMs = Math.max(this.activeThroughMs, dueAtMs);
    this.#tell({
      topic,
      author: publisherAuthor(author),
      sequence,
      dueAtMs,
      publishedAtMs: Math.floor(beganAtMs * STEPS_PER_MS) / STEPS_PER_MS,
      acceptedAtMs: Math.ceil(nowMs * STEPS_PER_MS) / STEPS_PER_MS,
      lagMs: Math.round(lagMs * STEPS_PER_MS) / STEPS_PER_MS,
      tag,
      certain: outcome.fate === 'accepted',
      body: written,
    });
  }

  #countUnsent(dueAtMs: number, code: string): void {
    const cell = this.#tally.at(dueAtMs);
    cell.count('event:unsent', 1);
    cell.count(`cause:eventsUnsent:${code}`, 1);
  }

  /** An event that the target accepted but gave no new number cannot be followed to any viewer. */
  #numbered(
    { stream, sequence: offered }: Flight,
    outcome: PublishOutcome,
  ): { outcome: PublishOutcome; sequence: number } {
    const { sequenceIn } = this.#feed;
    if (outcome.fate !== 'accepted' || sequenceIn === undefined) return { outcome, sequence: offered };
    const sequence = sequenceIn(outcome.reply ?? '');
    if (sequence > this.#lastSequence[stream]!) {
      this.#lastSequence[stream] = sequence;
      return { outcome, sequence };
    }
    const cause = Number.isNaN(sequence)
      ? 'no readable sequence at publish.ack.sequence'
      : 'the reply repeated an earlier sequence';
    return { outcome: { fate: 'unknown', cause }, sequence: NaN };
  }
}
