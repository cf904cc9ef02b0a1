import type { Roster } from '../plan/roster.ts';
import type { Recorder } from '../tally/tally.ts';
import type { Ledger } from './ledger.ts';
import { type Entry, type EventRecord, TopicLog } from './topic-log.ts';

/** What the controller tells workers about the run's events. */
export interface EventNews {
  readonly records: readonly EventRecord[];
  /** Every event published before this time has been told. */
  readonly publishedThroughMs: number;
  /** Every event due before this time has been told, or will never be published. */
  readonly dueThroughMs: number;
}

const EVENT = 0;
const SNAPSHOT = 1;
const RECONNECT = 2;
/** Numbers for each held observation: kind, viewer, sequence, sentAt, at, lag. */
const HELD_FIELDS = 6;
/** Two processes read one clock a little differently. */
export const CLOCK_SLACK_MS = 2;
/** Timestamps may be cut to whole seconds. */
const STAMP_SLACK_MS = 1000;

/** Whether any held event carries the very time at which its sequence was due. */
function echoesAStamp(held: readonly number[], log: TopicLog): boolean {
  for (let at = 0; at < held.length; at += HELD_FIELDS) {
    if (held[at] === EVENT && log.find(held[at + 2]!)?.dueAtMs === held[at + 3]) return true;
  }
  return false;
}

/**
 * Feeds the ledger. A target may fan an event out before it answers the publisher, so what viewers see of a topic is
 * held, in order and with its time of arrival, until the publisher has said what became of that event.
 */
export class Intake {
  publishedThroughMs = -Infinity;
  dueThroughMs = -Infinity;
  /** The furthest that an event's timestamp was ahead of its arrival. */
  clockErrorMs = 0;

  readonly #ledger: Ledger;
  readonly #recorder: Recorder;
  readonly #topicOf: Uint32Array;
  readonly #published: boolean;
  readonly #logs: (TopicLog | undefined)[];
  readonly #held = new Map<number, number[]>();
  #sightings: EventRecord[] = [];
  #lastEntry: Entry | undefined;
  #lastSentAtMs = NaN;
  /** Whether the timestamps in events are the publisher's own, and so tell this run's events from an earlier run's. */
  #stampsAreOurs = false;

  constructor(ledger: Ledger, recorder: Recorder, roster: Pick<Roster, 'topic'>, topics: number, published: boolean) {
    this.#ledger = ledger;
    this.#recorder = recorder;
    this.#topicOf = roster.topic;
    this.#published = published;
    this.#logs = new Array<TopicLog | undefined>(topics).fill(undefined);
    for (const topic of roster.topic) this.#logs[topic] ??= new TopicLog(published);
  }

  logOf(viewer: number): TopicLog {
    return this.#logs[this.#topicOf[viewer]!]!;
  }

  isHolding(viewer: number): boolean {
    return this.#held.has(this.#topicOf[viewer]!);
  }

  /** Events that the other workers may not know of. */
  takeSightings(): EventRecord[] {
    const sightings = this.#sightings;
    this.#sightings = [];
    return sightings;
  }

