import { SEQUENCE_RANGE } from '../reading/fields.ts';
import type { EventNews, EventRecord } from './event-record.ts';
import {
  type EventSource,
  type Identification,
  OTHER_TOPIC,
  type ReceivedEvent,
  type Receiver,
  type SourceHost,
  UNNAMED,
} from './event-source.ts';
import { SharedCounter } from './shared-counter.ts';
import { type Entry, type StreamLog, StreamLogs } from './stream-log.ts';

/** Timestamps may be cut to whole seconds. */
const STAMP_SLACK_MS = 1000;
/** An event whose stamp is of no use is taken to have been published this long before it first came. */
const UNKNOWN_TRANSIT_MS = 500;

export interface WatchSettings {
  readonly sequenced: boolean;
  readonly durationMs: number;
  readonly maxSilenceMs: number;
  /** Whether the scenario says that all topics share one counter. */
  readonly sharedSequence: boolean;
}

/** Long sequences are read by their last digits, which start again from zero now and then. */
function unwrapped(sequence: number, head: Entry | undefined): number {
  return head === undefined
    ? sequence
    : sequence + SEQUENCE_RANGE * Math.round((head.sequence - sequence) / SEQUENCE_RANGE);
}

/** With no author of its own, the run's events are those that any viewer saw and that were stamped before its end. */
export class WatchedSource implements EventSource {
  readonly logs = new StreamLogs(false);
  readonly isUnnumbered: boolean;
  clockErrorMs = 0;

  protected publishedThroughMs = -Infinity;
  readonly #settings: WatchSettings;
  readonly #host: SourceHost;
  readonly #counter = new SharedCounter(this.logs.all);
  /** By stream, where events are unnumbered: the stamps that were ahead of their arrival or far behind the head. */
  readonly #oddStamps = new Map<StreamLog, Set<number>>();
  readonly #sightings: EventRecord[] = [];

  constructor(settings: WatchSettings, host: SourceHost) {
    this.#settings = settings;
    this.#host = host;
    this.isUnnumbered = !settings.sequenced;
  }

  get endsAtMs(): number {
    return this.#settings.durationMs;
  }

