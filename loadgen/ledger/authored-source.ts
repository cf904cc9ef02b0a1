import { defectCounter } from '../tally/corruption.ts';
import type { BodyShape } from './body-shape.ts';
import type { CutWrites, EventNews, EventRecord } from './event-record.ts';
import {
  type Claim,
  type EventSource,
  type Identity,
  type Match,
  OTHER_TOPIC,
  type Receiver,
  recordOf,
  type SourceHost,
  UNNAMED,
} from './event-source.ts';
import { kindOf } from './message-kinds.ts';
import { StampEvidence } from './stamp-evidence.ts';
import { type Entry, type StreamLog, StreamLogs } from './stream-log.ts';
import { type Comparison, compareValues } from './written-body.ts';

/** How long the run's own stamps are given to come back, before a strange one is taken for the server's. */
const ECHO_WITHIN_MS = 1000;
const MOST_GLIMPSES = 1024;

export interface Authorship {
  readonly bodies: readonly BodyShape[];
  /** Whether messages carry a sequence. */
  readonly sequenced: boolean;
  /** Whether a topic may have more than one author. */
  readonly hasSeveralAuthors: boolean;
}

/** One event that a claim may be, for one viewer. */
interface Candidate {
  readonly entry: Entry;
  readonly comparison: Comparison | undefined;
  /** Whether the viewer holds its topic, and the message came under no other. */
  readonly fits: boolean;
  /** Whether the claim names its author. */
  readonly isSigned: boolean;
  /** Whether nothing speaks against it: it fits, the viewer lacks it, and no value in it has changed. */
  readonly isPlain: boolean;
  readonly score: number;
}

/**
 * The run wrote its own events, through its publisher or its viewers, so it can tell whose event a message is: by the
 * topic that it names, by its stamp, or by its sequence. A target may fan an event out before its author has told of
 * it, so whatever is not plainly in order waits until every event that it could be is known.
 */
export class AuthoredSource implements EventSource {
  readonly logs = new StreamLogs(true);
  readonly endsAtMs = Infinity;
  readonly owesUnseen = true;
  readonly slackMs = 0;
  clockErrorMs = 0;

  readonly #authorship: Authorship;
  readonly #host: SourceHost;
  readonly #byStamp = new Map<number, Entry | Entry[]>();
  readonly #stamps = new StampEvidence();
  /** Claims that are held, whose stamps are evidence all the same. */
  readonly #glimpses = new Map<Claim, { readonly stampMs: number; readonly atMs: number }>();
  #sightings: EventRecord[] = [];
  #publishedThroughMs = -Infinity;

  constructor(authorship: Authorship, host: SourceHost) {
    this.#authorship = authorship;
    this.#host = host;
  }

