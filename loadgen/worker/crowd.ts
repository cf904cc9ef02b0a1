import { isShortage } from '../../contract/doubt.ts';
import type { FailureDetails } from '../../contract/protocol.ts';
import type { Picture, Sync, SyncFactory, SyncHost } from '../../contract/viewer.ts';
import { UNNAMED } from '../ledger/event-source.ts';
import { keepsOneTopic } from '../plan/plan.ts';
import type { Message, MessageReader } from '../reading/message-reader.ts';
import type { ViewerValues } from '../steps/viewer-values.ts';
import type { CauseKind } from '../tally/tally.ts';
import { type ConnectionListener, type ConnectionParts, Connections } from './connections.ts';
import { MessageRouter } from './message-router.ts';
import { Retries } from './retries.ts';
import { Snapshots } from './snapshots.ts';
import { TracedRouter, type TracedRouterParts } from './trace.ts';
import { UnconfirmedJoins } from './unconfirmed-joins.ts';
import type { MeterParts, ViewerMeter } from './viewer-meter.ts';
import { JOIN, PHASE, STAGE, type ViewerTable } from './viewer-table.ts';

export interface CrowdParts extends ConnectionParts, MeterParts, TracedRouterParts {
  readonly meter: ViewerMeter;
  readonly values: ViewerValues;
  readonly initial: Picture;
  /** False where nothing looks at what viewers show, so that events need not be applied to it. */
  readonly keepsPictures: boolean;
  readonly sync: SyncFactory;
  /** Made once the protocol is, which may have a way to unwrap its messages. */
  reader(connections: Connections): MessageReader;
}

/** Lets other parts of the worker know of changes to a viewer. */
export interface CrowdListener {
  /** The viewer's connection ended when it had not chosen to leave. */
  cut(viewer: number): void;
  /** The subscription's picture has become current. */
  shown(subscription: number): void;
}

/** What a worker's viewers do: connect, subscribe, read, keep their pictures through their `Sync`, and come back when cut off. */
export class Crowd implements ConnectionListener {
  readonly connections: Connections;
  readonly joins: UnconfirmedJoins;
  readonly #parts: CrowdParts;
  readonly #listener: CrowdListener;
  readonly #table: ViewerTable;
  readonly #meter: ViewerMeter;
  readonly #sync: Sync;
  readonly #snapshots: Snapshots | undefined;
  readonly #router: MessageRouter;
  readonly #awaitsConfirmation: boolean;
  readonly #connecting = new Set<number>();
  readonly #retries: Retries;
  /** For long polls only: the highest sequence that each viewer has. */
  readonly #cursors: Float64Array | undefined;
  #isStopped = false;

  constructor(parts: CrowdParts, listener: CrowdListener) {
    const { plan } = parts;
    this.#parts = parts;
    this.#listener = listener;
    this.#table = parts.table;
    this.#meter = parts.meter;
    this.joins = new UnconfirmedJoins(parts);
    const cursors = plan.target.protocol === 'long-poll' ? new Float64Array(parts.viewerPlan.size) : undefined;
    const placeholders = { ...parts.placeholders, ...(cursors && { cursor: (viewer: number) => cursors[viewer]! }) };
    this.#cursors = cursors;
    this.connections = new Connections({ ...parts, placeholders }, this);
    const { protocol } = this.connections;
    this.#retries = new Retries(parts, protocol);
    if (!protocol.subscribe && plan.groups.some((group) => !keepsOneTopic(group)))
      throw new Error("viewers have several topics, and the scenario's protocol has no subscribe function");
    if (!protocol.unsubscribe && plan.groups.some(({ switchEvery }) => switchEvery !== undefined))
      throw new Error("viewers switch topics, and the scenario's protocol has no unsubscribe function");
    if (!protocol.sendMessage && plan.target.replies?.length)
      throw new Error("the target has replies, and the scenario's protocol has no sendMessage function");
    this.#awaitsConfirmation = protocol.confirms || plan.target.subscribed !== undefined;
    const reader = parts.reader(this.connections);
    this.#router = new (parts.trace ? TracedRouter : MessageRouter)(parts, reader, protocol);
    this.#snapshots =
      plan.target.snapshot &&
      new Snapshots(plan.target, plan.joinTimeoutMs, { ...parts, reader, cookies: this.connections.cookies });
    this.#sync = parts.sync(this.#syncHost());
  }

