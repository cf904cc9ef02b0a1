import type { WorkerClock } from '../worker/worker-clock.ts';

/** Replies are read between bursts, so that a backlog of turns does not hold up those under way. */
const TURNS_AT_ONCE = 256;

/** Turns in the order that they are due. */
export interface Timetable {
  /** Infinity past the last. */
  dueAtMs(slot: number): number;
  fire(slot: number, dueAtMs: number, lagMs: number): void;
}

/** Fires each turn when it is due, however the earlier ones fare. Resolves after the last. */
export function keepTime(timetable: Timetable, clock: WorkerClock): Promise<void> {
  return new Promise((done) => {
    let slot = 0;
    function step(): void {
      for (let fired = 0; fired < TURNS_AT_ONCE; fired++) {
        const dueAtMs = timetable.dueAtMs(slot);
        const nowMs = clock.now();
        if (dueAtMs > nowMs) {
          if (dueAtMs === Infinity) done();
          else setTimeout(step, Math.ceil(dueAtMs - nowMs));
          return;
        }
        clock.late(nowMs, nowMs - dueAtMs);
        timetable.fire(slot++, dueAtMs, nowMs - dueAtMs);
      }
      setImmediate(step);
    }
    step();
  });
}
