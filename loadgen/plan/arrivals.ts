import type { Group } from '../../contract/scenario.ts';

/** A burst's rate falls by this many e-folds, so it starts at 2.3 times the mean rate and ends at 0.3 times. */
const BURST_DECAY = 2;

interface Shape {
  /** When a viewer arrives, as a share of `over`. `rank` is its place in the wave and `draw` is random, both in [0, 1). */
  at(rank: number, draw: number): number;
  /** The highest arrival rate, as a multiple of the mean. */
  readonly peak: number;
}

export const ARRIVAL_SHAPES: Record<Group['shape'], Shape> = {
  ramp: { at: (rank) => rank, peak: 1 },
  burst: {
    at: (rank) => -Math.log(1 + rank * Math.expm1(-BURST_DECAY)) / BURST_DECAY,
    peak: -BURST_DECAY / Math.expm1(-BURST_DECAY),
  },
  // Given their number, the arrivals of a Poisson process are independent and uniform.
  poisson: { at: (_rank, draw) => draw, peak: 1 },
};