  /** Starts the viewer's subscriptions, at its join and after each backoff. */
  begin(viewer: number): void {
    this.#table.phase[viewer] = PHASE.away;
    for (const subscription of this.#parts.viewerPlan.subscriptionsOf(viewer)) this.#sync.begin(subscription);
  }

  /** The viewer goes for good. */
  dismiss(viewer: number, nowMs: number): void {
    const table = this.#table;
    this.joins.accept(viewer);
    if (this.#isOpen(viewer)) this.connections.protocol.leave?.(viewer);
    this.connections.protocol.breakOff?.(viewer);
    this.connections.close(viewer, true);
    this.#disconnect(viewer);
    table.phase[viewer] = PHASE.gone;
    table.goneAtMs[viewer] = nowMs;
    if (this.#cursors !== undefined) this.#cursors[viewer] = 0;
  }

  /** The viewer's own link drops its connection. */
  hangUp(viewer: number, awayMs: number): void {
    const phase = this.#table.phase[viewer]!;
    if (phase < PHASE.connecting || phase === PHASE.gone) return;
    this.joins.accept(viewer);
    this.connections.protocol.breakOff?.(viewer);
    this.#meter.stories.cut(viewer, this.#parts.clock.now(), 'its link was dropped by the scenario');
    this.#loseConnection(viewer, false);
    this.#later(viewer, awayMs + this.#retries.backoffMs(viewer), () => this.begin(viewer));
  }

  /** Gives up one topic for another. A viewer that is away asks for the new one when it is back. */
  swap(subscription: number, topic: number): void {
    const { viewerPlan, names } = this.#parts;
    const viewer = viewerPlan.viewerOf[subscription]!;
    if (this.#isOpen(viewer))
      this.connections.protocol.unsubscribe!(viewer, names.nameOf(viewerPlan.topic[subscription]!));
    this.#drop(subscription);
    this.#table.clearSubscription(subscription);
    viewerPlan.topic[subscription] = topic;
    if (this.#isOpen(viewer)) this.#sync.begin(subscription);
  }

  /** Gives up on attempts that the target neither answers nor refuses. */
  sweep(nowMs: number): void {
    this.#snapshots?.sweep(nowMs);
    this.connections.requests.sweep(nowMs);
    for (const viewer of this.#connecting) {
      if (nowMs - this.#table.attemptAtMs[viewer]! <= this.#parts.plan.joinTimeoutMs) break;
      this.ended(viewer, 'timed out');
    }
  }

  progressed(viewer: number): void {
    this.#meter.waited(viewer, this.#parts.clock.lagMs);
  }

  /**
   * The accounts are closed. The sockets stay open until the last report has gone, which can take a while, and nothing
   * that happens on them or that was put off may act any more.
   */
  stop(): void {
    this.#isStopped = true;
    const { epoch } = this.#table;
    for (let viewer = 0; viewer < epoch.length; viewer++) epoch[viewer]!++;
  }

  opened(viewer: number): void {
    if (this.#isStopped) return;
    const { viewerPlan, ledger } = this.#parts;
    const table = this.#table;
    table.phase[viewer] = PHASE.open;
    this.#parts.trace?.({ type: 'opened', viewer });
    this.progressed(viewer);
    if (!this.#awaitsConfirmation) this.joins.opened(viewer);
    ledger.reconnected(viewer, table.attemptAtMs[viewer]!);
    // The protocol has asked for the first topic by itself.
    for (const [index, subscription] of viewerPlan.subscriptionsOf(viewer).entries()) {
      if (this.#isOpen(viewer)) this.#ask(subscription, index > 0);
    }
  }

  subscribed(viewer: number): void {
    if (!this.#isStopped && this.#parts.plan.target.subscribed === undefined)
      this.#confirm(this.#table.firstAt(viewer, STAGE.asked), NaN, true);
  }

  /** The hot path: a message that others have had, with an event that is next in order, allocates nothing. */
  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string, subject?: string): void {
    if (this.#isStopped) return;
    let message: Message | undefined = this.#router.read(viewer, bytes, start, end, id);
    for (; message !== undefined; message = message.next) this.#take(viewer, message, subject);
  }

  #take(viewer: number, { events, confirms, counter, reply }: Message, subject: string | undefined): void {
    const { ledger, clock, recorder } = this.#parts;
    const router = this.#router;
    if (counter !== undefined) recorder.count(viewer, counter, clock.atMs, 1);
    if (confirms !== undefined) {
      const { topic, head } = confirms;
      this.#confirm(
        topic < 0 ? this.#table.firstAt(viewer, STAGE.asked) : router.subscriptionTo(viewer, topic),
        head,
        true,
      );
    } else if (events.length === 0) recorder.count(viewer, 'chatter', clock.atMs, 1);
    if (!this.#awaitsConfirmation && events.length > 0) this.joins.accept(viewer);
    for (let at = 0; at < events.length; at++) {
      const event = events[at]!;
      this.#moveCursor(viewer, event.sequence);
      const subjectTopic = subject === undefined ? UNNAMED : router.topicOf(subject);
      const label = subjectTopic === UNNAMED ? event.topic : subjectTopic;
      const subscription = router.subscriptionTo(viewer, label === UNNAMED ? event.bodyTopic : label);
      const mayBeExtra = subject !== undefined && (subjectTopic === UNNAMED || subscription < 0);
      const isByWildcard = mayBeExtra && router.isByWildcard(viewer, subject);
      ledger.event(viewer, event, label, isByWildcard, clock.arrivedAtMs, clock.arrivalErrorMs);
      if (subscription >= 0 && this.#parts.keepsPictures) this.#sync.event(subscription, event);
    }
    if (reply !== undefined) this.#answer(viewer, reply(viewer));
  }

  #answer(viewer: number, text: string): void {
    if (!this.#isOpen(viewer)) return;
    this.connections.protocol.sendMessage!(viewer, text, String(this.#parts.placeholders.topic!(viewer)));
  }

  #moveCursor(viewer: number, sequence: number): void {
    if (this.#cursors !== undefined && sequence > this.#cursors[viewer]!) this.#cursors[viewer] = sequence;
  }

  resumed(viewer: number, hasWorked: boolean): void {
    this.#table.isResumed[viewer] = Number(hasWorked);
    this.#meter.resumed(viewer, hasWorked);
  }

  downgraded(viewer: number, what: string): void {
    this.#meter.downgraded(viewer, what);
  }

  ended(viewer: number, cause: string, how?: FailureDetails): void {
    if (this.#isStopped) return;
    const { viewerPlan, links } = this.#parts;
    const isRefused = this.joins.ended(viewer);
    const kind = this.#table.phase[viewer] === PHASE.subscribed && !isRefused ? 'disconnects' : 'connectFailures';
    if (!this.#fail(viewer, kind, cause, how?.words)) return;
    this.#loseConnection(viewer, isRefused);
    const waitMs = links[viewerPlan.group[viewer]!]?.isSilent
      ? this.#retries.backoffMs(viewer)
      : this.#retries.reconnectMs(viewer, how?.isFinal === true);
    if (waitMs === undefined) return;
    this.#retries.moveOn(viewer);
    this.#later(viewer, waitMs, () => this.begin(viewer));
  }

  #isOpen(viewer: number): boolean {
    const phase = this.#table.phase[viewer];
    return phase === PHASE.open || phase === PHASE.subscribed;
  }

  #ask(subscription: number, sends: boolean): void {
    const { viewerPlan, names } = this.#parts;
    this.#table.stage[subscription] = STAGE.asked;
    if (sends)
      this.connections.protocol.subscribe!(
        viewerPlan.viewerOf[subscription]!,
        names.nameOf(viewerPlan.topic[subscription]!),
      );
    if (!this.#awaitsConfirmation) this.#confirm(subscription, NaN, false);
  }

  #confirm(subscription: number, head: number, isConfirmed: boolean): void {
    const { viewerPlan, ledger, clock } = this.#parts;
    const table = this.#table;
    if (subscription < 0 || table.stage[subscription] !== STAGE.asked) return;
    const viewer = viewerPlan.viewerOf[subscription]!;
    table.stage[subscription] = STAGE.confirmed;
    this.#parts.trace?.({ type: 'subscribed', viewer, topic: viewerPlan.topic[subscription]!, isConfirmed, head });
    ledger.subscribed(subscription, clock.atMs, isConfirmed);
    this.#meter.listen(subscription, 1);
    if (
      table.phase[viewer] === PHASE.open &&
      table.firstAt(viewer, STAGE.asked) < 0 &&
      table.firstAt(viewer, STAGE.wanted) < 0
    ) {
      table.phase[viewer] = PHASE.subscribed;
      this.#connecting.delete(viewer);
      if (isConfirmed) this.progressed(viewer);
      this.#meter.attend(viewer, 1);
    }
    this.#sync.subscribed(subscription, head, table.isResumed[viewer] === 1);
  }

  /** Counts a failure. False if it was this machine's, in which case the viewer is taken out of the run. */
  #fail(viewer: number, kind: CauseKind, cause: string, words?: string): boolean {
    const isLocal = isShortage(cause);
    this.#meter.failed(
      viewer,
      isLocal ? 'viewersLeftOut' : kind,
      cause,
      words && this.#parts.values.blank(viewer, words),
    );
    if (isLocal) {
      this.#meter.abandon(viewer);
      this.#listener.cut(viewer);
      this.dismiss(viewer, this.#parts.clock.now());
    }
    return !isLocal;
  }

  #loseConnection(viewer: number, isRefused: boolean): void {
    const table = this.#table;
    if (!isRefused && table.phase[viewer] === PHASE.subscribed && table.join[viewer] === JOIN.joined)
      this.#meter.resync(viewer, 'reconnect');
    this.#listener.cut(viewer);
    this.#disconnect(viewer);
    table.phase[viewer] = PHASE.away;
    table.isLive[viewer] = 0;
  }

  #disconnect(viewer: number): void {
    if (this.#table.phase[viewer] === PHASE.subscribed) this.#meter.attend(viewer, -1);
    this.#table.epoch[viewer]!++;
    this.#table.isResumed[viewer] = 0;
    this.#connecting.delete(viewer);
    this.connections.close(viewer);
    for (const subscription of this.#parts.viewerPlan.subscriptionsOf(viewer)) this.#drop(subscription);
  }

  #drop(subscription: number): void {
    const table = this.#table;
    if (table.stage[subscription] === STAGE.confirmed) this.#meter.listen(subscription, -1);
    table.stage[subscription] = STAGE.wanted;
    table.isShown[subscription] = 0;
    this.#sync.dropped(subscription);
  }

  /** Acts after a delay, unless the viewer's connection has ended by then. */
  #later(viewer: number, delayMs: number, act: () => void): void {
    const { clock } = this.#parts;
    const epoch = this.#table.epoch[viewer];
    const dueAtMs = clock.now() + delayMs;
    setTimeout(() => {
      if (this.#table.epoch[viewer] !== epoch) return;
      this.#meter.waited(viewer, Math.max(0, clock.now() - dueAtMs));
      act();
    }, Math.ceil(delayMs));
  }

  #fetchSnapshot(subscription: number, atLeast: number, again: boolean): void {
    const { viewerPlan, ledger, clock } = this.#parts;
    const viewer = viewerPlan.viewerOf[subscription]!;
    const topic = viewerPlan.topic[subscription]!;
    const epoch = this.#table.epoch[viewer];
    const isWanted = (): boolean => this.#table.epoch[viewer] === epoch && viewerPlan.topic[subscription] === topic;
    if (again) {
      this.#later(
        viewer,
        this.#retries.backoffMs(viewer),
        () => isWanted() && this.#fetchSnapshot(subscription, atLeast, false),
      );
      return;
    }
    this.#snapshots!.fetch(viewer, topic, atLeast, {
      isWanted,
      got: (snapshot, lagMs) => {
        // A viewer's snapshots are fetched side by side, so their waits do not add up.
        if (subscription === viewerPlan.firstSubscription[viewer + 1]! - 1) this.#meter.waited(viewer, lagMs);
        ledger.snapshot(subscription, snapshot.sequence, clock.atMs, Math.max(lagMs, this.#table.waitedMs[viewer]!));
        this.#moveCursor(viewer, snapshot.sequence);
        this.#sync.snapshot(subscription, snapshot);
      },
      failed: (cause, words) => {
        if (isWanted() && this.#fail(viewer, 'snapshotFailures', cause, words))
          this.#fetchSnapshot(subscription, atLeast, true);
      },
    });
  }

  #connect(subscription: number): void {
    const { viewerPlan, clock } = this.#parts;
    const table = this.#table;
    const viewer = viewerPlan.viewerOf[subscription]!;
    if (this.#isOpen(viewer) && table.stage[subscription] === STAGE.wanted) this.#ask(subscription, true);
    if (table.phase[viewer] !== PHASE.away) return;
    table.phase[viewer] = PHASE.connecting;
    table.attemptAtMs[viewer] = clock.now();
    this.#connecting.add(viewer);
    this.connections.connect(viewer);
  }

  /** A subscription that was not live shows a picture. */
  #catchUp(subscription: number, sequence: number): void {
    const { plan, viewerPlan, ledger } = this.#parts;
    const table = this.#table;
    const viewer = viewerPlan.viewerOf[subscription]!;
    if (plan.target.snapshot === undefined) {
      // An event may come before the confirmation. Nothing is owed until then, so the join must not end on it.
      if (table.stage[subscription] !== STAGE.confirmed) return;
    } else if (
      table.join[viewer] === JOIN.pending &&
      sequence < ledger.newestAccepted(subscription, viewerPlan.dueAtMs[viewer]!)
    )
      return;
    table.isShown[subscription] = 1;
    this.#listener.shown(subscription);
    if (!table.areAllShown(viewer)) return;
    table.isLive[viewer] = 1;
    this.joins.caughtUp(viewer);
  }

  #syncHost(): SyncHost {
    const { plan, viewerPlan, initial } = this.#parts;
    const table = this.#table;
    return {
      subscriptions: viewerPlan.topic.length,
      allowsSkips: plan.topics.latestOnly || plan.topics.sharedSequence === true,
      initial,
      connect: (subscription) => this.#connect(subscription),
      fetchSnapshot: (subscription, atLeast, again = false) => this.#fetchSnapshot(subscription, atLeast, again),
      resync: (subscription, cause) => {
        const viewer = viewerPlan.viewerOf[subscription]!;
        table.isShown[subscription] = 0;
        table.isLive[viewer] = 0;
        this.#meter.resync(viewer, cause);
      },
      show: (subscription, sequence, picture) => {
        table.show(subscription, sequence, picture);
        if (table.isShown[subscription] === 0) this.#catchUp(subscription, sequence);
      },
      sequence: (subscription) => table.sequence(subscription),
      picture: (subscription) => table.picture(subscription),
    };
  }
}
