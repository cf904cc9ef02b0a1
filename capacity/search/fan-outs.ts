/** What the ages of single events say of how a gateway sends them. */

import type { Result, TimelinePoint } from '../../contract/result.ts';
import { median } from '../../reports/comparison/shift.ts';
import type { Calibration } from '../capacity-schema.ts';
import { estimateOf, heaviest, LEAST_COUNT, readings, rounded } from './estimate.ts';
import { phasesOf, type TrialRun } from './usage.ts';

const MAX_FACTORS = 100;

/** Only undisturbed trials are used, since a fault or a poor link would be taken for a slow gateway. */
const isHealthy = ({ result }: TrialRun): boolean => result.undisturbed.deliveryAge.count === result.deliveryAge.count;

const withAges = (steps: readonly TimelinePoint[]): TimelinePoint[] =>
  steps.filter(({ deliveryAge }) => deliveryAge.p99);

/** Takes the trial whose worst fan-out is the median one, so that a spell of noise on the machine sets no p99. */
function unevennessOf(runs: readonly TrialRun[]): Calibration['unevenness'] {
  const trials = heaviest(runs.map(({ result }) => ({ result, load: result.viewers.peak })));
  const byWorst = trials
    .map(({ result }) => {
      const ages = withAges(phasesOf(result).steady).map(({ deliveryAge }) => deliveryAge.p99!);
      const usualMs = median(ages);
      return ages.map((ageMs) => rounded(ageMs / usualMs)).sort((a, b) => a - b);
    })
    .filter(({ length }) => length > 0)
    .sort((a, b) => a.at(-1)! - b.at(-1)!);
  const factors = byWorst[byWorst.length >> 1] ?? [];
  const stride = Math.ceil(factors.length / MAX_FACTORS);
  return {
    viewers: median(trials.map(({ load }) => load)) || 0,
    factors: factors.filter((_, index) => (factors.length - 1 - index) % stride === 0),
  };
}

/** `delayMs` is an event's age with next to nobody watching. */
export function fanOutsOf(
  sound: readonly TrialRun[],
  gateways: number,
  delayMs: number,
): Pick<Calibration, 'fanOutUs' | 'firstEventUs' | 'unevenness'> {
  const healthy = sound.filter(isHealthy);
  /** The fan-out's time, summed over all gateways. By an event's p99 age, 99% of their viewers have had it. */
  const tookUs = ({ deliveryAge }: TimelinePoint): number => (1000 * gateways * (deliveryAge.p99! - delayMs)) / 0.99;
  const eachUs = (result: Result): number =>
    median(
      withAges(phasesOf(result).steady).flatMap((step) =>
        step.viewers < LEAST_COUNT ? [] : tookUs(step) / step.viewers,
      ),
    );
  const fanOutUs = estimateOf(readings(healthy, eachUs));

  /**
   * The extra time for a connection's first event. Only a step with one event shows how many viewers had their first.
   */
  function firstUs({ timeline }: Result): number {
    const steps = withAges(timeline.points);
    const extras = steps.flatMap((step, index) => {
      const before = steps[index - 1];
      const newcomers = step.deliveries - (before?.deliveries ?? 0);
      if (step.events !== 1 || (before?.events ?? 1) !== 1 || newcomers < LEAST_COUNT) return [];
      return (tookUs(step) - step.deliveries * (fanOutUs?.value ?? NaN)) / newcomers;
    });
    return median(extras);
  }
  // In the other trials joins come fast enough to queue, and that wait would be counted twice.
  const gentle = healthy.filter(({ trial, result }) => trial.kind === 'viewers' && result.resyncs.total === 0);
  const firstEventUs = estimateOf(readings(gentle, firstUs));
  return { fanOutUs, firstEventUs, unevenness: unevennessOf(healthy) };
}
