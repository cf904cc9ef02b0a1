import type { Chaos, FaultSpec } from '../contract/fault-schema.ts';
import { type Random, seededRandom } from '../contract/random.ts';
import { kindOf } from './table.ts';

type Breakage = Omit<FaultSpec, 'at' | 'for'> & { for?: 0 };

/** Of each fault's equal share of the span: at most this much is the fault, and the last part is left for recovery. */
const LONGEST_SHARE = 0.5;
const QUIET_SHARE = 0.4;

const between = (random: Random, low: number, high: number): number => Math.floor(low + random() * (high - low));

/** Each is as likely as the next. */
function menu(random: Random): Breakage[] {
  const share = between(random, 20, 61) / 100;
  return [
    ...(['gateway', 'engine', 'nats'] as const).flatMap((component) => [{ kill: component }, { pause: component }]),
    { rollingRestart: 'gateway' },
    { delay: between(random, 100, 501) },
    { reset: 'upstream', for: 0 },
    { partition: 'upstream' },
    // These need events to act on, and an earlier fault may have left any one gateway with no viewers.
    { throttle: between(random, 500, 2001), which: 'all' },
    { drop: share, which: 'all' },
    { double: share, which: 'all' },
    { swap: share, which: 'all' },
  ];
}

/** Draws faults that follow one another between `from` and `until`, with a quiet time after each. */
export function drawChaos({ faults, from, until, longest, kinds }: Chaos, seed: number): FaultSpec[] {
  const random = seededRandom(seed, 'chaos');
  const slotMs = (until - from) / faults;
  const longestMs = Math.min(longest, slotMs * LONGEST_SHARE);
  return Array.from({ length: faults }, (_, slot) => {
    const forMs = between(random, longestMs / 2, longestMs) || longestMs;
    const atMs = from + slot * slotMs + between(random, 0, slotMs * (1 - QUIET_SHARE) - forMs);
    const choices = menu(random)
      .map((breakage) => ({ at: atMs, for: forMs, ...breakage }))
      .filter((spec) => kinds?.some((kind) => kind === kindOf(spec)) ?? true);
    return choices[between(random, 0, choices.length)]!;
  });
}
