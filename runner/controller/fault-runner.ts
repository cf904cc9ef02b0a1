import { messageOf } from '../../contract/errors.ts';
import type { FaultRecord } from '../../contract/result.ts';
import type { Fault, Rebuild } from '../../faults/fault.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import type { Disturbance } from '../../loadgen/tally/totals.ts';
import type { Recovery } from '../../loadgen/worker/messages.ts';
import type { RunPart } from './part.ts';
import type { RunCore } from './run-core.ts';

interface FaultListener {
  begins(fault: number, disturbance: Disturbance): void;
  healed(fault: number, beganAtMs: number, endedAtMs: number): void;
}

interface Progress {
  readonly record: FaultRecord;
  readonly recoveries: Map<number, Recovery>;
  disturbance?: Disturbance;
  isRebuilt?: boolean;
}

const rounded = (ms: number): number => Math.round(ms * 10) / 10;

function longest(times: readonly (number | null)[]): number | null {
  const known = times.filter((ms) => ms !== null);
  return known.length > 0 ? rounded(Math.max(...known)) : null;
}

const ASK_AGAIN_MS = 50;

/** Gives false if the run ends or the time is up before the system is whole again. */
async function untilRebuilt({ isDone, giveUpAtMs }: Rebuild, clock: RunClock): Promise<boolean> {
  while (!clock.isStopped) {
    if (await isDone()) return true;
    if (clock.now() >= giveUpAtMs) break;
    await clock.until(clock.now() + ASK_AGAIN_MS);
  }
  return false;
}

/** Applies and heals each fault on time, and keeps the record of what really happened. */
export class FaultRunner {
  readonly #faults: readonly Fault[];
  readonly #progress: Progress[];

  constructor(faults: readonly Fault[]) {
    this.#faults = faults;
    this.#progress = faults.map(({ name, kind, atMs }) => ({
      record: {
        name,
        kind,
        plannedAt: atMs,
        beganAt: null,
        endedAt: null,
        error: null,
        viewersTouched: null,
        failoverTime: null,
        recoveryTime: null,
        recovered: false,
        resumed: false,
        lost: null,
      },
      recoveries: new Map(),
    }));
  }

  get records(): FaultRecord[] {
    return this.#progress.map(({ record, disturbance }) => {
      const lost = disturbance === undefined ? null : (disturbance.lost ?? 0);
      return { ...record, lost, recovered: record.resumed === true && !lost };
    });
  }

  /** Resolves when every fault that began has been healed, also if the run is cut short. */
  async run(clock: RunClock, stopped: AbortSignal, listener: FaultListener): Promise<void> {
    const turns = new Map<Fault, Promise<void>>();
    for (const [index, fault] of [...this.#faults.entries()].sort(([, a], [, b]) => a.atMs - b.atMs)) {
      const earlier = [...turns].filter(([{ atMs, forMs }]) => atMs < fault.atMs && atMs + forMs <= fault.atMs);
      // A slow restart must not turn faults that were planned one after another into faults that overlap.
      const mayBegin = Promise.race([Promise.all(earlier.map(([, turn]) => turn)), clock.until(fault.latestAtMs)]);
      const isDue = Promise.all([mayBegin, clock.until(fault.atMs)]);
      turns.set(
        fault,
        isDue.then(() => this.#applyAndHeal(index, clock, stopped, listener)),
      );
    }
    await Promise.all(turns.values());
  }

  /** A fault is over once each of the `working` workers has said how its viewers fared. */
  recovered(worker: number, recovery: Recovery, working: readonly number[], nowMs: number): void {
    const { record, recoveries, disturbance, isRebuilt } = this.#progress[recovery.fault]!;
    recoveries.set(worker, recovery);
    if (!working.every((other) => recoveries.has(other))) return;
    const all = [...recoveries.values()];
    record.viewersTouched = all.reduce((sum, { touched }) => sum + touched, 0);
    record.resumed = isRebuilt === true && all.every(({ resumed }) => resumed);
    const isUntimed = record.resumed && all.some(({ atMs }) => atMs === null);
    record.recoveryTime = isUntimed
      ? null
      : rounded(Math.max(0, ...all.map(({ atMs }) => (atMs ?? 0) - record.endedAt!)));
    record.failoverTime = isUntimed ? null : longest(all.map(({ failoverMs }) => failoverMs));
    disturbance!.untilMs = nowMs;
  }

  async #applyAndHeal(index: number, clock: RunClock, stopped: AbortSignal, listener: FaultListener): Promise<void> {
    if (clock.isStopped) return;
    const fault = this.#faults[index]!;
    const progress = this.#progress[index]!;
    const { record } = progress;
    const beganAtMs = clock.now();
    record.beganAt = rounded(beganAtMs);
    progress.disturbance = { fromMs: beganAtMs, untilMs: Infinity };
    listener.begins(index, progress.disturbance);
    try {
      await fault.apply(stopped);
      await clock.until(beganAtMs + fault.forMs);
    } catch (error) {
      record.error = `could not be applied: ${messageOf(error)}`;
    }
    // A failed undo may have left the user's system broken, so it is reported even if applying the fault failed too.
    await fault.heal().catch((error: unknown) => {
      const first = record.error === null ? '' : `${record.error}. It also `;
      record.error = `${first}did not end as planned: ${messageOf(error)}`;
    });
    record.endedAt = rounded(clock.now());
    // Viewers that are owed nothing new look right, so they are watched only once the system is whole again.
    progress.isRebuilt = fault.rebuild === undefined || (await untilRebuilt(fault.rebuild, clock));
    listener.healed(index, beganAtMs, clock.now());
  }
}

/** Runs the faults, tells the totals and the workers of each, and gathers how the viewers recovered. */
export function faultsPart({ run, pool, events }: RunCore, faults: readonly Fault[], stopped: AbortSignal): RunPart {
  const runner = new FaultRunner(faults);
  const listener: FaultListener = {
    begins(fault, disturbance) {
      run.disturb(disturbance);
      pool.broadcast({ type: 'faultBegins', fault, beganAtMs: disturbance.fromMs });
    },
    healed(fault, beganAtMs, endedAtMs) {
      events.relay.flush();
      pool.broadcast({ type: 'faultHealed', fault, beganAtMs, endedAtMs });
    },
  };
  return {
    load: (clock) => runner.run(clock, stopped, listener),
    hear(worker, message) {
      if (message.type === 'recovery') runner.recovered(worker, message.recovery, pool.working, run.nowMs);
    },
    figures() {
      const { records } = runner;
      return {
        faults: records,
        failoverTime: longest(records.map(({ failoverTime }) => failoverTime)),
        recoveryTime: longest(records.map(({ recoveryTime }) => recoveryTime)),
      };
    },
  };
}
