/**
 * How far the model's times were from those of real runs that it had not been fitted to. Each error is the modelled
 * time over the measured one, less one. docs/reference/capacity-model.md has the runs.
 */
export const MODEL_ERROR = { runs: 11, median: 0.09, least: -0.23, most: 0.39, mostViewersPerGateway: 17_000 } as const;

/** The ends of the model's range: all is as cheap, or as dear, as the evidence allows. */
export type RangeEnd = 'low' | 'high';

/** What a modelled time is multiplied by to undo the worst error in each direction. */
export const ERROR_FACTORS: Readonly<Record<RangeEnd, number>> = {
  low: 1 / (1 + MODEL_ERROR.most),
  high: 1 / (1 + MODEL_ERROR.least),
};
