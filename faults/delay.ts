import type { Trouble, Waiting } from './proxy/trouble.ts';

/** Enough that a delay does not also act as a cap on bandwidth. */
const IN_FLIGHT_BYTES = 16_000_000;

/** Everything arrives this much later, in each direction. */
export function delay(delayMs: number): Trouble {
  const trouble = {
    hasActed: false,
    inFlightBytes: IN_FLIGHT_BYTES,
    admit({ bytes, waitedMs }: Waiting): number {
      trouble.hasActed = true;
      return waitedMs >= delayMs ? bytes : 0;
    },
  };
  return trouble;
}
