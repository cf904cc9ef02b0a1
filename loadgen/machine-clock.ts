import { performance } from 'node:perf_hooks';

const CLOCK_READINGS = 8;

/** Milliseconds on the clock that all processes of one machine share, and that nothing can set. */
export function machineClockMs(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

/**
 * What to add to the machine clock to get `performance.now()`. The process may be descheduled between two readings,
 * so the closest pair counts. An error here would make events seem to arrive before they were published.
 */
export function performanceOffsetMs(): number {
  let best = { offsetMs: 0, spanMs: Infinity };
  for (let pass = 0; pass < CLOCK_READINGS; pass++) {
    const beforeMs = performance.now();
    const machineMs = machineClockMs();
    const spanMs = performance.now() - beforeMs;
    if (spanMs < best.spanMs) best = { offsetMs: beforeMs + spanMs / 2 - machineMs, spanMs };
  }
  return best.offsetMs;
}
