import { defectCounter } from '../tally/corruption.ts';
import { QuotedCauses } from '../tally/quoted-causes.ts';
import type { BodyShape } from './body-shape.ts';
import type { CutWrites, EventNews, EventRecord } from './event-record.ts';
import {
  type EventSource,
  type Identification,
  type Match,
  OTHER_TOPIC,
  type ReceivedEvent,
  type Receiver,
  recordOf,
  type SourceHost,
  UNNAMED,
} from './event-source.ts';
import { kindOf } from './message-kinds.ts';
import { StampEvidence } from './stamp-evidence.ts';
import { StampIndex } from './stamp-index.ts';
import { type Entry, type StreamLog, StreamLogs } from './stream-log.ts';
import { type Comparison, compareValues, describeChange } from './written-body.ts';

/** How long the run's own stamps are given to come back, before one that it never wrote is taken for the server's. */
const ECHO_WITHIN_MS = 1000;
const MOST_PENDING = 1024;

export interface AuthorSettings {
  readonly bodies: readonly BodyShape[];
  /** Whether messages carry a sequence. */
  readonly sequenced: boolean;
  /** Whether a topic may have more than one author. */
  readonly hasSeveralAuthors: boolean;
}

/** One of the run's events that a received event may be, judged for one viewer. */
interface Candidate {
  readonly entry: Entry;
  readonly comparison: Comparison | undefined;
  /** Whether the viewer holds its topic, and the message came under no other. */
  readonly fits: boolean;
  /** Whether the message names this event's author. */
  readonly namesAuthor: boolean;
  /** Whether nothing speaks against it: it fits, the viewer lacks it, and no value in it has changed. */
  readonly isClear: boolean;
  readonly score: number;
}

/**
 * The run wrote its own events, through its publisher or its viewers, so it can tell which event a message is: by the
 * topic that it names, by its stamp, or by its sequence. A target may send an event out before its author has reported
 * it, so a message that is not a clear match waits until every event that it could be is known.
 */
export class AuthoredSource implements EventSource {
  readonly logs = new StreamLogs(true);
  readonly endsAtMs = Infinity;
  readonly owesUnseen = true;
  readonly slackMs = 0;
  clockErrorMs = 0;

  readonly #settings: AuthorSettings;
  readonly #host: SourceHost;
  readonly #byStamp = new StampIndex();
  readonly #stamps = new StampEvidence();
  /**
   * Received events that wait to be identified. Their stamps already show whether the target keeps the run's stamps.
   */
  readonly #pending = new Map<ReceivedEvent, { readonly stampMs: number; readonly atMs: number }>();
  readonly #quoted = new QuotedCauses();
  readonly #sightings: EventRecord[] = [];
  #publishedThroughMs = -Infinity;

  constructor(settings: AuthorSettings, host: SourceHost) {
    this.#settings = settings;
    this.#host = host;
    this.logs.packer.onRetired = (block) => this.#byStamp.retire(block);
  }

  get isUnnumbered(): boolean {
    return !this.#settings.sequenced && this.#stamps.areReplaced;
  }

