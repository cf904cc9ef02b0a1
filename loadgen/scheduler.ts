/** Turns in the order that they are due. */
export interface Timetable {
  /** Infinity past the last. It is asked again after each turn and each wait, so a turn may change what is due next. */
  dueAtMs(slot: number): number;
  /** `lagMs` is how long after it was due the turn is taken. */
  fire(slot: number, dueAtMs: number, lagMs: number): void;
}

export interface SchedulerOptions {
  /** Sockets are read after this many turns in a row, so that a backlog does not hold up what is under way. */
  readonly turnsAtOnce?: number;
  /** The shortest wait, for turns that cost less than waking for each of them would. */
  readonly grainMs?: number;
  /** Ends the timetable early. */
  readonly signal?: AbortSignal;
}

/**
 * Fires each turn when it is due and never before, however the earlier ones fare. No turn is fired before this returns.
 * Resolves after the last turn, and rejects if one throws.
 */
export function runTimetable(
  timetable: Timetable,
  clock: { now(): number },
  { turnsAtOnce = 256, grainMs = 1, signal }: SchedulerOptions = {},
): Promise<void> {
  let slot = 0;
  let timer: NodeJS.Timeout | undefined;

  /** Gives the time until the next turn, which is 0 if it is due and Infinity if there is none. */
  function fireDue(): number {
    for (let fired = 0; !signal?.aborted; fired++) {
      const dueAtMs = timetable.dueAtMs(slot);
      const lagMs = clock.now() - dueAtMs;
      if (lagMs < 0) return -lagMs;
      if (fired === turnsAtOnce) return 0;
      timetable.fire(slot++, dueAtMs, lagMs);
    }
    return Infinity;
  }

  return new Promise((resolve, reject) => {
    function end(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    }
    function step(): void {
      try {
        const waitMs = fireDue();
        if (waitMs === Infinity) end();
        else if (waitMs === 0) setImmediate(step);
        else timer = setTimeout(step, Math.max(grainMs, Math.ceil(waitMs)));
      } catch (error) {
        reject(error);
        end();
      }
    }
    signal?.addEventListener('abort', end);
    queueMicrotask(step);
  });
}

/** A timetable of one turn at each of these times, which must be in order. */
export function atTimes(timesMs: readonly number[], fire: Timetable['fire']): Timetable {
  return { dueAtMs: (slot) => timesMs[slot] ?? Infinity, fire };
}
