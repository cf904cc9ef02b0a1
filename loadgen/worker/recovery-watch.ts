import { LATE_MS } from '../ledger/accounts.ts';
import { FailoverWatch } from './failover-watch.ts';
import type { Recovery } from './messages.ts';
import type { MeterParts, ViewerMeter } from './viewer-meter.ts';
import { JOIN, PHASE } from './viewer-table.ts';

/** A fault's harm may show a little after its healing, so everyone must stay right for this long. */
export const STAY_RIGHT_MS = 1500;

interface WatchParts extends MeterParts {
  readonly meter: ViewerMeter;
}

interface Watch {
  readonly fault: number;
  readonly beganAtMs: number;
  readonly endedAtMs: number;
  /** Undefined while some viewer is wrong. */
  rightSinceMs: number | undefined;
  /** When it became known that the target has had an event to send since the healing. */
  activeSinceMs: number | undefined;
}

/** Finds when, after a fault has been healed, every viewer on a healthy link is live and has the newest event again. */
export class RecoveryWatch {
  readonly #parts: WatchParts;
  readonly #report: (recovery: Recovery) => void;
  readonly #watches = new Set<Watch>();
  readonly #watchedGroups: readonly boolean[];
  readonly #lateMs: number;
  readonly #failovers: FailoverWatch;
  #suspect = 0;

  constructor(parts: WatchParts, report: (recovery: Recovery) => void) {
    this.#parts = parts;
    this.#report = report;
    this.#lateMs = LATE_MS + (parts.plan.load?.heldMs ?? 0);
    const healthy = parts.plan.groups.map(({ link }) => link === undefined);
    // With nobody to watch, every fault would look as if it had been recovered from at once.
    this.#watchedGroups = healthy.includes(true) ? healthy : healthy.map(() => true);
    this.#failovers = new FailoverWatch({
      lateMs: this.#lateMs,
      knowsDueTimes: parts.plan.origin === 'authors',
      isWatched: (viewer) => this.#watchedGroups[parts.viewerPlan.group[viewer]!]!,
    });
  }

  get isWatching(): boolean {
    return this.#watches.size > 0;
  }

  healed(fault: number, beganAtMs: number, endedAtMs: number): void {
    this.#watches.add({ fault, beganAtMs, endedAtMs, rightSinceMs: undefined, activeSinceMs: undefined });
  }

  beat(nowMs: number): void {
    for (const watch of this.#watches) {
      if (this.#parts.ledger.progress.activeThroughMs > watch.endedAtMs) watch.activeSinceMs ??= nowMs;
      // Viewers that are owed nothing new look right, so only an event that follows the fault can show that they are.
      const isProven = nowMs - (watch.activeSinceMs ?? nowMs) > this.#lateMs;
      if (!this.#isEveryoneRight(watch, -Infinity, nowMs)) watch.rightSinceMs = undefined;
      else if (watch.rightSinceMs === undefined) watch.rightSinceMs = nowMs;
      else if (isProven && nowMs - watch.rightSinceMs >= STAY_RIGHT_MS) this.#end(watch, nowMs);
    }
  }

  /** Ends each watch whose viewers are all right, since what goes wrong from now on is the next fault's doing. */
  begins(fault: number, beganAtMs: number, nowMs: number): void {
    for (const watch of this.#watches) if (watch.rightSinceMs !== undefined) this.#end(watch, nowMs);
    this.#failovers.begin(fault, beganAtMs);
    this.#listenForWaits();
  }

  endAll(nowMs: number): void {
    for (const watch of this.#watches) this.#end(watch, nowMs);
  }

  #listenForWaits(): void {
    const listener = this.#failovers.isWatching ? this.#failovers : undefined;
    this.#parts.ledger.tellWaits(listener);
    this.#parts.meter.waits = listener;
  }

  #end(watch: Watch, nowMs: number): void {
    const { viewerPlan, table, ledger } = this.#parts;
    const { fault, beganAtMs, endedAtMs, rightSinceMs } = watch;
    this.#watches.delete(watch);
    const failoverMs = this.#failovers.end(fault, endedAtMs);
    this.#listenForWaits();
    let touched = 0;
    for (let viewer = 0; viewer < viewerPlan.size; viewer++) {
      if (!this.#isWatched(viewer)) continue;
      const isStillWrong = rightSinceMs === undefined && !this.#isRight(viewer, endedAtMs, -Infinity, endedAtMs);
      if (isStillWrong || Math.max(ledger.troubledAtMs(viewer), table.failedAtMs[viewer]!) >= beganAtMs) touched++;
    }
    if (rightSinceMs !== undefined) this.#report({ fault, touched, resumed: true, atMs: rightSinceMs, failoverMs });
    // A viewer that lost a topic's last events to the fault never gets its newest, so there is no recovery to time.
    else if (this.#isEveryoneRight(watch, endedAtMs, nowMs))
      this.#report({ fault, touched, resumed: true, atMs: null, failoverMs: null });
    else this.#report({ fault, touched, resumed: false, atMs: nowMs, failoverMs: nowMs - beganAtMs });
  }

  #isEveryoneRight({ endedAtMs }: Watch, dueFromMs: number, nowMs: number): boolean {
    const { viewerPlan, ledger } = this.#parts;
    const dueByMs = Math.max(endedAtMs, nowMs - this.#lateMs);
    // While the publisher is still working off its backlog, nobody has the right picture.
    if (ledger.progress.dueThroughMs < dueByMs || ledger.progress.isSilent) return false;
    for (let checked = 0; checked < viewerPlan.size; checked++) {
      if (this.#isWatched(this.#suspect) && !this.#isRight(this.#suspect, endedAtMs, dueFromMs, dueByMs)) return false;
      this.#suspect = (this.#suspect + 1) % viewerPlan.size;
    }
    return true;
  }

  #isWatched(viewer: number): boolean {
    const { viewerPlan, table } = this.#parts;
    return table.phase[viewer] !== PHASE.notDue && this.#watchedGroups[viewerPlan.group[viewer]!]!;
  }

  #isRight(viewer: number, endedAtMs: number, dueFromMs: number, dueByMs: number): boolean {
    const { viewerPlan, table, ledger } = this.#parts;
    if (table.phase[viewer] === PHASE.gone) return true;
    if (table.join[viewer] === JOIN.pending && !table.isIn(viewer)) return viewerPlan.dueAtMs[viewer]! > endedAtMs;
    if (table.isLive[viewer] === 0) return false;
    for (let at = viewerPlan.firstSubscription[viewer]!; at < viewerPlan.firstSubscription[viewer + 1]!; at++)
      if (ledger.deliveryStatus(at, dueFromMs, dueByMs) === 'behind') return false;
    return true;
  }
}