  learn({ records, cuts, publishedThroughMs }: EventNews, isOwedToAnyone: (record: EventRecord) => boolean): void {
    for (const record of records) {
      const log = this.logs.named(record.topic, record.author);
      const known = log.find(record.sequence);
      if (known !== undefined) {
        known.certain ||= record.certain;
        continue;
      }
      const entry = log.add(record);
      if (entry.position === 0 || entry.body?.shape !== log.newestThrough(entry.sequence - 1)?.body?.shape)
        this.#stamps.kinds.wrote(kindOf(entry.body?.values));
      this.#byStamp.add(entry);
      if (this.#stamps.wantsSamples && isOwedToAnyone(entry)) {
        this.#stamps.awaited(entry);
        this.logs.packer.kept.add(entry);
      }
    }
    for (const cut of cuts) this.#markUncertain(cut);
    this.#publishedThroughMs = publishedThroughMs;
    for (const [received, { stampMs, atMs }] of this.#pending) {
      const stamped = this.#withStamp(received, stampMs);
      if (stamped.length === 0 && this.#host.latest(atMs) >= publishedThroughMs) continue;
      this.#pending.delete(received);
      this.#recordStamp(received, stampMs, stamped);
    }
  }

  notePending(received: ReceivedEvent, startEpochMs: number, atMs: number): void {
    const pending = this.#pending;
    if (!this.#stamps.wantsEchoes || pending.size >= MOST_PENDING || Number.isNaN(received.sentAt)) return;
    if (!pending.has(received)) pending.set(received, { stampMs: received.sentAt - startEpochMs, atMs });
  }

  identify(received: ReceivedEvent, stampMs: number, label: number, receiver: Receiver, atMs: number): Identification {
    const stamps = this.#stamps;
    const areAllKnown = this.#host.latest(atMs) < this.#publishedThroughMs;
    const best = (entries: readonly Entry[]): Candidate | undefined =>
      this.#best(entries, received, stampMs, label, receiver, atMs);

    if (!stamps.areReplaced && !Number.isNaN(stampMs)) {
      const stamped = this.#withStamp(received, stampMs);
      const candidate = best(stamped);
      if (candidate?.isClear !== true && !areAllKnown) return 'wait';
      const isForeign = this.#recordStamp(received, stampMs, stamped);
      if (isForeign && !(candidate?.isClear && candidate.comparison?.present.length)) return 'chatter';
      if (candidate?.fits) {
        stamps.echoed(candidate.entry);
        const isNamed = label >= 0 || received.bodyTopic >= 0;
        if (!isNamed && stamped.some(({ topic }) => topic !== candidate.entry.topic)) this.#host.find('routingUnknown');
        return this.#accept(candidate, received, label, receiver);
      }
      if (!stamps.isDecided) {
        if (candidate === undefined || this.#mayBeRestamped(received, stampMs, receiver))
          stamps.unwritten(stampMs, this.#kindOf(received));
        if (atMs + ECHO_WITHIN_MS >= this.#publishedThroughMs) return 'wait';
        stamps.decide(this.#host.latest(atMs));
      }
      if (!stamps.areReplaced) {
        if (candidate !== undefined) return this.#accept(candidate, received, label, receiver);
        // A server may replay an earlier run's events, which have the same sequences as this run's.
        if (stampMs < 0 || !this.#settings.sequenced) return 'chatter';
      }
    }

    const named = received.bodyTopic >= 0 ? received.bodyTopic : label;
    if (named === OTHER_TOPIC) return 'chatter';
    // A heartbeat often has the newest sequence. It waits until all events are known, since the run may write such
    // bodies.
    const holder = received.holderOf(this.#settings.sequenced ? 'sequence' : 'sentAt');
    if (stamps.kinds.isHeartbeat(kindOf(holder))) return areAllKnown ? 'chatter' : 'wait';
    if (!this.#settings.sequenced) {
      this.clockErrorMs = Math.max(this.clockErrorMs, stampMs - atMs);
      this.#noteUnnamed(named, receiver);
      return 'unnumbered';
    }
    const topics = named === UNNAMED ? receiver.topics() : [named];
    const candidate = best(topics.flatMap((topic) => this.#withSequence(this.logs.of(topic), received.sequence)));
    const hasNoRival = topics.length === 1 && (!this.#settings.hasSeveralAuthors || candidate?.namesAuthor);
    if (!(candidate?.isClear && hasNoRival) && !areAllKnown) return 'wait';
    if (candidate === undefined) return 'chatter';
    this.#noteUnnamed(named, receiver);
    return this.#accept(candidate, received, label, receiver);
  }

  knowsThrough(_streams: readonly StreamLog[], untilMs: number): boolean {
    return this.#publishedThroughMs >= untilMs;
  }

  takeSightings(): EventRecord[] {
    return this.#sightings.splice(0);
  }

  /** What no viewer saw of a cut connection's writes is owed to nobody. Each worker tells the others what it saw. */
  #markUncertain({ topic, author, fromSequence, toSequence }: CutWrites): void {
    const log = this.logs.named(topic, author);
    for (let sequence = fromSequence; sequence <= toSequence; sequence++) {
      const entry = log.find(sequence);
      if (entry === undefined) continue;
      entry.certain = entry.isSeen;
      if (entry.isSeen) this.#sightings.push(recordOf(entry));
    }
  }

  /**
   * Takes a received event's stamp as evidence, whichever viewer got it. `stamped` are the run's events that have that
   * stamp. Gives whether the message is of a kind that does not bring the run's events.
   */
  #recordStamp(received: ReceivedEvent, stampMs: number, stamped: readonly Entry[]): boolean {
    const stamps = this.#stamps;
    const kind = this.#kindOf(received);
    if (kind !== '') {
      if (stamped.length === 0 || !stamps.kinds.isForeign(kind)) stamps.kinds.came(kind, stampMs, stamped.length > 0);
      if (stamps.kinds.isForeign(kind)) return true;
    }
    if (stamped.length === 0) stamps.unwritten(stampMs, kind);
    else if (stamps.wantsEchoes && !this.#hasDenseStamps(stampMs)) for (const entry of stamped) stamps.echoed(entry);
    return false;
  }

  /**
   * The kind of the message. It is empty where events have a sequence, which already sets them apart from other
   * messages.
   */
  #kindOf(received: ReceivedEvent): string {
    return this.#settings.sequenced ? '' : kindOf(received.holderOf('sentAt'));
  }

  /**
   * Whether the run has events in the milliseconds on both sides. A stamp that the server set may then match by chance.
   */
  #hasDenseStamps(stampMs: number): boolean {
    const wholeMs = Math.round(stampMs);
    return this.#byStamp.has(wholeMs - 1) && this.#byStamp.has(wholeMs + 1);
  }

  #noteUnnamed(named: number, receiver: Receiver): void {
    if (named !== UNNAMED) return;
    this.#host.find('routingUnknown');
    if (receiver.onlyTopic === UNNAMED) this.#host.find('topicsUnknown');
  }

  #withStamp({ sequence, bodyTopic }: ReceivedEvent, stampMs: number): Entry[] {
    // A stamp that was converted to fractional seconds and back may be off by a rounding error.
    const wholeMs = Math.round(stampMs);
    return Math.abs(stampMs - wholeMs) < 0.001 ? this.#byStamp.find(wholeMs, sequence, bodyTopic) : [];
  }

  #withSequence(streams: readonly StreamLog[], sequence: number): Entry[] {
    return streams.flatMap((stream) => stream.find(sequence) ?? []);
  }

  /** Whether a stamp that is another topic's may instead be the time at which the server took the viewer's own event. */
  #mayBeRestamped({ sequence }: ReceivedEvent, stampMs: number, receiver: Receiver): boolean {
    if (!this.#hasDenseStamps(stampMs)) return false;
    const streams = receiver.topics().flatMap((topic) => this.logs.of(topic));
    const own = Number.isNaN(sequence)
      ? streams.flatMap((stream) => stream.newestBefore('dueAtMs', stampMs) ?? [])
      : this.#withSequence(streams, sequence);
    return own.some(({ dueAtMs, acceptedAtMs }) => dueAtMs <= stampMs && stampMs <= this.#host.latest(acceptedAtMs));
  }

  #best(
    entries: readonly Entry[],
    received: ReceivedEvent,
    stampMs: number,
    label: number,
    receiver: Receiver,
    atMs: number,
  ): Candidate | undefined {
    let best: Candidate | undefined;
    for (const entry of entries) {
      if (entry.publishedAtMs > this.#host.latest(atMs)) continue;
      const need = label >= 0 && label !== entry.topic ? 0 : receiver.need(entry);
      const comparison = this.#compare(entry, received, stampMs);
      const isIntact = !comparison?.changed.length;
      const namesAuthor = received.author !== undefined && isAuthor(entry, received.author);
      const score =
        (isQuoted(entry, received, receiver) ? 32 : 0) +
        (need > 0 ? 16 : 0) +
        (isIntact ? 8 : 0) +
        (namesAuthor ? 4 : 0) +
        need;
      if (best !== undefined && score <= best.score) continue;
      best = { entry, comparison, fits: need > 0, namesAuthor, isClear: need > 1 && isIntact, score };
    }
    return best;
  }

  #compare({ body, dueAtMs }: Entry, received: ReceivedEvent, stampMs: number): Comparison | undefined {
    const anchor = body && this.#settings.bodies[body.shape]!.anchor;
    // A stamp of the server's own may well be in another object than the one that was written.
    if (anchor === undefined || (anchor === 'sentAt' && Math.round(stampMs) !== dueAtMs)) return undefined;
    const holder = received.holderOf(anchor);
    return holder && compareValues(body!.values ?? {}, holder);
  }

  #accept(
    { entry, comparison }: Candidate,
    received: ReceivedEvent,
    label: number,
    receiver: Receiver,
  ): Match | 'chatter' {
    if (isQuoted(entry, received, receiver)) return 'chatter';
    if (!entry.certain) {
      entry.certain = true;
      this.#sightings.push(recordOf(entry));
    }
    entry.isSeen = true;
    if (comparison === undefined) return { entry, label, dueAtMs: entry.dueAtMs, defect: undefined, change: undefined };
    const { shape } = entry.body!;
    this.#host.find('compared');
    for (const key of comparison.present) this.#host.find(`returned:${shape}:${key}`);
    const [key] = comparison.changed;
    const change = key === undefined ? undefined : this.#quoted.cause(key, describeChange(key, comparison));
    const defect = defectCounter(shape, comparison);
    return { entry, label, dueAtMs: entry.dueAtMs, defect, change: change ? `cause:corruptions:${change}` : undefined };
  }
}

/** A server that refuses or acknowledges a write often quotes it, or only its sequence, to its author. */
function isQuoted({ body, stream }: Entry, received: ReceivedEvent, receiver: Receiver): boolean {
  return received.readsAsError && !body?.readsAsError && stream.viewer === receiver.number;
}

/** A message names an author by its number, or by a text that the author wrote. */
function isAuthor({ author, body }: Entry, name: string): boolean {
  return author.endsWith(` ${name}`) || Object.values(body?.values ?? {}).includes(name);
}
