/** Each kind of trial, as a change to the user's scenario. A change is applied to the shown scenario too. */

import type { Group, Scenario } from '../../contract/scenario.ts';
import { joinRateOf } from '../../loadgen/plan/plan-groups.ts';
import { scaleDuration, scaleViewers } from '../../runner/scenario-file/scale.ts';
import type { TargetOutline } from '../../runner/targets/target-outline.ts';

export type Reshape = (scenario: Scenario) => Scenario;

/** How many waves each group comes in. */
export type Waves = readonly number[];

/** A trial is at most this many times as long as the scenario. Past that its joins come faster. */
const MOST_STRETCH = 10;
/** A shorter ramp is a burst that queues absorb, and says nothing of a rate. */
const SHORTEST_RAMP_MS = 1000;
const SIZE_STEP_BYTES = 8000;
const FEW_VIEWERS = 50;
/** Until this time the idle trial does nothing but publish. */
export const IDLE_UNTIL_MS = 5000;

function peakOf(group: Group, waves = 1): number {
  return joinRateOf({ ...group, count: group.count / waves, wavesAtMs: [0] }).peak;
}

/** The peak join rate of the fastest group. It is Infinity if a group comes all at once. */
export function peakJoinRate({ viewers }: Scenario, waves: Waves): number {
  return Math.max(...viewers.map((group, index) => peakOf(group, waves[index])));
}

/** A trial of this many viewers, over a run that is long enough for no group to join faster than `joinsPerSecond`. */
export function audienceTrial(viewers: number, joinsPerSecond: number, waves: Waves): Reshape {
  return (scenario) => {
    const scaled = scaleViewers(scenario, viewers);
    const rampMs = ({ count, at }: Group): number =>
      Math.min(Math.ceil((1000 * count) / joinsPerSecond), (scaled.duration - at) / 2);
    const ramped = {
      ...scaled,
      viewers: scaled.viewers.map((group) => ({ ...group, over: group.over || rampMs(group) })),
    };
    const stretch = Math.min(MOST_STRETCH, peakJoinRate(ramped, waves) / joinsPerSecond);
    return stretch > 1.001 ? scaleDuration(ramped, 1000 * Math.ceil((stretch * ramped.duration) / 1000)) : ramped;
  };
}

/** The join rates that a scenario's crowd can be made to show. None is slower than it is already. */
export function joinRatesOf({ viewers }: Scenario, waves: Waves): { least: number; most: number } {
  const sizes = viewers.map(({ count }, index) => count / (waves[index] ?? 1));
  const largest = sizes.indexOf(Math.max(...sizes));
  const over = viewers[largest]!.over;
  const rateOver = (ms: number): number => (1000 * sizes[largest]!) / ms;
  const most = Math.max(1, Math.floor(rateOver(SHORTEST_RAMP_MS)));
  return { least: Math.min(most, Math.ceil(rateOver(over))), most };
}

/** Each group joins evenly, at this rate or faster. */
export function joinRateTrial(joinsPerSecond: number, waves: Waves): Reshape {
  return (scenario) => ({
    ...scenario,
    viewers: scenario.viewers.map((group, index) => ({
      ...group,
      shape: 'ramp',
      over: Math.min(group.over, (1000 * group.count) / (waves[index] ?? 1) / joinsPerSecond),
    })),
  });
}

/** One healthy group, a steady feed and nothing else, so that each cost has seconds of its own. */
function plain(scenario: Scenario, crowd: Pick<Group, 'count' | 'at' | 'over'>, duration: number): Scenario {
  const { name, reconnect } = scenario.viewers[0]!;
  const bare = {
    duration,
    viewers: [{ name, reconnect, shape: 'ramp' as const, ...crowd }],
    // Requests are kept, since they may be what makes the target publish.
    requests: scaleDuration(scenario, duration).requests,
    faults: [],
    windows: {},
    budgets: [],
    httpLoad: undefined,
  };
  const { publish, chaos: _chaos, ...rest } = scenario;
  return {
    ...rest,
    ...bare,
    publish: publish && { ...publish, at: 0, until: undefined, ...(publish.cues && { cues: [] }) },
  };
}

/** A trial in which the viewers join, and then stay for long enough to get several events. */
export function steadyTrial(viewers: number, joinsPerSecond: number): Reshape {
  return (scenario) => {
    const over = 1000 * Math.ceil(viewers / joinsPerSecond);
    const holdMs = 1000 * Math.ceil(Math.min(120, 1 + Math.max(6, 4 / (scenario.publish?.rate ?? 1))));
    return plain(scenario, { count: viewers, at: 1000, over }, 1000 + over + holdMs);
  };
}

/** A trial whose messages are far enough from `bytes` in size for the difference in cost to show. */
export function sizeTrial(bytes: number, { maxEventBytes }: TargetOutline): Reshape {
  return (scenario) => {
    const size = Math.round(bytes > 2 * SIZE_STEP_BYTES ? bytes / 4 : Math.min(maxEventBytes, bytes + SIZE_STEP_BYTES));
    return { ...scenario, publish: { ...scenario.publish, size } } as Scenario;
  };
}

/** A trial with more workers than the machine has cores, as any run has that needs more than one worker a core. */
export function crowdedTrial(workers: number): Reshape {
  return (scenario) => ({ ...scenario, generator: { ...scenario.generator, workers } });
}

/** A trial that measures CPU and delays with almost no viewers, and then the cost of snapshot requests alone. */
export function idleTrial(mostViewers: number, { snapshots }: TargetOutline): Reshape {
  return (scenario) => {
    const crowd = { count: Math.min(FEW_VIEWERS, mostViewers), at: 0, over: 500 };
    if (snapshots === undefined) return plain(scenario, crowd, IDLE_UNTIL_MS);
    const httpLoad = { at: IDLE_UNTIL_MS, for: 2000, connections: 20 };
    return { ...plain(scenario, crowd, IDLE_UNTIL_MS + 3000), httpLoad };
  };
}
