import type { ResyncCause } from '../../contract/viewer.ts';
import type { WaitListener } from '../ledger/accounts.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { cohortOf, type Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { QuotedCauses } from '../tally/quoted-causes.ts';
import type { CauseKind, Recorder } from '../tally/tally.ts';
import type { Listening } from './messages.ts';
import { Stories } from './stories.ts';
import type { Traced } from './trace.ts';
import { JOIN, type ViewerTable } from './viewer-table.ts';
import type { WorkerClock } from './worker-clock.ts';

export interface MeterParts extends Traced {
  readonly plan: Plan;
  readonly viewerPlan: ViewerPlan;
  readonly table: ViewerTable;
  readonly clock: WorkerClock;
  readonly recorder: Recorder;
  readonly ledger: Ledger;
}

/** Measures viewers' joins, failures and resyncs. It is told of each step, and never changes what a viewer does. */
export class ViewerMeter {
  /** Viewers that are subscribed now, by cohort. */
  readonly connected: number[];
  /** Joins that are due and have neither succeeded nor failed, oldest first. */
  readonly pendingJoins = new Set<number>();
  /** Set during a fault. It is told when a viewer is live again after a failure. */
  waits: WaitListener | undefined;
  readonly stories: Stories;

  readonly #parts: MeterParts;
  /** By topic, where the run only watches: the subscriptions that could hear an event now. */
  readonly #listeners = new Map<number, number>();
  readonly #quoted = new QuotedCauses();
  #listening: Listening[] = [];

  constructor(parts: MeterParts) {
    this.#parts = parts;
    this.stories = new Stories(parts.viewerPlan.size);
    this.connected = new Array<number>(parts.plan.groups.length * parts.plan.target.url.length).fill(0);
  }

  /** The times at which a watched topic got its first listener here or lost its last, since this was last asked. */
  takeListening(): Listening[] {
    const listening = this.#listening;
    this.#listening = [];
    return listening;
  }

  due(viewer: number, nowMs: number): void {
    const { viewerPlan, table, clock, recorder, ledger } = this.#parts;
    const dueAtMs = viewerPlan.dueAtMs[viewer]!;
    this.pendingJoins.add(viewer);
    table.waitedMs[viewer] = nowMs - dueAtMs;
    table.fellBehindAt[viewer] = viewerPlan.endpoint[viewer]!;
    clock.late(nowMs, nowMs - dueAtMs);
    recorder.count(viewer, 'offered', dueAtMs, 1);
    ledger.arrive(viewer);
    for (const subscription of viewerPlan.subscriptionsOf(viewer))
      ledger.hold(subscription, viewerPlan.topic[subscription]!, viewerPlan.leaveAtMs[viewer]!);
  }

  waited(viewer: number, lagMs: number): void {
    this.#parts.table.waitedMs[viewer]! += lagMs;
  }

  /** All the viewer's subscriptions are in place (1), or its connection has ended after that (-1). */
  attend(viewer: number, change: 1 | -1): void {
    const { plan, viewerPlan, table } = this.#parts;
    this.connected[cohortOf(plan, viewerPlan.group[viewer]!, viewerPlan.endpoint[viewer]!)]! += change;
    if (table.join[viewer] === JOIN.pending) table.fellBehindAt[viewer] = viewerPlan.endpoint[viewer]!;
  }

