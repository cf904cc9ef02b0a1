import type { PartStarter } from '../live-run.ts';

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
