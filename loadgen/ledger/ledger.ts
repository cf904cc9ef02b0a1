import type { Recorder } from '../tally/tally.ts';
import { type AccountRules, Accounts, type DeliveryStatus, type WaitListener } from './accounts.ts';
import { type EventNews, type EventRecord, NOTHING_MORE, type Progress } from './event-record.ts';
import type { EventSource, Finding, ReceivedEvent, SourceHost } from './event-source.ts';
import { type ApplyObservation, HeldObservations } from './held-observations.ts';
import { LeftTopics } from './left-topics.ts';
import type { Range } from './range-sets.ts';
import { NO_SUBSCRIPTION, Subscriptions } from './subscriptions.ts';
import { ViewerReceiver } from './viewer-receiver.ts';
import { ViewerSilences } from './viewer-silences.ts';
import { Wrongs } from './wrongs.ts';

/** Two processes read one clock a little differently. */
export const CLOCK_SLACK_MS = 2;
/** A number that a stream skipped is forgotten after this long, where it most likely went to another stream. */
const SKIPPED_NUMBER_MS = 3000;

export interface LedgerLayout extends AccountRules {
  /** A viewer's subscriptions are those from `firstSubscription[viewer]` up to the next viewer's first. */
  readonly firstSubscription: Uint32Array;
  /** How many topics the run has. */
  readonly topics: number;
  readonly durationMs: number;
  readonly drainMs: number;
  readonly maxSilenceMs: number | undefined;
  hasPoorLink(viewer: number): boolean;
  /** Whether the viewer holds one topic and never changes it. */
  keepsOneTopic(viewer: number): boolean;
}

/** What the ledger has learned since its last report to the controller. */
export interface LedgerReport {
  readonly sightings: readonly EventRecord[];
  readonly findings: readonly Finding[];
  readonly clockErrorMs: number;
}

/** This stands in place of a subscription for an event that the viewer's own wildcard asked for. */
const BY_WILDCARD = -2;
const NOT_OWED = 'cause:passedOver:it is not an event of this run that the viewer was owed';

/**
 * Accounts for every event that each of a worker's viewers is owed. It only watches: nothing here changes what a viewer
 * does, and it has no clock or socket of its own. Times count from the start of the run.
 */