  /** A subscription is in place on a connection (1), or no longer is (-1). */
  listen(subscription: number, change: 1 | -1): void {
    const { plan, viewerPlan, clock } = this.#parts;
    if (plan.origin !== 'sightings') return;
    const topic = viewerPlan.topic[subscription]!;
    const listeners = (this.#listeners.get(topic) ?? 0) + change;
    this.#listeners.set(topic, listeners);
    if (listeners === (change === 1 ? 1 : 0)) this.#listening.push({ topic, atMs: clock.now(), change });
  }

  /** Nothing that is published from this time on is owed to the viewer. */
  owesNothingAfter(viewer: number, atMs: number): void {
    const { viewerPlan, ledger } = this.#parts;
    for (const subscription of viewerPlan.subscriptionsOf(viewer)) ledger.endBy(subscription, atMs);
  }

  /** The generator could not keep this viewer going, so nothing more is owed to it or asked of it. */
  abandon(viewer: number): void {
    this.pendingJoins.delete(viewer);
    this.#parts.table.join[viewer] = JOIN.abandoned;
    this.owesNothingAfter(viewer, -Infinity);
  }

  failed(viewer: number, kind: CauseKind, bareCause: string, words = ''): void {
    const { table, clock, recorder } = this.#parts;
    const cause = this.#quoted.cause(bareCause, words);
    const nowMs = clock.now();
    if (kind === 'disconnects') recorder.count(viewer, 'disconnects', nowMs, 1);
    if (kind === 'snapshotFailures') recorder.count(viewer, 'snapshot:failed', nowMs, 1);
    recorder.count(viewer, `cause:${kind}:${cause}`, nowMs, 1);
    if (kind === 'disconnects') this.stories.cut(viewer, nowMs, bareCause, cause);
    else this.stories.refused(viewer, nowMs, bareCause, cause);
    table.failedAtMs[viewer] = nowMs;
    this.#parts.trace?.({ type: 'failed', viewer, kind, cause });
  }

  downgraded(viewer: number, what: string): void {
    this.#parts.recorder.count(viewer, `cause:subscriptionsDowngraded:${what}`, this.#parts.clock.now(), 1);
  }

  gaveUp(viewer: number): void {
    this.#parts.recorder.count(viewer, 'gaveUp', this.#parts.clock.now(), 1);
  }

  resumed(viewer: number, hasWorked: boolean): void {
    const { clock, recorder } = this.#parts;
    recorder.count(viewer, hasWorked ? 'resume:worked' : 'resume:failed', clock.now(), 1);
  }

  resync(viewer: number, cause: ResyncCause): void {
    const { viewerPlan, table, clock, recorder } = this.#parts;
    const nowMs = clock.now();
    recorder.count(viewer, `resync:${cause}`, nowMs, 1);
    if (cause !== 'correction') table.failedAtMs[viewer] = nowMs;
    if (table.join[viewer] !== JOIN.joined || !Number.isNaN(table.resyncAtMs[viewer])) return;
    table.resyncAtMs[viewer] = nowMs;
    table.fellBehindAt[viewer] = viewerPlan.endpoint[viewer]!;
    table.waitedMs[viewer] = 0;
  }

  /** All the viewer's subscriptions have become live. */
  caughtUp(viewer: number, atMs: number): void {
    const { plan, viewerPlan, table, recorder } = this.#parts;
    const resyncAtMs = table.resyncAtMs[viewer]!;
    if (this.waits !== undefined && this.#hasFailedSinceLive(viewer)) this.waits.wasStale(viewer, atMs);
    if (!Number.isNaN(resyncAtMs)) {
      recorder.sample(viewer, 'resyncTime', resyncAtMs, atMs - resyncAtMs, table.waitedMs[viewer]!);
      table.resyncAtMs[viewer] = NaN;
      this.stories.liveAgain(viewer, atMs);
    }
    if (table.join[viewer] !== JOIN.pending) return;
    this.stories.joined(viewer, atMs, viewerPlan.endpoint[viewer]!);
    this.endJoin(viewer, atMs - viewerPlan.dueAtMs[viewer]! > plan.joinTimeoutMs ? JOIN.failed : JOIN.joined, atMs);
  }

  /** A first join, or a resync for a correction, is no sign of trouble by itself. */
  #hasFailedSinceLive(viewer: number): boolean {
    const { failedAtMs, resyncAtMs } = this.#parts.table;
    return failedAtMs[viewer]! > -Infinity && !(failedAtMs[viewer]! < resyncAtMs[viewer]!);
  }

  /** A failed join has a join time too, so that percentiles are never of survivors alone. */
  endJoin(viewer: number, outcome: number, atMs: number): void {
    const { viewerPlan, table, recorder } = this.#parts;
    const dueAtMs = viewerPlan.dueAtMs[viewer]!;
    table.join[viewer] = outcome;
    if (outcome === JOIN.joined) this.#parts.trace?.({ type: 'joined', viewer });
    this.pendingJoins.delete(viewer);
    recorder.count(viewer, outcome === JOIN.joined ? 'joined' : 'failedJoins', dueAtMs, 1);
    recorder.sample(viewer, 'joinTime', dueAtMs, atMs - dueAtMs, table.waitedMs[viewer]!);
  }
}
