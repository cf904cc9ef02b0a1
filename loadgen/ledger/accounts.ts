import type { Outcome, Recorder } from '../tally/tally.ts';
import type { EventSource, Finding, Match } from './event-source.ts';
import type { Range } from './range-sets.ts';
import { StreamCursors } from './stream-cursors.ts';
import type { Entry, StreamLog, Visit } from './stream-log.ts';
import type { Subscriptions } from './subscriptions.ts';
import type { Wrongs } from './wrongs.ts';

/** A viewer that waited longer than this for an event was held up by something. */
export const LATE_MS = 500;

/** `behind` lacks the newest event of its topic, and `gaps` has that one or a later one but lacks an earlier one. */
export type DeliveryStatus = 'current' | 'gaps' | 'behind';

export interface AccountRules {
  readonly latestOnly: boolean;
  /** Whether an author is owed its own events. */
  readonly echo: boolean;
  /** By viewer: its number in the run, which is its name as an author. */
  readonly number: ArrayLike<number>;
  /** The viewer that holds each subscription. */
  readonly viewerOf: ArrayLike<number>;
}

export interface AccountHost {
  readonly recorder: Recorder;
  readonly wrongs: Wrongs;
  find(finding: Finding): void;
  latest(atMs: number): number;
}

/** Is told how long viewers go without what they are owed. */
export interface WaitListener {
  /** The viewer got an event, or something that takes its place. `lagMs` of the wait was the generator's doing. */
  waited(viewer: number, dueAtMs: number, atMs: number, lagMs: number): void;
  /** The viewer's picture was out of date until this time. */
  wasStale(viewer: number, untilMs: number): void;
}

/** A snapshot that claimed more than was known when it came. */
interface OpenSnapshot {
  readonly sequence: number;
  readonly atMs: number;
  readonly lagMs: number;
}

/** Gives each event that a subscription is owed exactly one outcome. */
export class Accounts {
  readonly #rules: AccountRules;
  readonly #source: EventSource;
  readonly #subscriptions: Subscriptions;
  readonly #host: AccountHost;
  readonly #recorder: Recorder;
  readonly #wrongs: Wrongs;
  readonly #keepsTopics: boolean;
  /** The cursors of each stream, by the stream's index. */
  readonly #cursors: (StreamCursors | undefined)[] = [];
  readonly #openSnapshots = new Map<number, OpenSnapshot>();
  /** By viewer: when its current connection was begun, unless that is its first. */
  readonly #reconnectedAtMs: Float64Array;
  readonly #troubledAtMs: Float64Array;
  /** The newest stamp that each subscription has had. It is kept only where events are unnumbered. */
  #newestStampMs: Float64Array | undefined;
  #hasSnapshots = false;
  #waits: WaitListener | undefined;
  /** Only older deliveries need a closer look, so that the hot path has one comparison with or without a listener. */
  #notableAgeMs = LATE_MS;
  #lastStampMs: Float64Array | undefined;
  #lastArrivalMs: Float64Array | undefined;

  constructor(rules: AccountRules, source: EventSource, subscriptions: Subscriptions, host: AccountHost) {
    this.#rules = rules;
    this.#source = source;
    this.#subscriptions = subscriptions;
    this.#host = host;
    this.#recorder = host.recorder;
    this.#wrongs = host.wrongs;
    this.#keepsTopics = host.wrongs.keepsTopics;
    this.#reconnectedAtMs = new Float64Array(rules.number.length).fill(-Infinity);
    this.#troubledAtMs = new Float64Array(rules.number.length).fill(-Infinity);
  }

  /** When an event last came to the viewer late, twice, out of order or after a gap. */
  troubledAtMs(viewer: number): number {
    return this.#troubledAtMs[viewer]!;
  }

  tellWaits(listener: WaitListener | undefined): void {
    this.#waits = listener;
    this.#notableAgeMs = listener === undefined ? LATE_MS : -1;
  }

  /** Resets a viewer's index, which an earlier viewer may have used. */
  begin(viewer: number): void {
    this.#reconnectedAtMs[viewer] = -Infinity;
    this.#troubledAtMs[viewer] = -Infinity;
  }

  /** Whether the event is newer than all that the subscription has of its stream. */
  isAhead(subscription: number, { stream, position }: Entry): boolean {
    return position > this.#cursorsOf(stream).through(this.#subscriptions.place(subscription));
  }

