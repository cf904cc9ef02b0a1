import { LATE_MS } from '../ledger/ledger.ts';
import type { Plan } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import type { Recovery } from './messages.ts';
import { JOIN, PHASE, type ViewerTable } from './viewer-table.ts';
import type { Witness } from './witness.ts';

/** A fault's harm may show a little after its healing, so everyone must stay right for this long. */
export const STAY_RIGHT_MS = 1500;

interface Watch {
  readonly fault: number;
  readonly beganAtMs: number;
  readonly endedAtMs: number;
  /** Undefined while some viewer is wrong. */
  rightSinceMs: number | undefined;
}

/** Finds when, after a fault has been healed, every viewer on a healthy link has the right picture again. */
export class RecoveryWatch {
  readonly #parts: { plan: Plan; roster: Roster; table: ViewerTable; witness: Witness };
  readonly #report: (recovery: Recovery) => void;
  readonly #watches = new Set<Watch>();
  readonly #watchedGroups: readonly boolean[];
  #suspect = 0;

  constructor(
    parts: { plan: Plan; roster: Roster; table: ViewerTable; witness: Witness },
    report: (recovery: Recovery) => void,
  ) {
    this.#parts = parts;
    this.#report = report;
    const healthy = parts.plan.groups.map(({ link }) => link === undefined);
    // With nobody to watch, every fault would look as if it had been recovered from at once.
    this.#watchedGroups = healthy.includes(true) ? healthy : healthy.map(() => true);
  }

  get isWatching(): boolean {
    return this.#watches.size > 0;
  }

  healed(fault: number, beganAtMs: number, endedAtMs: number): void {
    this.#watches.add({ fault, beganAtMs, endedAtMs, rightSinceMs: undefined });
  }

  beat(nowMs: number): void {
    const lateMs = LATE_MS + (this.#parts.plan.load?.heldMs ?? 0);
    for (const watch of this.#watches) {
      if (!this.#isEveryoneRight(watch.endedAtMs, Math.max(watch.endedAtMs, nowMs - lateMs)))
        watch.rightSinceMs = undefined;
      else if (watch.rightSinceMs === undefined) watch.rightSinceMs = nowMs;
      else if (nowMs - watch.rightSinceMs >= STAY_RIGHT_MS) this.#end(watch, nowMs);
    }
  }

  /** What goes wrong from now on is the next fault's doing. */
  nextFaultBegins(nowMs: number): void {
    for (const watch of this.#watches) if (watch.rightSinceMs !== undefined) this.#end(watch, nowMs);
  }

  endAll(nowMs: number): void {
    for (const watch of this.#watches) this.#end(watch, nowMs);
  }

  #end(watch: Watch, nowMs: number): void {
    const { roster, witness } = this.#parts;
    this.#watches.delete(watch);
    let touched = 0;
    for (let viewer = 0; viewer < roster.size; viewer++) {
      if (!this.#isWatched(viewer)) continue;
      const isStillWrong = watch.rightSinceMs === undefined && !this.#isRight(viewer, watch.endedAtMs, watch.endedAtMs);
      if (isStillWrong || witness.ledger.troubledAtMs[viewer]! >= watch.beganAtMs) touched++;
    }
    this.#report({
      fault: watch.fault,
      touched,
      recovered: watch.rightSinceMs !== undefined,
      atMs: watch.rightSinceMs ?? nowMs,
    });
  }

  #isEveryoneRight(endedAtMs: number, dueByMs: number): boolean {
    const { plan, roster, witness } = this.#parts;
    // While the publisher is still working off its backlog, nobody has the right picture.
    if (plan.published && witness.intake.dueThroughMs < dueByMs) return false;
    for (let checked = 0; checked < roster.size; checked++) {
      if (this.#isWatched(this.#suspect) && !this.#isRight(this.#suspect, endedAtMs, dueByMs)) return false;
      this.#suspect = (this.#suspect + 1) % roster.size;
    }
    return true;
  }

  #isWatched(viewer: number): boolean {
    return this.#watchedGroups[this.#parts.roster.group[viewer]!]!;
  }

  #isRight(viewer: number, endedAtMs: number, dueByMs: number): boolean {
    const { plan, roster, table, witness } = this.#parts;
    if (table.phase[viewer] === PHASE.gone) return true;
    if (table.join[viewer] === JOIN.pending) return roster.dueAtMs[viewer]! > endedAtMs;
    if (table.isLive[viewer] === 0) return false;
    const newest = witness.intake.logOf(viewer).newestBefore('dueAtMs', dueByMs);
    if (!plan.sequenced || newest === undefined || newest.publishedAtMs < witness.ledger.owedFromMs[viewer]!)
      return true;
    return table.sequence[viewer]! >= newest.sequence;
  }
}
