import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Picture, Sync, SyncFactory, SyncHost } from '../../contract/viewer.ts';
import { cachesByTopic, type DecodeCache } from '../reading/decode-cache.ts';
import type { Message, MessageReader } from '../reading/message-reader.ts';
import type { CauseKind, Recorder } from '../tally/tally.ts';
import { type ConnectionListener, type ConnectionParts, Connections } from './connections.ts';
import { LOCAL_ERRORS } from './dialer.ts';
import { Snapshots } from './snapshots.ts';
import { JOIN, PHASE, type ViewerTable } from './viewer-table.ts';
import type { Witness } from './witness.ts';

export interface CrowdParts extends ConnectionParts {
  readonly table: ViewerTable;
  readonly witness: Witness;
  readonly recorder: Recorder;
  readonly initial: Picture;
  readonly sync: SyncFactory;
  /** Made once the protocol is, which may have a way to unwrap its messages. */
  reader(connections: Connections): MessageReader;
}

/** What a worker's viewers do: connect, read, keep their picture through their `Sync`, and come back when cut off. */
export class Crowd implements ConnectionListener {
  readonly connections: Connections;
  readonly #parts: CrowdParts;
  readonly #table: ViewerTable;
  readonly #witness: Witness;
  readonly #sync: Sync;
  readonly #snapshots: Snapshots | undefined;
  readonly #topicOf: Uint32Array;
  readonly #caches: DecodeCache<Message>[];
  readonly #awaitsConfirmation: boolean;
  readonly #connecting = new Set<number>();
  readonly #backoffSeed: number;
  #backoffs = 0;

