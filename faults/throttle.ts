import type { Direction, Trouble, Waiting } from './proxy/trouble.ts';

/** An idle link saves up no more than this much of its rate. */
const BURST_MS = 50;

/** Each direction carries at most this many bytes a second, and the rest backs up to the sender. */
export function throttle(bytesPerSecond: number): Trouble {
  const msPerByte = 1000 / bytesPerSecond;
  const usedThroughMs: Record<Direction, number> = { toGateway: -Infinity, toNats: -Infinity };
  const trouble = {
    hasActed: false,
    admit({ direction, bytes }: Waiting): number {
      const nowMs = performance.now();
      const fromMs = Math.max(usedThroughMs[direction], nowMs - BURST_MS - msPerByte);
      const admitted = Math.min(bytes, Math.max(0, Math.floor((nowMs - fromMs) / msPerByte)));
      usedThroughMs[direction] = fromMs + admitted * msPerByte;
      if (admitted < bytes) trouble.hasActed = true;
      return admitted;
    },
  };
  return trouble;
}
