import { formatBytes } from '../contract/format.ts';
import { bytesPerSecond } from '../contract/quantity-schemas.ts';
import { type LinkFault, onEachRoute } from './fault-kind.ts';
import type { Direction } from './proxy/impairment.ts';

/** An idle link saves up no more than this much of its rate. */
const BURST_MS = 50;

/** Each direction carries at most this many bytes a second, and the rest backs up to the sender. */
export const throttle: LinkFault<typeof bytesPerSecond> = {
  on: 'links',
  schema: () => bytesPerSecond.describe('Cap the bandwidth of a link, in each direction.'),
  // It needs traffic to act on, and an earlier fault may have left any one link with none.
  draw: (amounts, names) => onEachRoute({ value: amounts.bytesPerSecond(500, 2001), which: 'all' }, names),
  amount: (rate) => `${formatBytes(rate)}/s`,
  impairment(rate, { acted, share }) {
    const usedThroughMs: Record<Direction, number> = { toClient: -Infinity, toServer: -Infinity };
    return {
      admit({ direction, bytes }) {
        const msPerByte = 1000 / (rate * share());
        const nowMs = performance.now();
        const fromMs = Math.max(usedThroughMs[direction], nowMs - BURST_MS - msPerByte);
        const admitted = Math.min(bytes, Math.max(0, Math.floor((nowMs - fromMs) / msPerByte)));
        usedThroughMs[direction] = fromMs + admitted * msPerByte;
        if (admitted < bytes) acted();
        return admitted;
      },
    };
  },
};
