import type { Plan } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import type { Crowd } from './crowd.ts';
import type { Pace } from './pace.ts';
import { JOIN, PHASE, type ViewerTable } from './viewer-table.ts';
import type { Witness } from './witness.ts';

/** Waking for each join would cost more than the join. The wait is counted as lag. */
const JOIN_GRAIN_MS = 2;
/** Sockets are read between turns, so that a wall of joins does not hold up those who are in. */
const JOINS_PER_TURN = 128;

/** Brings viewers in and sends them away on schedule, however the target answers. */
export class Agenda {
  readonly #plan: Plan;
  readonly #roster: Roster;
  readonly #table: ViewerTable;
  readonly #pace: Pace;
  readonly #crowd: Crowd;
  readonly #witness: Witness;
  readonly #leavers: number[];
  readonly #draining = new Set<number>();
  #nextJoin = 0;
  #nextTimeout = 0;
  #nextLeaver = 0;
  #nextToDrain = 0;
  #nextKeepAlive = 0;
  #keptAliveAtMs = 0;

  constructor(parts: { plan: Plan; roster: Roster; table: ViewerTable; pace: Pace; witness: Witness }, crowd: Crowd) {
    const { leaveAtMs } = parts.roster;
    this.#plan = parts.plan;
    this.#roster = parts.roster;
    this.#table = parts.table;
    this.#pace = parts.pace;
    this.#witness = parts.witness;
    this.#crowd = crowd;
    this.#leavers = [...leaveAtMs.keys()].filter((viewer) => leaveAtMs[viewer] !== Infinity);
    this.#leavers.sort((a, b) => leaveAtMs[a]! - leaveAtMs[b]!);
    for (const viewer of this.#leavers) parts.witness.ledger.owedUntilMs[viewer] = leaveAtMs[viewer]!;
  }

  /** Whether every join has been made, and has succeeded or failed. */
  get joinsAreOver(): boolean {
    return this.#nextJoin === this.#roster.size && this.#witness.pendingJoins === 0;
  }

  readonly admit = (): void => {
    const { size, dueAtMs } = this.#roster;
    const turnEnd = Math.min(size, this.#nextJoin + JOINS_PER_TURN);
    for (
      let nowMs = this.#pace.now();
      this.#nextJoin < turnEnd && dueAtMs[this.#nextJoin]! <= nowMs;
      nowMs = this.#pace.now()
    ) {
      this.#witness.due(this.#nextJoin, nowMs);
      this.#crowd.arrive(this.#nextJoin++);
    }
    if (this.#nextJoin === size) return;
    const waitMs = dueAtMs[this.#nextJoin]! - this.#pace.now();
    if (this.#nextJoin === turnEnd && waitMs <= 0) setImmediate(this.admit);
    else setTimeout(this.admit, Math.max(JOIN_GRAIN_MS, Math.ceil(waitMs)));
  };

  /** `load` keeps a viewer from leaving until its writes are accounted for. */
  beat(nowMs: number, load: { isWriting(viewer: number): boolean } | undefined): void {
    this.#failLateJoins(nowMs);
    const { leaveAtMs } = this.#roster;
    for (; this.#nextLeaver < this.#leavers.length; this.#nextLeaver++) {
      const viewer = this.#leavers[this.#nextLeaver]!;
      if (leaveAtMs[viewer]! > nowMs) break;
      this.#draining.add(viewer);
    }
    for (const viewer of this.#draining) {
      const { phase, join } = this.#table;
      if (phase[viewer] !== PHASE.gone) {
        const isOverdue = nowMs > this.#witness.ledger.owedUntilMs[viewer]! + this.#plan.drainMs;
        if (join[viewer] === JOIN.pending || !(isOverdue || this.#isDrained(viewer, nowMs))) continue;
        if (load?.isWriting(viewer)) continue;
        this.#crowd.dismiss(viewer, nowMs);
      }
      this.#draining.delete(viewer);
    }
    this.#keepAlive(nowMs);
  }

  /** Whether every viewer has all that it is owed. Ask only once nothing more will be published. */
  isEveryoneDrained(nowMs: number): boolean {
    const { size } = this.#roster;
    // A viewer that is behind is likely to be so next time too, so the search begins with it.
    for (let checked = 0; checked < size; checked++) {
      const viewer = this.#nextToDrain;
      if (this.#table.phase[viewer] !== PHASE.gone && !this.#isDrained(viewer, nowMs)) return false;
      this.#nextToDrain = (viewer + 1) % size;
    }
    return true;
  }

  #isDrained(viewer: number, nowMs: number): boolean {
    const witness = this.#witness;
    const isCatchingUp = this.#table.isLive[viewer] === 0 && this.#table.join[viewer] === JOIN.joined;
    return !isCatchingUp && witness.knowsAllOwed(viewer, nowMs) && witness.hasEverything(viewer);
  }

  #failLateJoins(nowMs: number): void {
    const { dueAtMs } = this.#roster;
    const { ledger } = this.#witness;
    for (; this.#nextTimeout < this.#nextJoin; this.#nextTimeout++) {
      const viewer = this.#nextTimeout;
      if (this.#table.join[viewer] !== JOIN.pending) continue;
      if (nowMs - dueAtMs[viewer]! <= this.#plan.joinTimeoutMs) return;
      const phase = this.#table.phase[viewer];
      if (phase === PHASE.connecting || phase === PHASE.open)
        this.#witness.failed(viewer, 'connectFailures', 'timed out');
      this.#witness.endJoin(viewer, JOIN.failed, nowMs);
      ledger.owedUntilMs[viewer] = Math.min(ledger.owedUntilMs[viewer]!, nowMs);
      // One that was ever subscribed is owed events, and like any that leaves it drains first.
      if (ledger.owedFromMs[viewer] === Infinity) this.#crowd.dismiss(viewer, nowMs);
      else this.#draining.add(viewer);
    }
  }

  /** Goes round the crowd once in each period, so that pings are spread evenly. */
  #keepAlive(nowMs: number): void {
    const { keepAlive } = this.#crowd.connections.protocol;
    const { size } = this.#roster;
    if (keepAlive === undefined || nowMs <= this.#keptAliveAtMs) return;
    const end = this.#nextKeepAlive + size * Math.min(1, (nowMs - this.#keptAliveAtMs) / keepAlive.everyMs);
    for (let turn = Math.ceil(this.#nextKeepAlive); turn < end; turn++) {
      const phase = this.#table.phase[turn % size];
      if (phase === PHASE.open || phase === PHASE.subscribed) keepAlive.send(turn % size);
    }
    this.#nextKeepAlive = end % size;
    this.#keptAliveAtMs = nowMs;
  }
}