  /** Gives how much the subscription needs the event, as `Receiver.need` defines it. */
  need(subscription: number, { stream, position, publishedAtMs }: Entry): number {
    const cursors = this.#cursorsOf(stream);
    const place = this.#subscriptions.place(subscription);
    if (!cursors.lacks(place, position) || this.#isOwnAndUnsent(subscription, stream)) return 1;
    if (position === cursors.through(place) + 1 && publishedAtMs >= this.#subscriptions.askedAtMs(subscription))
      return 3;
    return position === Math.max(cursors.through(place) + 1, this.#firstPosition(subscription, stream)) ? 3 : 2;
  }

  /**
   * The hot path, which allocates nothing. It does what `arrived` would for an intact event that is owed and next in
   * order. For any other it changes nothing and gives false.
   */
  arrivedNext(
    viewer: number,
    subscription: number,
    { entry, dueAtMs, defect }: Match,
    atMs: number,
    lagMs: number,
  ): boolean {
    const cursors = this.#cursors[entry.stream.index];
    const place = this.#subscriptions.place(subscription);
    if (cursors === undefined || entry.position !== cursors.through(place) + 1 || !this.#isOwed(subscription, entry))
      return false;
    if (defect !== undefined || this.#openSnapshots.size > 0 || entry.publishedAtMs < this.#reconnectedAtMs[viewer]!)
      return false;
    cursors.advance(place, entry.position);
    this.#credit(viewer, entry.topic, 'delivered', Math.min(dueAtMs, atMs), entry.tag, atMs, lagMs + entry.lagMs, 1);
    return true;
  }

  /** An event came on the connection. Gives whether it was new. */
  arrived(viewer: number, subscription: number, match: Match, atMs: number, lagMs: number): boolean {
    const { entry } = match;
    const { stream, position } = entry;
    const cursors = this.#cursorsOf(stream);
    const place = this.#subscriptions.place(subscription);
    if (this.#openSnapshots.size > 0 && this.#isDiscarded(subscription, entry)) return false;
    this.#subscriptions.prove(subscription, entry.publishedAtMs, atMs);
    const isOwed = this.#isOwed(subscription, entry);
    const through = cursors.through(place);
    if (position > through) {
      if (position > through + 1) this.#skipTo(viewer, subscription, entry, atMs, lagMs);
      cursors.advance(place, position);
    } else {
      const disorder = cursors.hearAgain(place, position);
      if (disorder !== undefined && isOwed) {
        this.#recorder.count(viewer, disorder, entry.dueAtMs, 1);
        this.#wrongs.note(subscription, disorder, entry.topic, entry.dueAtMs, 1);
        this.#troubledAtMs[viewer] = atMs;
      }
      if (!cursors.fill(place, position)) return false;
    }
    if (isOwed) {
      const outcome = entry.publishedAtMs < this.#reconnectedAtMs[viewer]! ? 'recovered' : 'delivered';
      const dueAtMs = Math.min(match.dueAtMs, atMs);
      this.#credit(viewer, entry.topic, outcome, dueAtMs, entry.tag, atMs, lagMs + entry.lagMs, 1);
      if (match.defect !== undefined) {
        this.#recorder.count(viewer, match.defect, dueAtMs, 1);
        this.#wrongs.note(subscription, match.defect, entry.topic, dueAtMs, 1);
        if (match.change !== undefined) this.#recorder.count(viewer, match.change, dueAtMs, 1);
      }
    }
    return position > through;
  }

  /** An event came that cannot be told from the others of its topic. Gives whether its stamp follows the last one. */
  arrivedUnnumbered(viewer: number, subscription: number, stampMs: number, atMs: number, lagMs: number): boolean {
    const sentAtMs = Math.min(stampMs, atMs);
    this.#newestStampMs ??= new Float64Array(this.#rules.viewerOf.length).fill(-Infinity);
    this.#lastStampMs ??= new Float64Array(this.#rules.viewerOf.length).fill(-Infinity);
    // After the target's clock has stepped back, no stamp is the newest, though each is new.
    const isNew = stampMs > this.#lastStampMs[subscription]!;
    this.#lastStampMs[subscription] = stampMs;
    this.#lastArrivalMs ??= new Float64Array(this.#rules.viewerOf.length).fill(-Infinity);
    this.#lastArrivalMs[subscription] = atMs;
    if (sentAtMs > this.#newestStampMs[subscription]!) this.#newestStampMs[subscription] = sentAtMs;
    this.#subscriptions.prove(subscription, sentAtMs, atMs);
    if (this.#subscriptions.spans(subscription, sentAtMs))
      this.#credit(viewer, this.#subscriptions.topic(subscription), 'delivered', sentAtMs, undefined, atMs, lagMs, 1);
    return isNew;
  }

  /** What the viewer now gets from before `atMs` is a replay, and may overlap with what it had. */
  reconnected(viewer: number, atMs: number): void {
    this.#reconnectedAtMs[viewer] = atMs;
    for (const subscription of this.#subscriptions.of(viewer)) {
      const place = this.#subscriptions.place(subscription);
      for (const stream of this.#streamsOf(subscription))
        this.#cursorsOf(stream).reconnect(place, this.#firstPosition(subscription, stream));
    }
  }

  /** The subscription took a snapshot that says it covers all up to `sequence`. */
  covered(subscription: number, sequence: number, atMs: number, lagMs: number): void {
    this.#hasSnapshots = true;
    this.#applySnapshot(subscription);
    const newest = Math.max(0, ...this.#streamsOf(subscription).map(({ head }) => head?.sequence ?? 0));
    const snapshot = { sequence, atMs, lagMs };
    const isWhole = this.#cover(subscription, snapshot);
    if (sequence > newest || !isWhole) this.#openSnapshots.set(subscription, snapshot);
    else this.#openSnapshots.delete(subscription);
  }

  /** Whether the subscription has the known events that it is owed and that were due in this span. */
  deliveryStatus(subscription: number, dueFromMs: number, dueByMs: number): DeliveryStatus {
    this.#applySnapshot(subscription);
    const place = this.#subscriptions.place(subscription);
    const untilMs = this.#subscriptions.untilMs(subscription);
    let newest: Entry | undefined;
    let isLacking = false;
    let lacksNewest = false;
    for (const stream of this.#streamsOf(subscription)) {
      const byDue = stream.newestBefore('dueAtMs', dueByMs);
      const last =
        byDue !== undefined && byDue.publishedAtMs >= untilMs ? stream.newestBefore('publishedAtMs', untilMs) : byDue;
      if (last === undefined || last.dueAtMs < dueFromMs || !this.#isOwed(subscription, last)) continue;
      const cursors = this.#cursorsOf(stream);
      const lacksLast = this.#source.isUnnumbered
        ? (this.#newestStampMs?.[subscription] ?? -Infinity) < last.dueAtMs - 1
        : cursors.lacks(place, last.position);
      const hasLater = !this.#source.isUnnumbered && cursors.through(place) > last.position;
      if (newest === undefined || last.dueAtMs > newest.dueAtMs) [newest, lacksNewest] = [last, lacksLast && !hasLater];
      isLacking ||= lacksLast || (!this.#source.isUnnumbered && this.#hasOwedHole(subscription, last, dueFromMs));
    }
    return lacksNewest ? 'behind' : isLacking ? 'gaps' : 'current';
  }

  /** Whatever the subscription is still owed is lost. Gives the sequences, as ranges, and frees its cursors. */
  settle(subscription: number, atMs: number): Range[] {
    this.#applySnapshot(subscription);
    this.#openSnapshots.delete(subscription);
    const viewer = this.#rules.viewerOf[subscription]!;
    const untilMs = this.#subscriptions.untilMs(subscription);
    if (this.#waits !== undefined && this.deliveryStatus(subscription, -Infinity, untilMs - LATE_MS) === 'behind')
      this.#waits.wasStale(viewer, Math.min(untilMs, atMs));
    const missed: Range[] = [];
    for (const stream of this.#streamsOf(subscription)) {
      const newest = this.#source.isUnnumbered ? undefined : stream.newestBefore('publishedAtMs', untilMs);
      const start = missed.length;
      if (untilMs === Infinity && this.#isStarved(subscription, stream)) this.#host.find('viewerStarved');
      this.#take(subscription, stream, newest?.position ?? -1, (entry, from, weight, doubtMs) => {
        this.#credit(viewer, entry.topic, 'lost', entry.dueAtMs, entry.tag, atMs, entry.lagMs + doubtMs, weight);
        this.#wrongs.note(subscription, 'lost', entry.topic, entry.dueAtMs, weight);
        const last = missed.length > start ? missed.at(-1) : undefined;
        if (last?.[1] === from - 1) last[1] += weight;
        else missed.push([from, from + weight - 1]);
      });
      this.#cursorsOf(stream).clear(this.#subscriptions.place(subscription));
    }
    if (this.#newestStampMs !== undefined) this.#newestStampMs[subscription] = -Infinity;
    if (this.#lastStampMs !== undefined) this.#lastStampMs[subscription] = -Infinity;
    return missed;
  }

  /** Forgets skipped numbers from before this time that no event has turned up for. */
  dropEmptyHoles(beforeMs: number): void {
    for (const stream of this.#source.logs.all)
      this.#cursors[stream.index]?.dropEmptyHoles(
        stream,
        stream.newestBefore('acceptedAtMs', beforeMs)?.position ?? -1,
      );
  }

  #streamsOf(subscription: number): readonly StreamLog[] {
    return this.#source.logs.of(this.#subscriptions.topic(subscription));
  }

  #cursorsOf({ index, first }: StreamLog): StreamCursors {
    const cursors = this.#cursors;
    while (cursors.length <= index) cursors.push(undefined);
    cursors[index] ??= new StreamCursors(this.#rules.latestOnly);
    if (first !== undefined) cursors[index].startAt(first.position, this.#hasSnapshots);
    return cursors[index];
  }

  #isOwed(subscription: number, entry: Entry): boolean {
    return (
      entry.certain &&
      this.#subscriptions.spans(subscription, entry.publishedAtMs) &&
      !this.#isOwnAndUnsent(subscription, entry.stream)
    );
  }

  #isOwnAndUnsent(subscription: number, { viewer }: StreamLog): boolean {
    const { echo, number, viewerOf } = this.#rules;
    return !echo && viewer === number[viewerOf[subscription]!];
  }

  /** The first position of the stream that can be owed to the subscription. */
  #firstPosition(subscription: number, stream: StreamLog): number {
    const before = stream.newestBefore('publishedAtMs', this.#subscriptions.askedAtMs(subscription));
    return before === undefined ? (stream.first?.position ?? 0) : before.position + 1;
  }

  /** Whether nothing has come since the stream's first event for the subscription, though its newest is owed. */
  #isStarved(subscription: number, stream: StreamLog): boolean {
    const { head } = stream;
    if (head === undefined || !this.#isOwed(subscription, head)) return false;
    const before = stream.newestBefore('publishedAtMs', this.#subscriptions.askedAtMs(subscription));
    const first = before === undefined ? stream.first! : stream.after(before)!;
    return (
      this.#cursorsOf(stream).through(this.#subscriptions.place(subscription)) < first.position &&
      (this.#lastArrivalMs?.[subscription] ?? -Infinity) < first.publishedAtMs
    );
  }

  #skipTo(viewer: number, subscription: number, { stream, position }: Entry, atMs: number, lagMs: number): void {
    const cursors = this.#cursorsOf(stream);
    const place = this.#subscriptions.place(subscription);
    const through = cursors.through(place);
    const from = Math.max(through + 1, this.#firstPosition(subscription, stream));
    if (from >= position) return;
    if (this.#rules.latestOnly) this.#creditThrough(subscription, stream, position - 1, 'superseded', atMs, lagMs);
    else {
      cursors.skip(place, from, position - 1);
      if (through >= 0 && this.#source.owesUnseen) this.#troubledAtMs[viewer] = atMs;
      if (this.#waits === undefined || !this.#isAnyOwed(subscription, stream, [from, position - 1], -Infinity)) return;
      this.#troubledAtMs[viewer] = atMs;
      this.#waits.wasStale(viewer, atMs);
    }
  }

  #hasOwedHole(subscription: number, last: Entry, dueFromMs: number): boolean {
    const holes = this.#cursorsOf(last.stream).holes(this.#subscriptions.place(subscription));
    return (
      holes.findLastIndex(([from, to]) =>
        this.#isAnyOwed(subscription, last.stream, [from, Math.min(to, last.position)], dueFromMs),
      ) >= 0
    );
  }

  #isAnyOwed(subscription: number, stream: StreamLog, [from, to]: Range, dueFromMs: number): boolean {
    let isFound = false;
    // The newest event of a range is the likeliest to be owed, and spares a walk over all of it.
    for (const start of [to, from]) {
      if (isFound || start < from) continue;
      this.#forEachOwed(subscription, stream, [start, to], ({ dueAtMs }) => {
        isFound ||= dueAtMs >= dueFromMs;
      });
    }
    return isFound;
  }

  /**
   * Credits the events that a snapshot covers. It cannot cover an event that was published after it came, and the
   * result is false if it claimed one.
   */
  #cover(subscription: number, { sequence, atMs, lagMs }: OpenSnapshot): boolean {
    const latestMs = this.#host.latest(atMs) + this.#source.slackMs;
    let isWhole = true;
    for (const stream of this.#streamsOf(subscription)) {
      const claimed = stream.newestThrough(sequence);
      const isAhead = claimed !== undefined && claimed.publishedAtMs > latestMs;
      const newest = isAhead ? stream.newestBefore('publishedAtMs', latestMs) : claimed;
      isWhole &&= !isAhead;
      if (newest === undefined) continue;
      // In a watched stream it also covers the numbers after that event which no viewer saw.
      const unseen = isAhead
        ? 0
        : Math.min(
            sequence - newest.sequence,
            (stream.after(newest)?.position ?? newest.position + 1) - newest.position - 1,
          );
      this.#creditThrough(subscription, stream, newest.position + unseen, 'recovered', atMs, lagMs);
    }
    return isWhole;
  }

  /** Applies an open snapshot again, since events that it covered may become known only after it came. */
  #applySnapshot(subscription: number): void {
    const snapshot = this.#openSnapshots.get(subscription);
    if (snapshot !== undefined && !this.#cover(subscription, snapshot)) this.#host.find('snapshotAhead');
  }

  /** A viewer throws away an event that its snapshot said it had, though that was published after the snapshot. */
  #isDiscarded(subscription: number, entry: Entry): boolean {
    const snapshot = this.#openSnapshots.get(subscription);
    if (snapshot === undefined) return false;
    this.#applySnapshot(subscription);
    if (entry.sequence <= snapshot.sequence) return this.isAhead(subscription, entry);
    this.#openSnapshots.delete(subscription);
    return false;
  }

  #creditThrough(
    subscription: number,
    stream: StreamLog,
    last: number,
    outcome: Outcome,
    atMs: number,
    lagMs: number,
  ): void {
    const viewer = this.#rules.viewerOf[subscription]!;
    this.#take(subscription, stream, last, (entry, _from, weight, doubtMs) => {
      this.#credit(viewer, entry.topic, outcome, entry.dueAtMs, entry.tag, atMs, lagMs + entry.lagMs + doubtMs, weight);
    });
  }

  /** Visits the owed events up to a position that have had no outcome. The visit must give them one. */
  #take(subscription: number, stream: StreamLog, last: number, visit: Visit): void {
    const place = this.#subscriptions.place(subscription);
    for (const range of this.#cursorsOf(stream).takeThrough(place, this.#firstPosition(subscription, stream), last))
      this.#forEachOwed(subscription, stream, range, visit);
  }

  #forEachOwed(subscription: number, stream: StreamLog, [from, to]: Range, visit: Visit): void {
    stream.forEach(from, to, (entry, sequence, weight, doubtMs) => {
      const exists = sequence === entry.sequence || this.#source.owesUnseen;
      if (exists && this.#isOwed(subscription, entry)) visit(entry, sequence, weight, doubtMs);
    });
  }

  #credit(
    viewer: number,
    topic: number,
    outcome: Outcome,
    dueAtMs: number,
    tag: string | undefined,
    atMs: number,
    lagMs: number,
    weight: number,
  ): void {
    const ageMs = atMs - dueAtMs;
    if (ageMs > this.#notableAgeMs) {
      if (ageMs > LATE_MS) this.#troubledAtMs[viewer] = atMs;
      if (outcome !== 'lost') this.#waits?.waited(viewer, dueAtMs, atMs, lagMs);
    }
    if (this.#keepsTopics && outcome !== 'lost') this.#wrongs.arrived(topic, ageMs, weight);
    this.#recorder.delivery(viewer, outcome, tag, dueAtMs, ageMs, lagMs, weight);
  }
}
