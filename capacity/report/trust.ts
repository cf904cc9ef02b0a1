/** How far to trust a calibration and what is modelled from it, in the words that all outputs share. */

import { counted, formatCount, formatMs, formatShare } from '../../contract/format.ts';
import type { Capacity, CapacityPlan, Fleet, Trial } from '../capacity-schema.ts';
import { isModelled } from '../planning/fleets.ts';
import { MODEL_ERROR } from '../planning/model-error.ts';
import { formatRoughly } from './findings.ts';
import { zoneAdvice } from './plan-words.ts';

const LOSSES: Record<Fleet['survives'], string> = {
  nothing: 'With the whole fleet up',
  gateway: "While a lost gateway's viewers come back",
  zone: "While a lost zone's viewers come back",
};

const FAR_OFF_SHARE = 0.5;

/** On a quiet machine, the highest reading of a cost is well under this multiple of the lowest. */
const NOISY_RATIO = 1.5;
/** Ages that are this close differ by chance on any machine. */
const SAME_AGE_MS = 20;

export const ERROR_SENTENCE = `Against ${MODEL_ERROR.runs} real runs of up to ${formatCount(MODEL_ERROR.mostViewersPerGateway)} viewers a gateway, the model's times were off by a median of ${formatShare(MODEL_ERROR.median)}, and at worst ${formatShare(-MODEL_ERROR.least)} too low and ${formatShare(MODEL_ERROR.most)} too high.`;

const inWords = new Intl.ListFormat('en-GB');

const heldTrials = ({ trials }: Capacity): Trial[] =>
  trials.filter(({ kind, verdict }) => kind === 'viewers' && verdict === 'pass');

/** The trials of the largest audience that held. */
export const largestTrials = (capacity: Capacity): Trial[] =>
  heldTrials(capacity).filter(({ viewers }) => viewers === capacity.maxViewers);

/** The p99 age of each of those trials, as it was measured. */
export const measuredAgesOf = (capacity: Capacity): string =>
  inWords.format(largestTrials(capacity).map(({ ageP99Ms }) => formatMs(ageP99Ms)));

/** The worst case of a trial that was much slower than one with as many viewers or more. */
function unevenAges(capacity: Capacity): string[] {
  const trials = heldTrials(capacity).flatMap(({ viewers, ageP99Ms }) => (ageP99Ms ? { viewers, ms: ageP99Ms } : []));
  const [worst] = trials
    .flatMap((slow) => trials.map((fast) => ({ slow, fast, ratio: slow.ms / fast.ms })))
    .filter(
      ({ slow, fast, ratio }) => slow.viewers <= fast.viewers && ratio > NOISY_RATIO && slow.ms - fast.ms > SAME_AGE_MS,
    )
    .sort((a, b) => b.ratio - a.ratio);
  if (worst === undefined) return [];
  const { slow, fast } = worst;
  const other = slow.viewers === fast.viewers ? 'the same number' : formatCount(fast.viewers);
  return [
    `the p99 age was ${formatMs(slow.ms)} with ${counted(slow.viewers, 'viewer')} but ${formatMs(fast.ms)} with ${other}`,
  ];
}

/** Gives one sentence if the trials disagree with each other, and none if they agree. */
export function noiseWarning(capacity: Capacity): string[] {
  const { target, fanOutUs } = capacity.calibration;
  const costs = {
    'CPU per delivery': target.deliveryUs,
    'CPU per join': target.joinUs,
    'fan-out time per viewer': fanOutUs,
  };
  const spreads = Object.entries(costs).flatMap(([name, cost]) =>
    cost && cost.high > NOISY_RATIO * cost.low
      ? `${name} ranged from ${formatRoughly(cost.low)} to ${formatRoughly(cost.high)} µs`
      : [],
  );
  const signs = [...spreads, ...unevenAges(capacity)];
  return signs.length === 0
    ? []
    : [`The calibration is noisy: ${signs.join('; ')}. Calibrate again on a machine with nothing else to do.`];
}

/** How far past what was measured a number of viewers, and its share for each gateway, reach. */
export function reachOf({ maxViewers, conditions }: Capacity, viewers: number, perGateway: number): string {
  if (maxViewers === null) return 'No audience held in the calibration, so all of this is past what was measured.';
  const measured = maxViewers / conditions.gateways;
  const against = (ratio: number): string => (ratio > 1 ? `${formatRoughly(ratio)} times` : 'within');
  return `${formatCount(viewers)} viewers is ${against(viewers / maxViewers)} the ${formatCount(maxViewers)} that were measured, and ${formatCount(Math.round(perGateway))} for each gateway is ${against(perGateway / measured)} the ${formatCount(Math.round(measured))} that one was seen to hold.`;
}

export function conditionsOf({ conditions, machine }: Capacity): string {
  const { gateways, loopback, tls } = conditions;
  return `Calibrated on ${counted(gateways, 'gateway')}, ${loopback ? 'over loopback' : 'over a network'}, ${tls ? 'with' : 'without'} TLS, from a machine of ${counted(machine.cores, 'core')}${loopback ? ' that the target shared' : ''}.`;
}

export const planReach = (capacity: Capacity, { wishes, viewersPerGateway }: CapacityPlan): string =>
  reachOf(capacity, wishes.audience, Math.min(viewersPerGateway, wishes.audience));

const fitSentence = (capacity: Capacity, modelledMs: number): string =>
  `For the largest audience that held, the model gives a p99 age of ${formatMs(modelledMs)}, and the trials gave ${measuredAgesOf(capacity)}.`;

const isFarOff = ({ modelledMs, measuredMs }: NonNullable<CapacityPlan['fit']>): boolean =>
  Math.abs(modelledMs / measuredMs - 1) > FAR_OFF_SHARE;

/** What is wrong with a plan, which a reader must know before quoting it. */
export function planWarnings(capacity: Capacity, plan: CapacityPlan): string[] {
  const { fit, fleets } = plan;
  const misses = fleets.flatMap(({ survives, modelled }) =>
    modelled?.missed.length ? `${LOSSES[survives]}, the model misses ${modelled.missed.join(', ')}.` : [],
  );
  return [
    ...(fit && isFarOff(fit)
      ? [`${fitSentence(capacity, fit.modelledMs)} That is far off, so do not rely on this plan.`]
      : []),
    ...noiseWarning(capacity),
    ...misses,
    ...[zoneAdvice(plan) ?? []].flat(),
  ];
}

function rangeEvidence(plan: CapacityPlan): string[] {
  const [bound] = plan.bounds;
  if (!isModelled(plan))
    return [
      'There is no model, so the plan multiplies what was measured. How far a larger fleet would differ is not known, and is in no range.',
    ];
  return [
    ERROR_SENTENCE,
    plan.limitRange !== undefined &&
      "The range takes each cost as far as the trials' own spread or that worst error, whichever is further. It does not cover what the model leaves out, or costs that grow beyond the trials.",
    bound?.resource.startsWith('measured') === true &&
      'The real target gave out before the model did, so no end of the range gives a gateway more than it was seen to hold.',
  ].filter((sentence) => sentence !== false);
}

/** What a plan's figures and their ranges rest on. */
export function evidenceOf(capacity: Capacity, plan: CapacityPlan): string[] {
  const { fit } = plan;
  return [
    ...rangeEvidence(plan),
    ...(fit && !isFarOff(fit) ? [fitSentence(capacity, fit.modelledMs)] : []),
    conditionsOf(capacity),
  ];
}
