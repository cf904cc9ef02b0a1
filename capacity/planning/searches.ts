import { StartError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { firstIndex } from '../../loadgen/binary-search.ts';
import { misfitOf, needsOf } from '../../runner/machine/fit.ts';
import { audienceOf } from '../../runner/machine/sizing.ts';
import { scaleViewers } from '../../runner/scenario-file/scale.ts';
import { LIMITS } from '../../runner/validation/limits.ts';
import type { Limit, Trial } from '../capacity-schema.ts';
import { formatJoinRate } from '../report/findings.ts';
import { type Outcome, type SearchRange, type SearchState, searchStateOf } from '../search/search.ts';
import {
  audienceTrial,
  crowdedTrial,
  idleTrial,
  joinRatesOf,
  joinRateTrial,
  peakJoinRate,
  type Reshape,
  sizeTrial,
  steadyTrial,
} from '../search/trial-shapes.ts';
import type { TrialRunner } from './trial-runner.ts';
import { wavesOf } from './waves.ts';

export interface SearchLimits {
  readonly maxViewers: number | undefined;
  readonly joinsPerSecond: number | undefined;
}

const GENTLE_JOINS_PER_SECOND = 1000;
/** The join rate is sought with a crowd this far below the audience that held, so that its size is not what gives out. */
const JOIN_CROWD_SHARE = 0.8;
/** The viewers of each gateway in the cost trials: enough for costs to show, and few enough for larger messages. */
const COST_VIEWERS = 10_000;
const CROWDED_WORKERS_PER_CORE = 2;
/** With fewer viewers than this, a worker's fixed overhead is most of what is measured. */
const LEAST_PER_CROWDED_WORKER = 1000;

interface Search {
  readonly kind: Trial['kind'];
  readonly range: SearchRange;
  /** The limit to report if the top of the range holds. */
  readonly top: Limit;
  shape(load: number): Reshape;
  record(held: number | null, limit: Limit): void;
}

/** Joins can fail because the server is full or because they come too fast, and one trial cannot tell which. */
function joinNote({ kind, missed, joinsPerSecond }: Trial): string[] {
  if (kind !== 'viewers' || !missed.some((rule) => /joinTime|viewers\.failed/.test(rule))) return [];
  return [
    `Joins gave out, at ${formatJoinRate(joinsPerSecond)}. If the rate was the cause and not the audience, a lower --join-rate will hold more viewers.`,
  ];
}

function limitOf({ gaveOut, isSettled }: SearchState, top: Limit, trials: readonly (Trial & Outcome)[]): Limit {
  if (!isSettled) return { by: 'unfinished', at: gaveOut?.load ?? null, reasons: [] };
  const trial = trials.find(({ load, verdict }) => load === gaveOut?.load && verdict === gaveOut.verdict);
  if (trial === undefined) return top;
  const by = trial.verdict === 'fail' ? 'target' : 'generator';
  return { by, at: trial.load, reasons: [...trial.reasons, ...joinNote(trial)] };
}

async function search(runner: TrialRunner, { kind, range, top, shape, record }: Search): Promise<void> {
  const trials: (Trial & Outcome)[] = [];
  for (;;) {
    const state = searchStateOf(range, trials);
    record(state.held ?? null, limitOf(state, top, trials));
    await runner.save();
    if (state.next === undefined) return;
    trials.push({ ...(await runner.run(kind, shape(state.next))), load: state.next });
  }
}

/** The most viewers that may be tried, and why no more. */
function ceilingOf(
  { scenario, kind, capacity }: TrialRunner,
  maxViewers: number = LIMITS.viewers,
): { most: number; top: Limit } {
  const least = scenario.viewers.length;
  const misfitAt = (viewers: number): string | undefined =>
    misfitOf(needsOf({ scenario: scaleViewers(scenario, viewers), kind }, capacity.machine));
  const most = least - 1 + firstIndex(maxViewers - least + 1, (index) => misfitAt(least + index) !== undefined);
  if (most < least) throw new StartError(misfitAt(least));
  if (most === maxViewers)
    return { most, top: { by: 'ceiling', at: null, reasons: [`--max-viewers is ${formatCount(most)}.`] } };
  const reasons = (misfitAt(most + 1) ?? '').split('\n').slice(1);
  return { most, top: { by: 'machine', at: null, reasons: reasons.map((reason) => reason.trim()) } };
}

async function measureCosts(runner: TrialRunner, maxViewers: number, joinsPerSecond: number): Promise<void> {
  const { capacity, scenario, kind } = runner;
  const outline = kind.outline(scenario);
  const steady = steadyTrial(Math.min(maxViewers, COST_VIEWERS * capacity.conditions.gateways), joinsPerSecond);
  await runner.run('idle', idleTrial(maxViewers, outline));
  await runner.save();
  await runner.run('steady', steady);
  await runner.save();
  const bytes = capacity.calibration.bytesPerDelivery?.value;
  if (bytes === undefined || scenario.publish === undefined) return;
  await runner.run('size', (base) => sizeTrial(bytes, outline)(steady(base)));
  await runner.save();
  const workers = CROWDED_WORKERS_PER_CORE * capacity.machine.cores;
  const crowded: Reshape = (base) => crowdedTrial(workers)(steady(base));
  const isMeasurable =
    capacity.conditions.loopback && audienceOf(steady(scenario)) >= LEAST_PER_CROWDED_WORKER * workers;
  if (isMeasurable && misfitOf(needsOf({ scenario: crowded(scenario), kind }, capacity.machine)) === undefined)
    await runner.run('crowded', crowded);
}

/** Finds the largest audience, then the fastest joins, and then what each thing costs. */
export async function findCapacity(runner: TrialRunner, limits: SearchLimits): Promise<void> {
  const { capacity, scenario, kind } = runner;
  const waves = await wavesOf(runner);
  const ownRate = peakJoinRate(scenario, waves);
  const gentleRate = limits.joinsPerSecond ?? Math.max(GENTLE_JOINS_PER_SECOND, ownRate < Infinity ? ownRate : 0);
  const { most, top } = ceilingOf(runner, limits.maxViewers);
  const least = scenario.viewers.length;
  await search(runner, {
    kind: 'viewers',
    range: { least, start: Math.max(least, Math.min(audienceOf(scenario), Math.ceil(most / 4))), most },
    top,
    shape: (viewers) => audienceTrial(viewers, gentleRate, waves),
    record: (maxViewers, viewersLimit) => Object.assign(capacity, { maxViewers, viewersLimit }),
  });
  if (capacity.maxViewers === null) return;

  const neverGaveOut = capacity.viewersLimit.at === null;
  const joinCrowd = Math.max(least, Math.floor(capacity.maxViewers * (neverGaveOut ? 1 : JOIN_CROWD_SHARE)));
  const crowd = audienceTrial(joinCrowd, gentleRate, waves);
  const crowdWaves = await wavesOf({ scenario: crowd(scenario), kind });
  const rates = joinRatesOf(crowd(scenario), crowdWaves);
  await search(runner, {
    kind: 'joinRate',
    range: { ...rates, start: Math.min(rates.most, 2 * rates.least) },
    top: { by: 'ceiling', at: null, reasons: ['Any faster, and its largest wave would be in within a second.'] },
    shape: (rate) => (base) => joinRateTrial(rate, crowdWaves)(crowd(base)),
    record: (maxJoinRate, joinRateLimit) => Object.assign(capacity, { maxJoinRate, joinRateLimit, joinCrowd }),
  });
  if (capacity.conditions.meter === null) return;
  await measureCosts(runner, capacity.maxViewers, Math.max(rates.least, (capacity.maxJoinRate ?? 0) / 2));
}