export class Ledger {
  readonly wrongs: Wrongs;
  readonly #layout: LedgerLayout;
  readonly #recorder: Recorder;
  readonly #source: EventSource;
  readonly #subscriptions: Subscriptions;
  readonly #accounts: Accounts;
  readonly #held: HeldObservations;
  readonly #receiver: ViewerReceiver;
  readonly #left: LeftTopics;
  readonly #silences: ViewerSilences | undefined;
  readonly #findings = new Set<Finding>();
  #reportedFindings = 0;
  #progress: Progress = {
    publishedThroughMs: -Infinity,
    dueThroughMs: -Infinity,
    activeThroughMs: -Infinity,
    isSilent: false,
  };
  #startEpochMs = 0;
  #clockMarginMs = 0;
  #holesDroppedAtMs = 0;

  constructor(layout: LedgerLayout, makeSource: (host: SourceHost) => EventSource, recorder: Recorder) {
    const { maxSilenceMs, durationMs, hasPoorLink, viewerOf } = layout;
    this.wrongs = new Wrongs(layout.topics);
    const host = {
      recorder,
      wrongs: this.wrongs,
      find: (finding: Finding): void => void this.#findings.add(finding),
      latest: (atMs: number): number => atMs + CLOCK_SLACK_MS + this.#clockMarginMs,
    };
    this.#layout = layout;
    this.#recorder = recorder;
    this.#source = makeSource(host);
    this.#subscriptions = new Subscriptions(layout.firstSubscription);
    this.#accounts = new Accounts(layout, this.#source, this.#subscriptions, host);
    this.#held = new HeldObservations(layout.number.length);
    this.#receiver = new ViewerReceiver(layout, this.#subscriptions, this.#accounts);
    this.#left = new LeftTopics(layout.drainMs);
    if (maxSilenceMs !== undefined)
      this.#silences = new ViewerSilences(
        { maxSilenceMs, durationMs, hasPoorLink },
        this.#subscriptions,
        viewerOf.length,
        recorder,
      );
  }

  get progress(): Progress {
    return this.#progress;
  }

  /** How far this clock may be from an author's. An event is owed only if it surely followed the subscription. */
  get clockMarginMs(): number {
    return this.#clockMarginMs;
  }

  /** The topics on which a viewer's silence was counted. */
  get silentTopics(): number[] {
    return this.#silences?.topics ?? [];
  }

  /** `epochMs` is the start of the run, on the clock that stamps events. */
  start(epochMs: number): void {
    this.#startEpochMs = epochMs;
  }

  widenClockMargin(marginMs: number): void {
    this.#clockMarginMs = marginMs;
  }

  learn({ records, cuts, ...progress }: EventNews): void {
    this.#source.learn({ records, cuts, ...progress }, (record) => this.#subscriptions.isOwedToAnyone(record));
    this.#progress = progress;
    this.#held.release(this.#apply);
    this.#source.logs.packer.pack(progress.publishedThroughMs, records.length);
    const beforeMs = progress.publishedThroughMs - SKIPPED_NUMBER_MS;
    if (this.#source.owesUnseen || beforeMs < this.#holesDroppedAtMs + 1000 || beforeMs === Infinity) return;
    this.#holesDroppedAtMs = beforeMs;
    this.#accounts.dropEmptyHoles(beforeMs);
  }

  /** Tells the ledger that no more events will be reported, so that nothing waits for them any longer. */
  seal(): void {
    this.learn({ records: [], cuts: [], ...NOTHING_MORE });
  }

  takeReport(): LedgerReport {
    if (this.#source.isUnnumbered) this.#findings.add('lossUnknown');
    const findings =
      this.#findings.size > this.#reportedFindings ? [...this.#findings].slice(this.#reportedFindings) : [];
    this.#reportedFindings = this.#findings.size;
    return { sightings: this.#source.takeSightings(), findings, clockErrorMs: this.#source.clockErrorMs };
  }

  /** A viewer arrives. It may have the place of one whose subscriptions have all been settled. */
  arrive(viewer: number): void {
    this.#accounts.begin(viewer);
  }

  /** The viewer means to hold this topic until `untilMs`. It is owed nothing before `subscribed`. */
  hold(subscription: number, topic: number, untilMs: number): void {
    this.#subscriptions.open(subscription, topic, Math.min(untilMs, this.#source.endsAtMs));
  }

  /** The server confirmed the subscription or, where nothing confirms one, was asked for it. Only the first counts. */
  subscribed(subscription: number, atMs: number, isConfirmed: boolean): void {
    if (this.#subscriptions.begin(subscription, atMs + this.#clockMarginMs, isConfirmed))
      this.#silences?.begin(subscription, atMs);
  }

  /** The server turned the viewer away before its first subscriptions were in force, so they were never made. */
  refused(viewer: number): void {
    for (const subscription of this.#subscriptions.of(viewer)) {
      this.#subscriptions.withdraw(subscription);
      this.#silences?.withdraw(subscription);
    }
  }

  /** Nothing that is published from this time on is owed to the subscription. */
  endBy(subscription: number, atMs: number): void {
    this.#subscriptions.endBy(subscription, atMs);
  }

  /** The viewer has a new connection, which it began at `atMs`. */
  reconnected(viewer: number, atMs: number): void {
    if (this.wasSubscribed(viewer)) this.#observe(viewer, NO_SUBSCRIPTION, undefined, NaN, atMs, 0);
  }

  /**
   * The hot path, which allocates nothing for an event that is next in order and that another viewer has had. `label`
   * is the topic that the message came under. `isByWildcard` says that the viewer asked for it whatever its topic.
   */
  event(
    viewer: number,
    received: ReceivedEvent,
    label: number,
    isByWildcard: boolean,
    atMs: number,
    lagMs: number,
  ): void {
    const { match } = received;
    const errorMs = lagMs + received.stampErrorMs;
    const isKnown = match !== undefined && match.label === label && !this.#held.has(viewer);
    const subscription = isKnown ? this.#subscriptions.find(viewer, match.entry.topic) : NO_SUBSCRIPTION;
    if (subscription !== NO_SUBSCRIPTION && this.#accounts.arrivedNext(viewer, subscription, match!, atMs, errorMs))
      this.#silences?.heard(viewer, subscription, atMs, errorMs);
    else this.#observe(viewer, isByWildcard ? BY_WILDCARD : NO_SUBSCRIPTION, received, label, atMs, errorMs);
  }

  snapshot(subscription: number, sequence: number, atMs: number, lagMs: number): void {
    this.#observe(this.#layout.viewerOf[subscription]!, subscription, undefined, sequence, atMs, lagMs);
  }

  wasSubscribed(viewer: number): boolean {
    return this.#subscriptions.of(viewer).some((at) => this.#subscriptions.askedAtMs(at) !== Infinity);
  }

  /** The time from which events are no longer owed to the subscription. It is Infinity if there is no such time. */
  untilMs(subscription: number): number {
    return this.#subscriptions.untilMs(subscription);
  }

  /** Sets who is told of each wait for an event, or with undefined that nobody is. */
  tellWaits(listener: WaitListener | undefined): void {
    this.#accounts.tellWaits(listener);
  }

  troubledAtMs(viewer: number): number {
    return this.#accounts.troubledAtMs(viewer);
  }

  /** The newest sequence that the target surely had on the subscription's topic at this time, or -Infinity. */
  newestAccepted(subscription: number, atMs: number): number {
    let newest = -Infinity;
    for (const stream of this.#source.logs.of(this.#subscriptions.topic(subscription)))
      newest = Math.max(newest, stream.newestBefore('acceptedAtMs', atMs - this.#clockMarginMs)?.sequence ?? newest);
    return newest;
  }

  /** Whether the subscription is up to date with the known events that were due in this span. */
  deliveryStatus(subscription: number, dueFromMs: number = -Infinity, dueByMs: number = Infinity): DeliveryStatus {
    return this.#accounts.deliveryStatus(subscription, dueFromMs, dueByMs);
  }

  /** Whether something that the viewer received still waits to be accounted for. */
  hasPending(viewer: number): boolean {
    return this.#held.has(viewer);
  }

  /**
   * Whether all that the subscription is owed is known, and nothing that waits could change its account. On a busy
   * connection something always waits, since events reach viewers before their authors' reports do.
   */
  canSettle(subscription: number, nowMs: number): boolean {
    const streams = this.#source.logs.of(this.#subscriptions.topic(subscription));
    const viewer = this.#layout.viewerOf[subscription]!;
    const untilMs = this.#subscriptions.untilMs(subscription);
    if (!this.#source.knowsThrough(streams, untilMs, nowMs)) return false;
    if (!this.#held.has(viewer)) return true;
    const heldSinceMs = this.#held.sinceMs(viewer);
    if (heldSinceMs <= untilMs || this.#held.hasSnapshot(viewer, subscription)) return false;
    return heldSinceMs > untilMs + this.#layout.drainMs || this.deliveryStatus(subscription) === 'current';
  }

  /** Ends a subscription. Whatever it is still owed is lost, and those sequences are given as ranges. */
  settle(subscription: number, atMs: number): Range[] {
    const viewer = this.#layout.viewerOf[subscription]!;
    this.#silences?.end(viewer, subscription, atMs);
    const missed = this.#accounts.settle(subscription, atMs);
    if (!this.#layout.keepsOneTopic(viewer)) this.#left.add(viewer, this.#subscriptions.topic(subscription), atMs);
    this.#subscriptions.close(subscription);
    return missed;
  }

  #observe(
    viewer: number,
    subscription: number,
    received: ReceivedEvent | undefined,
    value: number,
    atMs: number,
    lagMs: number,
  ): void {
    if (!this.#held.has(viewer) && this.#apply(viewer, subscription, received, value, atMs, lagMs)) return;
    this.#held.add(viewer, subscription, received, value, atMs, lagMs);
    if (received !== undefined && received.match === undefined)
      this.#source.notePending?.(received, this.#startEpochMs, atMs);
  }

  readonly #apply: ApplyObservation = (viewer, subscription, received, value, atMs, lagMs) => {
    if (received !== undefined)
      return this.#applyEvent(viewer, received, value, subscription === BY_WILDCARD, atMs, lagMs);
    if (subscription !== NO_SUBSCRIPTION) return this.#applySnapshot(subscription, value, atMs, lagMs);
    this.#accounts.reconnected(viewer, atMs);
    return true;
  };

  #applyEvent(
    viewer: number,
    received: ReceivedEvent,
    label: number,
    isByWildcard: boolean,
    atMs: number,
    lagMs: number,
  ): boolean {
    const { match } = received;
    if (match !== undefined && match.label === label) {
      const subscription = this.#subscriptions.find(viewer, match.entry.topic);
      if (subscription !== NO_SUBSCRIPTION && this.#accounts.isAhead(subscription, match.entry)) {
        if (this.#accounts.arrived(viewer, subscription, match, atMs, lagMs))
          this.#silences?.heard(viewer, subscription, atMs, lagMs);
        return true;
      }
    }
    if (match === undefined && received.waitedAt === this.#progress) return false;
    if (this.#identify(viewer, received, label, isByWildcard, atMs, lagMs)) return true;
    received.waitedAt = this.#progress;
    return false;
  }

  /** Accounts for an event. Gives false if it must wait until more of the run's events are known. */
  #identify(
    viewer: number,
    received: ReceivedEvent,
    label: number,
    isByWildcard: boolean,
    atMs: number,
    lagMs: number,
  ): boolean {
    const receiver = this.#receiver;
    receiver.viewer = viewer;
    const stampMs = received.sentAt - this.#startEpochMs;
    const isLabelHeld = label >= 0 && this.#subscriptions.find(viewer, label) !== NO_SUBSCRIPTION;
    const isExtra = isByWildcard && label >= 0 && !isLabelHeld;
    const identification = isExtra ? 'chatter' : this.#source.identify(received, stampMs, label, receiver, atMs, lagMs);
    if (identification === 'wait') return false;

    const match = typeof identification === 'string' ? undefined : identification;
    const named = received.bodyTopic >= 0 ? received.bodyTopic : label >= 0 ? label : receiver.onlyTopic;
    const topic = match?.entry.topic ?? named;
    const isMislabelled = label >= 0 && label !== topic;
    const subscription = topic < 0 || isMislabelled ? NO_SUBSCRIPTION : this.#subscriptions.find(viewer, topic);
    let isNew = true;
    if (subscription !== NO_SUBSCRIPTION && match !== undefined) {
      if (!received.readsAsError) received.match = match;
      isNew = this.#accounts.arrived(viewer, subscription, match, atMs, lagMs);
    } else if (subscription !== NO_SUBSCRIPTION && identification === 'unnumbered') {
      isNew = this.#accounts.arrivedUnnumbered(viewer, subscription, stampMs, atMs, lagMs);
    } else {
      const publishedAtMs = match?.entry.publishedAtMs ?? stampMs;
      const isExcused =
        identification === 'chatter' ||
        topic < 0 ||
        (isByWildcard && !isLabelHeld) ||
        (!isMislabelled &&
          this.#left.excuses(viewer, topic, publishedAtMs, atMs - lagMs, this.#layout.hasPoorLink(viewer)));
      if (isExcused) {
        this.#recorder.count(viewer, 'chatter', atMs, 1);
        this.#recorder.count(viewer, NOT_OWED, atMs, 1);
      } else {
        const dueAtMs = Math.min(match?.dueAtMs ?? stampMs, atMs);
        this.#recorder.count(viewer, 'misrouted', dueAtMs, 1);
        // It belongs to none of the viewer's subscriptions, so the first one keeps it.
        this.wrongs.note(this.#layout.firstSubscription[viewer]!, 'misrouted', topic, dueAtMs, 1);
      }
    }
    if (isNew && subscription !== NO_SUBSCRIPTION) this.#silences?.heard(viewer, subscription, atMs, lagMs);
    return true;
  }

  #applySnapshot(subscription: number, sequence: number, atMs: number, lagMs: number): boolean {
    const streams = this.#source.logs.of(this.#subscriptions.topic(subscription));
    const isKnown = streams.length === 1 && (streams[0]!.head?.sequence ?? -Infinity) >= sequence;
    if (!isKnown && atMs + CLOCK_SLACK_MS + this.#clockMarginMs >= this.#progress.publishedThroughMs) return false;
    this.#accounts.covered(subscription, sequence, atMs, lagMs);
    return true;
  }
}