  get isUnnumbered(): boolean {
    return !this.#authorship.sequenced && this.#stamps.areReplaced;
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
      const others = this.#byStamp.get(entry.dueAtMs);
      if (Array.isArray(others)) others.push(entry);
      else this.#byStamp.set(entry.dueAtMs, others === undefined ? entry : [others, entry]);
      if (this.#stamps.wantsSamples && isOwedToAnyone(entry)) this.#stamps.awaited(entry);
    }
    for (const cut of cuts) this.#doubt(cut);
    this.#publishedThroughMs = publishedThroughMs;
    for (const [claim, { stampMs, atMs }] of this.#glimpses) {
      const stamped = this.#withStamp(claim, stampMs);
      if (stamped.length === 0 && this.#host.latest(atMs) >= publishedThroughMs) continue;
      this.#glimpses.delete(claim);
      this.#witness(claim, stampMs, stamped);
    }
  }

  glimpse(claim: Claim, startEpochMs: number, atMs: number): void {
    const glimpses = this.#glimpses;
    if (!this.#stamps.wantsEchoes || glimpses.size >= MOST_GLIMPSES || Number.isNaN(claim.sentAt)) return;
    if (!glimpses.has(claim)) glimpses.set(claim, { stampMs: claim.sentAt - startEpochMs, atMs });
  }

  identify(claim: Claim, stampMs: number, label: number, receiver: Receiver, atMs: number): Identity {
    const stamps = this.#stamps;
    const isTold = this.#host.latest(atMs) < this.#publishedThroughMs;
    const best = (entries: readonly Entry[]): Candidate | undefined =>
      this.#best(entries, claim, stampMs, label, receiver, atMs);

    if (!stamps.areReplaced && !Number.isNaN(stampMs)) {
      const stamped = this.#withStamp(claim, stampMs);
      const candidate = best(stamped);
      if (candidate?.isPlain !== true && !isTold) return 'wait';
      const isForeign = this.#witness(claim, stampMs, stamped);
      if (isForeign && !(candidate?.isPlain && candidate.comparison?.present.length)) return 'chatter';
      if (candidate?.fits) {
        stamps.echoed(candidate.entry);
        const isNamed = label >= 0 || claim.bodyTopic >= 0;
        if (!isNamed && stamped.some(({ topic }) => topic !== candidate.entry.topic)) this.#host.find('routingUnknown');
        return this.#accept(candidate, claim, label, receiver);
      }
      if (!stamps.isDecided) {
        if (candidate === undefined || this.#mayBeRestamped(claim, stampMs, receiver))
          stamps.strange(stampMs, this.#kindOf(claim));
        if (atMs + ECHO_WITHIN_MS >= this.#publishedThroughMs) return 'wait';
        stamps.weigh(this.#host.latest(atMs));
      }
      if (!stamps.areReplaced) {
        if (candidate !== undefined) return this.#accept(candidate, claim, label, receiver);
        // A server may replay an earlier run's events, which have the same sequences as this run's.
        if (stampMs < 0 || !this.#authorship.sequenced) return 'chatter';
      }
    }

    const named = claim.bodyTopic >= 0 ? claim.bodyTopic : label;
    if (named === OTHER_TOPIC) return 'chatter';
    // A heartbeat often has the head's sequence. Until all is told, the run may yet turn out to write such bodies.
    const holder = claim.holderOf(this.#authorship.sequenced ? 'sequence' : 'sentAt');
    if (stamps.kinds.isHeartbeat(kindOf(holder))) return isTold ? 'chatter' : 'wait';
    if (!this.#authorship.sequenced) {
      this.clockErrorMs = Math.max(this.clockErrorMs, stampMs - atMs);
      this.#noteUnnamed(named, receiver);
      return 'unnumbered';
    }
    const topics = named === UNNAMED ? receiver.topics() : [named];
    const candidate = best(topics.flatMap((topic) => this.#withSequence(this.logs.of(topic), claim.sequence)));
    const hasNoRival = topics.length === 1 && (!this.#authorship.hasSeveralAuthors || candidate?.isSigned);
    if (!(candidate?.isPlain && hasNoRival) && !isTold) return 'wait';
    if (candidate === undefined) return 'chatter';
    this.#noteUnnamed(named, receiver);
    return this.#accept(candidate, claim, label, receiver);
  }

  knowsThrough(_streams: readonly StreamLog[], untilMs: number): boolean {
    return this.#publishedThroughMs >= untilMs;
  }

  takeSightings(): EventRecord[] {
    const sightings = this.#sightings;
    this.#sightings = [];
    return sightings;
  }

  /** What no viewer saw of a cut connection's writes is owed to nobody. Each worker tells the others what it saw. */
  #doubt({ topic, author, fromSequence, toSequence }: CutWrites): void {
    const log = this.logs.named(topic, author);
    for (let sequence = fromSequence; sequence <= toSequence; sequence++) {
      const entry = log.find(sequence);
      if (entry === undefined) continue;
      entry.certain = entry.isSeen;
      if (entry.isSeen) this.#sightings.push(recordOf(entry));
    }
  }

  /**
   * Takes a claim's stamp as evidence, whichever viewer got it. `stamped` are the events that have that stamp. Gives
   * whether the claim is of a kind that does not bring the run's events.
   */
  #witness(claim: Claim, stampMs: number, stamped: readonly Entry[]): boolean {
    const stamps = this.#stamps;
    const kind = this.#kindOf(claim);
    if (kind !== '') {
      if (stamped.length === 0 || !stamps.kinds.isForeign(kind)) stamps.kinds.came(kind, stampMs, stamped.length > 0);
      if (stamps.kinds.isForeign(kind)) return true;
    }
    if (stamped.length === 0) stamps.strange(stampMs, kind);
    else if (!this.#isCrowded(stampMs)) for (const entry of stamped) stamps.echoed(entry);
    return false;
  }

  /** Empty where events have a sequence, which sets them apart from other messages. */
  #kindOf(claim: Claim): string {
    return this.#authorship.sequenced ? '' : kindOf(claim.holderOf('sentAt'));
  }

  /** Where every millisecond has an event, a stamp of the server's own is one of the run's too. */
  #isCrowded(stampMs: number): boolean {
    const wholeMs = Math.round(stampMs);
    return this.#byStamp.has(wholeMs - 1) && this.#byStamp.has(wholeMs + 1);
  }

  #noteUnnamed(named: number, receiver: Receiver): void {
    if (named !== UNNAMED) return;
    this.#host.find('routingUnknown');
    if (receiver.onlyTopic === UNNAMED) this.#host.find('topicsUnknown');
  }

  #withStamp({ sequence, bodyTopic }: Claim, stampMs: number): Entry[] {
    // A stamp that went through seconds as a fraction may come back a hair off.
    const wholeMs = Math.round(stampMs);
    const found = Math.abs(stampMs - wholeMs) < 0.001 ? this.#byStamp.get(wholeMs) : undefined;
    return [found ?? []]
      .flat()
      .filter(
        (entry) =>
          (Number.isNaN(sequence) || entry.sequence === sequence) && (bodyTopic < 0 || entry.topic === bodyTopic),
      );
  }

  #withSequence(streams: readonly StreamLog[], sequence: number): Entry[] {
    return streams.flatMap((stream) => stream.find(sequence) ?? []);
  }

  /** Whether a stamp that is another topic's may instead be the time at which the server took the viewer's own event. */
  #mayBeRestamped({ sequence }: Claim, stampMs: number, receiver: Receiver): boolean {
    if (!this.#isCrowded(stampMs)) return false;
    const streams = receiver.topics().flatMap((topic) => this.logs.of(topic));
    const own = Number.isNaN(sequence)
      ? streams.flatMap((stream) => stream.newestBefore('dueAtMs', stampMs) ?? [])
      : this.#withSequence(streams, sequence);
    return own.some(({ dueAtMs, acceptedAtMs }) => dueAtMs <= stampMs && stampMs <= this.#host.latest(acceptedAtMs));
  }

  #best(
    entries: readonly Entry[],
    claim: Claim,
    stampMs: number,
    label: number,
    receiver: Receiver,
    atMs: number,
  ): Candidate | undefined {
    let best: Candidate | undefined;
    for (const entry of entries) {
      if (entry.publishedAtMs > this.#host.latest(atMs)) continue;
      const need = label >= 0 && label !== entry.topic ? 0 : receiver.need(entry);
      const comparison = this.#compare(entry, claim, stampMs);
      const isIntact = !comparison?.changed.length;
      const isSigned = claim.author !== undefined && isAuthor(entry, claim.author);
      const score =
        (isQuoted(entry, claim, receiver) ? 32 : 0) +
        (need > 0 ? 16 : 0) +
        (isIntact ? 8 : 0) +
        (isSigned ? 4 : 0) +
        need;
      if (best !== undefined && score <= best.score) continue;
      best = { entry, comparison, fits: need > 0, isSigned, isPlain: need > 1 && isIntact, score };
    }
    return best;
  }

  #compare({ body, dueAtMs }: Entry, claim: Claim, stampMs: number): Comparison | undefined {
    const anchor = body && this.#authorship.bodies[body.shape]!.anchor;
    // A stamp of the server's own may well be in another object than the one that was written.
    if (anchor === undefined || (anchor === 'sentAt' && Math.round(stampMs) !== dueAtMs)) return undefined;
    const holder = claim.holderOf(anchor);
    return holder && compareValues(body!.values ?? {}, holder);
  }

  #accept({ entry, comparison }: Candidate, claim: Claim, label: number, receiver: Receiver): Match | 'chatter' {
    if (isQuoted(entry, claim, receiver)) return 'chatter';
    if (!entry.certain) {
      entry.certain = true;
      this.#sightings.push(recordOf(entry));
    }
    entry.isSeen = true;
    if (comparison === undefined) return { entry, label, dueAtMs: entry.dueAtMs, defect: undefined };
    const { shape } = entry.body!;
    this.#host.find('compared');
    for (const key of comparison.present) this.#host.find(`returned:${shape}:${key}`);
    return { entry, label, dueAtMs: entry.dueAtMs, defect: defectCounter(shape, comparison) };
  }
}

/** A server that refuses or acknowledges a write often quotes it, or only its sequence, to its author. */
function isQuoted({ body, stream }: Entry, claim: Claim, receiver: Receiver): boolean {
  return claim.readsAsError && !body?.readsAsError && stream.viewer === receiver.number;
}

/** A message names an author by its number, or by a text that the author wrote. */
function isAuthor({ author, body }: Entry, name: string): boolean {
  return author.endsWith(` ${name}`) || Object.values(body?.values ?? {}).includes(name);
}