  learn(news: EventNews): void {
    for (const record of news.records) this.#logs[record.topic]?.add(record);
    this.publishedThroughMs = news.publishedThroughMs;
    this.dueThroughMs = news.dueThroughMs;
    for (const [topic, held] of this.#held) {
      if (this.#published && !this.#stampsAreOurs) this.#stampsAreOurs = echoesAStamp(held, this.#logs[topic]!);
      let at = 0;
      while (
        at < held.length &&
        this.#apply(held[at]!, held[at + 1]!, held[at + 2]!, held[at + 3]!, held[at + 4]!, held[at + 5]!)
      ) {
        at += HELD_FIELDS;
      }
      if (at === held.length) this.#held.delete(topic);
      else held.splice(0, at);
    }
  }

  /** The hot path. An event nearly always comes straight after the same one came to another viewer. */
  event(viewer: number, sequence: number, sentAtMs: number, atMs: number, lagMs: number): void {
    const last = this.#lastEntry;
    const isRepeat =
      last?.sequence === sequence && sentAtMs === this.#lastSentAtMs && last.topic === this.#topicOf[viewer];
    if (isRepeat && this.#held.size === 0) {
      this.#ledger.arrived(viewer, this.logOf(viewer), last, this.#published ? last.dueAtMs : sentAtMs, atMs, lagMs);
    } else this.#firstLook(viewer, sequence, sentAtMs, atMs, lagMs);
  }

  #firstLook(viewer: number, sequence: number, sentAtMs: number, atMs: number, lagMs: number): void {
    if (Number.isNaN(sequence)) {
      this.clockErrorMs = Math.max(this.clockErrorMs, sentAtMs - atMs);
      this.#ledger.arrivedUnnumbered(viewer, sentAtMs, atMs, lagMs);
      return;
    }
    if (!this.#published) this.#sight(viewer, sequence, sentAtMs, atMs);
    this.#observe(EVENT, viewer, sequence, sentAtMs, atMs, lagMs);
  }

  snapshot(viewer: number, sequence: number, atMs: number, lagMs: number): void {
    this.#observe(SNAPSHOT, viewer, sequence, NaN, atMs, lagMs);
  }

  reconnected(viewer: number, atMs: number): void {
    this.#observe(RECONNECT, viewer, NaN, NaN, atMs, 0);
  }

  #sight(viewer: number, sequence: number, sentAtMs: number, atMs: number): void {
    if (sentAtMs - atMs > this.clockErrorMs) this.clockErrorMs = sentAtMs - atMs;
    const log = this.logOf(viewer);
    const head = log.head;
    if (head !== undefined && sequence < head.sequence && sentAtMs > head.dueAtMs + STAMP_SLACK_MS) {
      this.#recorder.count(viewer, 'sequenceRestarts', atMs, 1);
    }
    if (log.find(sequence) !== undefined) return;
    // An event cannot be newer than its arrival, whatever the target's clock says.
    const timeMs = Math.min(sentAtMs, atMs);
    const topic = this.#topicOf[viewer]!;
    this.#sightings.push(
      log.add({
        topic,
        sequence,
        dueAtMs: timeMs,
        publishedAtMs: timeMs,
        acceptedAtMs: timeMs,
        lagMs: 0,
        certain: true,
      }),
    );
  }

  #observe(kind: number, viewer: number, sequence: number, sentAtMs: number, atMs: number, lagMs: number): void {
    const topic = this.#topicOf[viewer]!;
    let held = this.#held.size === 0 ? undefined : this.#held.get(topic);
    if (held === undefined) {
      if (this.#apply(kind, viewer, sequence, sentAtMs, atMs, lagMs)) return;
      held = [];
      this.#held.set(topic, held);
    }
    held.push(kind, viewer, sequence, sentAtMs, atMs, lagMs);
  }

  /** False if it must wait for news. */
  #apply(kind: number, viewer: number, sequence: number, sentAtMs: number, atMs: number, lagMs: number): boolean {
    if (kind === RECONNECT) {
      this.#ledger.reconnected(viewer, atMs);
      return true;
    }
    const log = this.logOf(viewer);
    const entry = log.find(sequence);
    const mayBeTold =
      !(log.head !== undefined && log.head.sequence >= sequence) && this.#latest(atMs) >= this.publishedThroughMs;
    if (entry === undefined && mayBeTold) return false;
    // A stamp from before the run is an earlier run's event, or a slow clock of the target's own. What follows tells.
    const isAmbiguous = this.#published && !this.#stampsAreOurs && sentAtMs < 0;
    if (isAmbiguous && atMs + STAMP_SLACK_MS >= this.publishedThroughMs) return false;
    if (kind === SNAPSHOT) {
      this.#cover(viewer, log, sequence, atMs, lagMs);
      return true;
    }
    if (entry === undefined || (this.#published && !this.#isOurs(entry, sentAtMs, atMs))) {
      this.#recorder.count(viewer, 'chatter', atMs, 1);
      return true;
    }
    if (!entry.certain) {
      entry.certain = true;
      this.#sightings.push(entry);
    }
    this.#lastEntry = entry;
    this.#lastSentAtMs = sentAtMs;
    this.#ledger.arrived(viewer, log, entry, this.#published ? entry.dueAtMs : sentAtMs, atMs, lagMs);
    return true;
  }

  /** The latest that a time read here can be on the publisher's clock. */
  #latest(atMs: number): number {
    return atMs + CLOCK_SLACK_MS + this.#ledger.clockMarginMs;
  }

  /** A server may replay an earlier run's events, which have the same sequences as this run's. */
  #isOurs(entry: EventRecord, sentAtMs: number, atMs: number): boolean {
    if (entry.publishedAtMs > this.#latest(atMs)) return false;
    if (sentAtMs === entry.dueAtMs) this.#stampsAreOurs = true;
    return !(this.#stampsAreOurs && sentAtMs < 0);
  }

  #cover(viewer: number, log: TopicLog, sequence: number, atMs: number, lagMs: number): void {
    let position = sequence;
    if (this.#published) {
      const newest = log.newestThrough(sequence);
      if (newest === undefined) return;
      // Whatever a snapshot claims, it cannot cover what had not been published yet.
      const latestMs = this.#latest(atMs);
      const possible = newest.publishedAtMs <= latestMs ? newest : log.newestBefore('publishedAtMs', latestMs);
      position = possible?.position ?? -1;
    }
    this.#ledger.covered(viewer, log, position, atMs, lagMs);
  }
}