  constructor(parts: CrowdParts) {
    const { plan, roster } = parts;
    this.#parts = parts;
    this.#table = parts.table;
    this.#witness = parts.witness;
    this.#topicOf = roster.topic;
    this.#backoffSeed = deriveSeed(plan.seed, 'backoff');
    this.connections = new Connections(parts, this);
    this.#awaitsConfirmation = this.connections.protocol.confirms || plan.target.subscribed !== undefined;
    const reader = parts.reader(this.connections);
    this.#caches = cachesByTopic(roster.topic, {
      decode: reader.message.bind(reader),
      stencilOf: reader.stencilOf.bind(reader),
    });
    this.#snapshots = plan.target.snapshot && new Snapshots(plan.target, plan.joinTimeoutMs, { ...parts, reader });
    this.#sync = parts.sync(this.#syncHost());
  }

  arrive(viewer: number): void {
    this.#table.phase[viewer] = PHASE.away;
    this.#sync.begin(viewer);
  }

  /** The viewer goes for good. */
  dismiss(viewer: number, nowMs: number): void {
    const table = this.#table;
    if (table.phase[viewer]! >= PHASE.open && table.phase[viewer] !== PHASE.gone)
      this.connections.protocol.leave?.(viewer);
    this.#disconnect(viewer);
    table.phase[viewer] = PHASE.gone;
    table.goneAtMs[viewer] = nowMs;
  }

  /** The viewer's own link drops its connection. */
  hangUp(viewer: number, awayMs: number): void {
    const phase = this.#table.phase[viewer]!;
    if (phase < PHASE.connecting || phase === PHASE.gone) return;
    this.#loseConnection(viewer);
    this.#later(viewer, awayMs + this.#backoffMs(viewer), () => this.#sync.begin(viewer));
  }

  /** Gives up on attempts that the target neither answers nor refuses. */
  sweep(nowMs: number): void {
    this.#snapshots?.sweep(nowMs);
    for (const viewer of this.#connecting) {
      if (nowMs - this.#table.attemptAtMs[viewer]! <= this.#parts.plan.joinTimeoutMs) break;
      this.ended(viewer, 'timed out');
    }
  }

  progressed(viewer: number): void {
    this.#witness.waited(viewer, this.#parts.pace.lagMs);
  }

  opened(viewer: number): void {
    this.#table.phase[viewer] = PHASE.open;
    this.progressed(viewer);
    this.#witness.opened(viewer);
    if (!this.#awaitsConfirmation) this.#subscribe(viewer, NaN, false);
  }

  subscribed(viewer: number): void {
    if (this.#parts.plan.target.subscribed === undefined) this.#subscribe(viewer, NaN, true);
  }

  /** The hot path: a message that others have had, with an event that is next in order, allocates nothing. */
  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string): void {
    const { events, head } = this.#caches[this.#topicOf[viewer]!]!.get(bytes, start, end, id);
    if (head !== undefined) this.#subscribe(viewer, head, true);
    else if (events.length === 0) this.#parts.recorder.count(viewer, 'chatter', this.#parts.pace.atMs, 1);
    for (let at = 0; at < events.length; at++) {
      this.#witness.event(viewer, events[at]!);
      this.#sync.event(viewer, events[at]!);
    }
  }

  ended(viewer: number, cause: string): void {
    const { roster, plan } = this.#parts;
    const kind = this.#table.phase[viewer] === PHASE.subscribed ? 'disconnects' : 'connectFailures';
    if (!this.#fail(viewer, kind, cause)) return;
    this.#loseConnection(viewer);
    // Like a client behind a load balancer, it tries another of the target's URLs.
    const others = plan.target.url.length - 1;
    roster.endpoint[viewer] = (roster.endpoint[viewer]! + 1 + Math.floor(this.#draw(viewer) * others)) % (others + 1);
    if (plan.groups[roster.group[viewer]!]!.reconnect === false) return;
    this.#later(viewer, this.#backoffMs(viewer), () => this.#sync.begin(viewer));
  }

  #subscribe(viewer: number, head: number, isConfirmed: boolean): void {
    if (this.#table.phase[viewer] !== PHASE.open) return;
    this.#table.phase[viewer] = PHASE.subscribed;
    this.#connecting.delete(viewer);
    if (isConfirmed) this.progressed(viewer);
    this.#witness.subscribed(viewer, isConfirmed);
    this.#sync.subscribed(viewer, head);
  }

  /** Counts a failure. False if it was this machine's, in which case the viewer is taken out of the run. */
  #fail(viewer: number, kind: CauseKind, cause: string): boolean {
    const isLocal = Object.hasOwn(LOCAL_ERRORS, cause);
    this.#witness.failed(viewer, isLocal ? 'generatorErrors' : kind, cause);
    if (isLocal) {
      this.#witness.abandon(viewer);
      this.dismiss(viewer, this.#parts.pace.now());
    }
    return !isLocal;
  }

  #loseConnection(viewer: number): void {
    const table = this.#table;
    if (table.phase[viewer] === PHASE.subscribed && table.join[viewer] === JOIN.joined)
      this.#witness.resync(viewer, 'reconnect');
    this.#disconnect(viewer);
    table.phase[viewer] = PHASE.away;
    table.isLive[viewer] = 0;
  }

  #disconnect(viewer: number): void {
    if (this.#table.phase[viewer] === PHASE.subscribed) this.#witness.unsubscribed(viewer);
    this.#table.epoch[viewer]!++;
    this.#connecting.delete(viewer);
    this.connections.close(viewer);
    this.#sync.dropped(viewer);
  }

  #draw(viewer: number): number {
    return drawAt(this.#backoffSeed ^ this.#backoffs++, this.#parts.roster.number[viewer]!);
  }

  #backoffMs(viewer: number): number {
    const { plan, roster } = this.#parts;
    const { base, max, jitter } = plan.groups[roster.group[viewer]!]!.reconnect || SNAPSHOT_BACKOFF;
    const failures = this.#table.failures[viewer]!;
    this.#table.failures[viewer] = Math.min(failures + 1, 32);
    return Math.min(max, base * 2 ** failures) * (1 - jitter * this.#draw(viewer));
  }

  /** Acts after a delay, unless the viewer's connection has ended by then. */
  #later(viewer: number, delayMs: number, act: () => void): void {
    const { pace } = this.#parts;
    const epoch = this.#table.epoch[viewer];
    const dueAtMs = pace.now() + delayMs;
    setTimeout(() => {
      if (this.#table.epoch[viewer] !== epoch) return;
      this.#witness.waited(viewer, Math.max(0, pace.now() - dueAtMs));
      act();
    }, Math.ceil(delayMs));
  }

  #fetchSnapshot(viewer: number, atLeast: number, again: boolean): void {
    if (again) {
      this.#later(viewer, this.#backoffMs(viewer), () => this.#fetchSnapshot(viewer, atLeast, false));
      return;
    }
    const epoch = this.#table.epoch[viewer];
    const isWanted = (): boolean => this.#table.epoch[viewer] === epoch;
    this.#snapshots!.fetch(viewer, atLeast, {
      isWanted,
      got: (snapshot, lagMs) => {
        this.#witness.waited(viewer, lagMs);
        this.#witness.snapshot(viewer, snapshot.sequence);
        this.#sync.snapshot(viewer, snapshot);
      },
      failed: (cause) => {
        if (isWanted() && this.#fail(viewer, 'snapshotFailures', cause)) this.#fetchSnapshot(viewer, atLeast, true);
      },
    });
  }

  #syncHost(): SyncHost {
    const { plan, roster, pace, initial } = this.#parts;
    const table = this.#table;
    const witness = this.#witness;
    return {
      viewers: roster.size,
      latestOnly: plan.topics.latestOnly,
      initial,
      connect: (viewer) => {
        table.phase[viewer] = PHASE.connecting;
        table.attemptAtMs[viewer] = pace.now();
        this.#connecting.add(viewer);
        this.connections.connect(viewer);
      },
      fetchSnapshot: (viewer, atLeast, again = false) => this.#fetchSnapshot(viewer, atLeast, again),
      resync(viewer, cause) {
        table.isLive[viewer] = 0;
        witness.resync(viewer, cause);
      },
      show(viewer, sequence, picture) {
        table.sequence[viewer] = sequence;
        if (table.pictures[viewer] !== picture) table.pictures[viewer] = picture;
        if (table.isLive[viewer] === 1 && table.join[viewer] !== JOIN.pending) return;
        // An event may come before the confirmation. Nothing is owed until then, so the join must not end on it.
        if (plan.target.snapshot === undefined && table.phase[viewer] !== PHASE.subscribed) return;
        table.isLive[viewer] = 1;
        table.failures[viewer] = 0;
        witness.caughtUp(viewer, sequence);
      },
      sequence: (viewer) => table.sequence[viewer]!,
      picture: (viewer) => table.pictures[viewer]!,
    };
  }
}

/** For snapshot retries in a group that never reconnects. */
const SNAPSHOT_BACKOFF = { base: 500, max: 10_000, jitter: 1 };
