import type { Measurements } from '../../contract/result.ts';
import type { PartStarter } from '../live-run.ts';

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

/** Counts the target's inputs and messages, where it has a meter for them. */
export const amplificationPart: PartStarter = async ({ target: { amplification: meter }, plan, run }) => {
  if (meter === undefined) return {};
  await meter.start?.();
  return {
    figures: (tallied) => ({ amplification: meter.figures(tallied, Math.min(run.nowMs, plan.durationMs)) }),
    finish: async () =>
      meter.finish?.().then((doubts) => run.doubt(...doubts), run.doubtOnError('amplificationFailed')),
    close: () => meter.close?.(),
  };
};
