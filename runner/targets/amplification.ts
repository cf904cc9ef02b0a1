import type { Measurements } from '../../contract/result.ts';

type Amplification = NonNullable<Measurements['amplification']>;

/** Adds the rates and ratios to the counts. `spanMs` is how long the load has lasted. */
export function amplificationOf(
  { inputs, betweenServers, toViewers }: Pick<Amplification, 'inputs' | 'betweenServers' | 'toViewers'>,
  spanMs: number,
): Amplification {
  const per = (count: number | null, units: number | null): number | null =>
    count !== null && units !== null && units > 0 ? count / units : null;
  return {
    inputs,
    betweenServers,
    toViewers,
    inputsPerSecond: per(inputs, spanMs / 1000),
    betweenServersPerSecond: per(betweenServers, spanMs / 1000),
    toViewersPerSecond: per(toViewers, spanMs / 1000),
    betweenServersPerInput: per(betweenServers, inputs),
    toViewersPerInput: per(toViewers, inputs),
  };
}
