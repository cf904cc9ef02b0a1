import type { ResyncCause } from '../../contract/viewer.ts';
import { Intake } from '../ledger/intake.ts';
import { Ledger } from '../ledger/ledger.ts';
import { cohortOf, type Plan } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import type { ReadEvent } from '../reading/message-reader.ts';
import type { CauseKind, Recorder } from '../tally/tally.ts';
import type { Pace } from './pace.ts';
import { JOIN, type ViewerTable } from './viewer-table.ts';

/** Measures what happens to viewers. It is told of each step, and never changes what a viewer does. */
export class Witness {
  readonly ledger: Ledger;
  readonly intake: Intake;
  /** Viewers that are subscribed now, by cohort. */
  readonly connected: number[];
  /** Joins that are due and have neither succeeded nor failed. */
  pendingJoins = 0;
  /** The start of the run, on the clock that stamps events. */
  startedAtEpochMs = 0;

  readonly #plan: Plan;
  readonly #roster: Roster;
  readonly #table: ViewerTable;
  readonly #pace: Pace;
  readonly #recorder: Recorder;
  readonly #maxSilenceMs: number;

  constructor(plan: Plan, roster: Roster, table: ViewerTable, pace: Pace, recorder: Recorder) {
    this.#plan = plan;
    this.#roster = roster;
    this.#table = table;
    this.#pace = pace;
    this.#recorder = recorder;
    this.#maxSilenceMs = plan.target.maxSilence ?? Infinity;
    this.ledger = new Ledger(roster.size, plan.topics.latestOnly, recorder);
    this.intake = new Intake(this.ledger, recorder, roster, plan.topics.count, plan.published);
    this.connected = new Array<number>(plan.groups.length * plan.target.url.length).fill(0);
    // With no publisher to stop and no log to read, the run's events are those stamped before its end.
    if (!plan.published && !plan.logged) this.ledger.owedUntilMs.fill(plan.durationMs);
  }

  due(viewer: number, nowMs: number): void {
    const dueAtMs = this.#roster.dueAtMs[viewer]!;
    this.pendingJoins++;
    this.#table.waitedMs[viewer] = nowMs - dueAtMs;
    this.#pace.late(nowMs, nowMs - dueAtMs);
    this.#recorder.count(viewer, 'offered', dueAtMs, 1);
  }

  waited(viewer: number, lagMs: number): void {
    this.#table.waitedMs[viewer]! += lagMs;
  }

