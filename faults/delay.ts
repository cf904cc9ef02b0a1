import { formatMs } from '../contract/format.ts';
import { positiveTimeMs } from '../contract/quantity-schemas.ts';
import { type LinkFault, onEachRoute } from './fault-kind.ts';

/** This is large enough that a delay does not also act as a cap on bandwidth. */
const IN_FLIGHT_BYTES = 16_000_000;

export const delay: LinkFault<typeof positiveTimeMs> = {
  on: 'links',
  schema: () => positiveTimeMs.describe('Delay all that crosses a link by this long, in each direction.'),
  draw: ({ timeMs }, names) => onEachRoute({ value: timeMs(100, 501) }, names),
  amount: formatMs,
  impairment: (delayMs, { acted }) => ({
    inFlightBytes: IN_FLIGHT_BYTES,
    admit({ bytes, waitedMs }) {
      acted();
      return waitedMs >= delayMs ? bytes : 0;
    },
    waitMs: ({ waitedMs }) => delayMs - waitedMs,
  }),
};