  get owesUnseen(): boolean {
    return !(this.#settings.sharedSequence || this.#counter.isShared);
  }

  get slackMs(): number {
    return STAMP_SLACK_MS + Math.min(this.clockErrorMs, STAMP_SLACK_MS);
  }

  learn({ records, publishedThroughMs }: EventNews): void {
    for (const record of records) {
      const log = this.logs.named(record.topic, record.author);
      const sequence = unwrapped(record.sequence, log.head);
      if (log.find(sequence) === undefined) this.#add(log, { ...record, sequence });
    }
    this.publishedThroughMs = publishedThroughMs;
    const mayHideLoss = !this.#settings.sharedSequence && this.#counter.isShared;
    if (publishedThroughMs === Infinity && mayHideLoss && this.#counter.hasUnseen) this.#host.find('numbersUnseen');
  }

  identify(
    received: ReceivedEvent,
    stampMs: number,
    label: number,
    receiver: Receiver,
    atMs: number,
    lagMs: number,
  ): Identification {
    if (label === OTHER_TOPIC) return 'chatter';
    const topic = label === UNNAMED ? receiver.onlyTopic : label;
    if (label === UNNAMED) this.#host.find(topic === UNNAMED ? 'topicsUnknown' : 'routingUnknown');
    if (topic === UNNAMED) return 'chatter';
    this.clockErrorMs = Math.max(this.clockErrorMs, stampMs - atMs);
    const log = this.logs.named(topic, received.author ?? '');
    const { head } = log;
    if (this.isUnnumbered) {
      this.#sightUnnumbered(log, stampMs, atMs, lagMs);
      return 'unnumbered';
    }
    const sequence = unwrapped(received.sequence, head);
    if (head !== undefined && sequence < head.sequence && this.isRestart(head, stampMs - this.clockErrorMs))
      this.#host.find('sequenceRestarted');
    const entry = log.find(sequence) ?? this.#sight(log, sequence, stampMs, atMs, lagMs);
    return { entry, label, dueAtMs: stampMs + (entry.shiftMs ?? 0), defect: undefined };
  }

  /** With no author to ask, only a later event or a long silence shows that no earlier one is on its way. */
  knowsThrough(streams: readonly StreamLog[], untilMs: number, nowMs: number): boolean {
    if (this.publishedThroughMs < untilMs) return false;
    return (
      nowMs > untilMs + this.#settings.maxSilenceMs ||
      streams.some(({ head }) => (head?.publishedAtMs ?? -Infinity) >= untilMs)
    );
  }

  takeSightings(): EventRecord[] {
    return this.#sightings.splice(0);
  }

  /** Whether an event that is numbered before the head is stamped after it. */
  protected isRestart(head: Entry, stampMs: number): boolean {
    return stampMs > head.dueAtMs + STAMP_SLACK_MS;
  }

  /**
   * What to add to the stamp of the event that follows `head`. If the target's clock has stepped back, the event is
   * taken to have travelled as long as the head did, or it would seem to be from before every subscription.
   */
  protected shiftAfter(head: Entry, stampMs: number, atMs: number): number | undefined {
    if (stampMs >= head.dueAtMs - STAMP_SLACK_MS) return undefined;
    return Math.max(head.dueAtMs, atMs - (head.acceptedAtMs - head.dueAtMs)) - stampMs;
  }

  /**
   * Records an unnumbered event, with its stamp in place of a sequence. Only the newest matters, to show that the topic
   * is alive. A stamp from a clock that has stepped says nothing of order, so the time of its first arrival is used.
   */
  #sightUnnumbered(log: StreamLog, stampMs: number, atMs: number, lagMs: number): void {
    const wholeMs = Math.floor(stampMs);
    const headMs = log.head?.sequence ?? -Infinity;
    const isBehind = wholeMs < headMs - STAMP_SLACK_MS;
    if (this.#oddStamps.get(log)?.has(wholeMs) || (isBehind && log.find(wholeMs) !== undefined)) return;
    const isOdd = isBehind || stampMs > atMs;
    if (isOdd) this.#oddStamps.set(log, (this.#oddStamps.get(log) ?? new Set<number>()).add(wholeMs));
    const sequence = isOdd ? Math.floor(atMs) : wholeMs;
    if (sequence > headMs) this.#sight(log, sequence, isBehind ? atMs : stampMs, atMs, lagMs);
  }

  #sight(log: StreamLog, sequence: number, stampMs: number, atMs: number, lagMs: number): Entry {
    const { topic, author, head } = log;
    const shiftMs = head !== undefined && sequence > head.sequence ? this.shiftAfter(head, stampMs, atMs) : undefined;
    this.clockErrorMs = Math.max(this.clockErrorMs, shiftMs ?? 0);
    // An event cannot be newer than its arrival, whatever the target's clock says.
    const dueAtMs = Math.min(stampMs + (shiftMs ?? 0), atMs);
    const isStampOfUse = shiftMs === undefined && stampMs <= this.#host.latest(atMs);
    const publishedAtMs = isStampOfUse ? dueAtMs : dueAtMs - lagMs - UNKNOWN_TRANSIT_MS;
    const record = {
      topic,
      author,
      sequence,
      dueAtMs,
      publishedAtMs,
      acceptedAtMs: atMs,
      lagMs: 0,
      certain: true,
      shiftMs,
    };
    this.#sightings.push({ ...record, lagMs });
    return this.#add(log, record);
  }

  #add(log: StreamLog, record: EventRecord): Entry {
    if (!this.isUnnumbered && this.mayShareCounter) this.#counter.add(log, record.sequence);
    return log.add(record.lagMs === 0 ? record : { ...record, lagMs: 0 });
  }

  protected get mayShareCounter(): boolean {
    return true;
  }
}
