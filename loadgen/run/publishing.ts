import { setTimeout as sleep } from 'node:timers/promises';
import type { EventRecord } from '../ledger/topic-log.ts';
import type { Schedule } from '../plan/schedule.ts';
import type { Publisher, PublishOutcome } from '../publishers/publisher.ts';
import type { Tally } from '../tally/tally.ts';
import type { RunClock } from './run-clock.ts';

/** What a run publishes, and how. Topics and items count from 0. */
export interface Feed {
  readonly publisher: Publisher;
  readonly schedule: Schedule;
  topicName(topic: number): string;
  /** The topic's newest sequence before the run. */
  base(topic: number): number;
  /** Undefined where the traffic has run out before the schedule. */
  item(topic: number, item: number): { readonly tag?: string | undefined } | undefined;
  body(topic: number, item: number, sequence: number, sentAtEpochMs: number): string;
  /** Set where the target numbers events itself. NaN if the reply does not say. */
  readonly sequenceIn?: ((reply: string) => number) | undefined;
  /** Whether a publish that failed is safe to send again, and is worth it. */
  retries?(outcome: PublishOutcome): boolean;
}

interface Job {
  readonly topic: number;
  readonly item: number;
  readonly tag: string | undefined;
  readonly dueAtMs: number;
  readonly lagMs: number;
  sequence: number;
  beganAtMs: number;
}

interface Lane {
  /** Resolves once all of the topic's jobs so far have been told of, which keeps them in order. */
  tail: Promise<void>;
  lastSequence: number;
}

const RETRY_AFTER_MS = 100;

/** Publishes on a fixed schedule. Each topic's events go in order, and a slow target makes them wait but never shifts them. */
export class Publishing {
  readonly #feed: Feed;
  readonly #clock: RunClock;
  readonly #tally: Tally;
  readonly #tell: (record: EventRecord) => void;
  readonly #giveUpAtMs: number;
  readonly #lanes = new Map<number, Lane>();
  // Each is in order of the time that it is asked for.
  readonly #waiting = new Set<Job>();
  readonly #inFlight = new Set<Job>();
  #slot = 0;

  constructor(feed: Feed, clock: RunClock, tally: Tally, giveUpAtMs: number, tell: (record: EventRecord) => void) {
    this.#feed = feed;
    this.#clock = clock;
    this.#tally = tally;
    this.#giveUpAtMs = giveUpAtMs;
    this.#tell = tell;
  }

  /** Every publish that began before this time has been told of. */
  get publishedThroughMs(): number {
    const [first] = this.#inFlight;
    return first?.beganAtMs ?? this.#clock.now();
  }

  get dueThroughMs(): number {
    const { schedule } = this.#feed;
    const [first] = this.#waiting;
    return (
      first?.dueAtMs ??
      Math.min(this.#clock.now(), this.#slot < schedule.count ? schedule.dueAtMs(this.#slot) : Infinity)
    );
  }

  /** Resolves when the fate of every event is known, or at once when the run is stopped. */
  async run(): Promise<void> {
    const { schedule } = this.#feed;
    for (; this.#slot < schedule.count; this.#slot++) {
      const topic = this.#slot % schedule.topics;
      const item = Math.floor(this.#slot / schedule.topics);
      const found = this.#feed.item(topic, item);
      if (found === undefined) continue;
      const dueAtMs = schedule.dueAtMs(this.#slot);
      await this.#clock.until(dueAtMs);
      if (this.#clock.isStopped) return;
      const lagMs = this.#clock.now() - dueAtMs;
      const cell = this.#tally.at(dueAtMs);
      cell.count('event:planned', 1);
      cell.sample('lag', lagMs, 0, 1);
      this.#queue({ topic, item, tag: found.tag, dueAtMs, lagMs, sequence: NaN, beganAtMs: NaN });
    }
    await Promise.race([Promise.all([...this.#lanes.values()].map((lane) => lane.tail)), this.#clock.stopped]);
  }

  #queue(job: Job): void {
    const lane = this.#lanes.get(job.topic) ?? { tail: Promise.resolve(), lastSequence: this.#feed.base(job.topic) };
    this.#lanes.set(job.topic, lane);
    this.#waiting.add(job);
    const sent = this.#feed.publisher.serial ? undefined : this.#send(job, lane);
    lane.tail = lane.tail.then(async () => this.#conclude(job, lane, await (sent ?? this.#send(job, lane))));
  }

  async #send(job: Job, lane: Lane): Promise<PublishOutcome> {
    const feed = this.#feed;
    const clock = this.#clock;
    const isOver = (): boolean => clock.isStopped || clock.now() > this.#giveUpAtMs;
    if (isOver()) return { fate: 'refused', cause: 'earlier publishes were not accepted in time' };
    if (feed.sequenceIn === undefined) job.sequence = ++lane.lastSequence;
    const body = feed.body(job.topic, job.item, job.sequence, clock.startEpochMs + job.dueAtMs);
    job.beganAtMs = clock.now();
    this.#inFlight.add(job);
    for (;;) {
      const outcome = await feed.publisher.send(feed.topicName(job.topic), body);
      if (outcome.fate === 'accepted') return outcome;
      if (!feed.retries?.(outcome)) return outcome;
      // Any one of the attempts may have landed.
      if (isOver()) return { fate: 'unknown', cause: outcome.cause };
      await sleep(RETRY_AFTER_MS);
    }
  }

  #conclude(job: Job, lane: Lane, sent: PublishOutcome): void {
    this.#waiting.delete(job);
    this.#inFlight.delete(job);
    if (this.#clock.isStopped) return;
    const nowMs = this.#clock.now();
    const outcome = this.#numbered(job, lane, sent);
    const cell = this.#tally.at(job.dueAtMs);
    cell.count(`event:${outcome.fate}`, 1);
    if (outcome.fate === 'accepted') cell.sample('publishWait', nowMs - job.dueAtMs, job.lagMs, 1);
    else cell.count(`cause:publishFailures:${outcome.cause}`, 1);
    if (outcome.fate === 'refused') {
      // The next event takes its number, so that a refusal leaves no gap.
      if (lane.lastSequence === job.sequence) lane.lastSequence--;
    } else if (!Number.isNaN(job.sequence)) {
      const { topic, sequence, dueAtMs, lagMs, tag } = job;
      this.#tell({
        topic,
        sequence,
        dueAtMs,
        publishedAtMs: job.beganAtMs,
        acceptedAtMs: nowMs,
        lagMs,
        tag,
        certain: outcome.fate === 'accepted',
      });
    }
  }

  /** An event that the target accepted but gave no new number cannot be followed to any viewer. */
  #numbered(job: Job, lane: Lane, outcome: PublishOutcome): PublishOutcome {
    const { sequenceIn } = this.#feed;
    if (outcome.fate !== 'accepted' || sequenceIn === undefined) return outcome;
    const sequence = sequenceIn(outcome.reply ?? '');
    if (Number.isNaN(sequence)) return { fate: 'unknown', cause: 'no readable sequence at publish.ack.sequence' };
    if (sequence <= lane.lastSequence) return { fate: 'unknown', cause: 'the reply repeated an earlier sequence' };
    job.sequence = sequence;
    lane.lastSequence = sequence;
    return outcome;
  }
}
