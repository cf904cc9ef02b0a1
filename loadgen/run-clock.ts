import { setMaxListeners } from 'node:events';
import { machineClockMs, performanceOffsetMs } from './machine-clock.ts';
import { atTimes, runTimetable, type Timetable } from './scheduler.ts';

/** The run starts this far ahead, so that the workers hear of the start before it comes. */
const LEAD_MS = 100;

const MOST_TICKS = 20;
const PINNED_WITHIN_MS = 0.1;

/** Reads both clocks just as the wall clock ticks. It tries again if the process was descheduled just then. */
function wallClockTick(): { epochMs: number; machineMs: number } {
  for (let ticks = 1; ; ticks++) {
    let beforeMs = machineClockMs();
    const lastEpochMs = Date.now();
    for (let atMs = beforeMs; Date.now() === lastEpochMs; atMs = machineClockMs()) beforeMs = atMs;
    const epochMs = Date.now();
    const machineMs = machineClockMs();
    if (machineMs - beforeMs < PINNED_WITHIN_MS || ticks === MOST_TICKS) return { epochMs, machineMs };
  }
}

/** The controller's time, counted from the start of the run. */
export class RunClock {
  readonly startEpochMs: number;
  readonly startMachineMs: number;
  /** Resolves when the run is cut short. */
  readonly stopped: Promise<void>;
  readonly #startPerformanceMs: number;
  readonly #signal: AbortSignal;

  constructor(signal: AbortSignal) {
    const { epochMs, machineMs } = wallClockTick();
    this.startMachineMs = machineMs + LEAD_MS;
    this.startEpochMs = epochMs + LEAD_MS;
    this.#startPerformanceMs = this.startMachineMs + performanceOffsetMs();
    this.#signal = signal;
    // Each wait listens to the signal, and a run has one for each of its faults.
    setMaxListeners(0, signal);
    this.stopped = new Promise((resolve) => {
      if (signal.aborted) resolve();
      else signal.addEventListener('abort', () => resolve(), { once: true });
    });
  }

  get isStopped(): boolean {
    return this.#signal.aborted;
  }

  now(): number {
    return performance.now() - this.#startPerformanceMs;
  }

  /** Resolves at that time and never before, or at once when the run is cut short. */
  until(atMs: number): Promise<void> {
    return atMs === Infinity ? this.stopped : this.run(atTimes([atMs], () => undefined));
  }

  /** Resolves after the timetable's last turn, or at once when the run is cut short. */
  run(timetable: Timetable, turnsAtOnce?: number): Promise<void> {
    return runTimetable(timetable, this, { turnsAtOnce, signal: this.#signal });
  }
}