  opened(viewer: number): void {
    if (this.ledger.owedFromMs[viewer] !== Infinity) this.intake.reconnected(viewer, this.#table.attemptAtMs[viewer]!);
  }

  subscribed(viewer: number, isConfirmed: boolean): void {
    const { atMs } = this.#pace;
    this.#count(viewer, 1);
    if (this.ledger.owedFromMs[viewer] !== Infinity) return;
    this.ledger.subscribed(viewer, atMs, isConfirmed);
    this.#table.heardAtMs[viewer] = atMs;
    this.#table.fellBehindAt[viewer] = this.#roster.endpoint[viewer]!;
  }

  unsubscribed(viewer: number): void {
    this.#count(viewer, -1);
  }

  /** The hot path: an event that is next in order allocates nothing. */
  event(viewer: number, event: ReadEvent): void {
    const { atMs, lagMs } = this.#pace;
    if (this.#maxSilenceMs !== Infinity) this.heard(viewer, atMs, lagMs);
    this.intake.event(viewer, event.sequence, event.sentAt - this.startedAtEpochMs, atMs, lagMs + event.stampErrorMs);
  }

  snapshot(viewer: number, sequence: number): void {
    this.intake.snapshot(viewer, sequence, this.#pace.atMs, this.#table.waitedMs[viewer]!);
  }

  /** The generator could not keep this viewer going, so nothing more is owed to it or asked of it. */
  abandon(viewer: number): void {
    if (this.#table.join[viewer] === JOIN.pending) this.pendingJoins--;
    this.#table.join[viewer] = JOIN.abandoned;
    this.ledger.owedUntilMs[viewer] = -Infinity;
  }

  /** Ends a silence, by an event or by the end of the viewer's stay. */
  heard(viewer: number, atMs: number, lagMs: number): void {
    const sinceMs = this.#table.heardAtMs[viewer]!;
    const quietMs = Math.min(atMs - lagMs, this.ledger.owedUntilMs[viewer]!, this.#plan.durationMs) - sinceMs;
    if (quietMs > this.#maxSilenceMs && this.#plan.groups[this.#roster.group[viewer]!]!.link === undefined) {
      this.#recorder.count(viewer, 'silences', sinceMs, 1);
    }
    this.#table.heardAtMs[viewer] = atMs;
  }

  failed(viewer: number, kind: CauseKind, cause: string): void {
    const nowMs = this.#pace.now();
    if (kind === 'disconnects') this.#recorder.count(viewer, 'disconnects', nowMs, 1);
    if (kind === 'snapshotFailures') this.#recorder.count(viewer, 'snapshot:failed', nowMs, 1);
    this.#recorder.count(viewer, `cause:${kind}:${cause}`, nowMs, 1);
    this.ledger.troubledAtMs[viewer] = nowMs;
  }

  resync(viewer: number, cause: ResyncCause): void {
    const table = this.#table;
    const nowMs = this.#pace.now();
    this.#recorder.count(viewer, `resync:${cause}`, nowMs, 1);
    if (cause !== 'correction') this.ledger.troubledAtMs[viewer] = nowMs;
    if (table.join[viewer] !== JOIN.joined || !Number.isNaN(table.resyncAtMs[viewer])) return;
    table.resyncAtMs[viewer] = nowMs;
    table.fellBehindAt[viewer] = this.#roster.endpoint[viewer]!;
    table.waitedMs[viewer] = 0;
  }

  /** The viewer shows a picture, and was not live or had not joined. */
  caughtUp(viewer: number, sequence: number): void {
    const table = this.#table;
    const { atMs } = this.#pace;
    const resyncAtMs = table.resyncAtMs[viewer]!;
    if (!Number.isNaN(resyncAtMs)) {
      this.#recorder.sample(viewer, 'resyncTime', resyncAtMs, atMs - resyncAtMs, table.waitedMs[viewer]!);
      table.resyncAtMs[viewer] = NaN;
    }
    if (table.join[viewer] !== JOIN.pending) return;
    const dueAtMs = this.#roster.dueAtMs[viewer]!;
    const surelyBeforeMs = dueAtMs - this.ledger.clockMarginMs;
    const needed = this.#plan.target.snapshot && this.intake.logOf(viewer).newestBefore('acceptedAtMs', surelyBeforeMs);
    if (needed !== undefined && sequence < needed.sequence) return;
    this.endJoin(viewer, atMs - dueAtMs > this.#plan.joinTimeoutMs ? JOIN.failed : JOIN.joined, atMs);
  }

  /** A failed join has a join time too, so that percentiles are never of survivors alone. */
  endJoin(viewer: number, outcome: number, atMs: number): void {
    const dueAtMs = this.#roster.dueAtMs[viewer]!;
    this.#table.join[viewer] = outcome;
    this.pendingJoins--;
    this.#recorder.count(viewer, outcome === JOIN.joined ? 'joined' : 'failedJoins', dueAtMs, 1);
    this.#recorder.sample(viewer, 'joinTime', dueAtMs, atMs - dueAtMs, this.#table.waitedMs[viewer]!);
  }

  /** Whether the viewer has all that it is owed of the events that this worker knows of. */
  hasEverything(viewer: number): boolean {
    const { ledger, intake } = this;
    const log = intake.logOf(viewer);
    if (this.#plan.sequenced) return !intake.isHolding(viewer) && ledger.isComplete(viewer, log);
    const newest = log.newestBefore('publishedAtMs', ledger.owedUntilMs[viewer]!);
    return newest === undefined || ledger.hasUnnumbered(viewer, newest.dueAtMs);
  }

  /** Whether this worker knows of every event that the viewer is owed. */
  knowsAllOwed(viewer: number, nowMs: number): boolean {
    const untilMs = this.ledger.owedUntilMs[viewer]!;
    if (this.intake.publishedThroughMs < untilMs) return false;
    if (this.#plan.published || (this.#plan.logged && this.intake.publishedThroughMs === Infinity)) return true;
    // With no publisher to ask, only a later event or a long silence shows that no earlier one is on its way.
    if (nowMs > untilMs + this.#maxSilenceMs) return true;
    if (!this.#plan.sequenced) return this.ledger.hasUnnumbered(viewer, untilMs);
    return (this.intake.logOf(viewer).head?.dueAtMs ?? -Infinity) >= untilMs;
  }

  #count(viewer: number, change: number): void {
    this.connected[cohortOf(this.#plan, this.#roster.group[viewer]!, this.#roster.endpoint[viewer]!)]! += change;
  }
}
