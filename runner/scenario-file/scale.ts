import { UsageError } from '../../contract/errors.ts';
import type { Group, Scenario } from '../../contract/scenario.ts';

/** Shares out `total` by largest remainder, giving each weight at least 1. Whole-number sums keep it exact. */
function apportion(weights: readonly number[], total: number): number[] {
  const shares = weights.map((weight) => ({ weight: BigInt(weight), count: 1, remainder: 0n }));
  let open = shares;
  for (;;) {
    const seats = BigInt(total - (shares.length - open.length));
    const sum = open.reduce((soFar, share) => soFar + share.weight, 0n);
    const large = open.filter((share) => share.weight * seats >= sum);
    if (large.length < open.length) {
      open = large;
      continue;
    }
    for (const share of open) {
      share.count = Number((share.weight * seats) / sum);
      share.remainder = (share.weight * seats) % sum;
    }
    const spare = shares.reduce((left, share) => left - share.count, total);
    for (const share of open.toSorted((a, b) => Number(b.remainder - a.remainder)).slice(0, spare)) share.count += 1;
    return shares.map((share) => share.count);
  }
}

/** Scales the groups in proportion, so that they total exactly `total` and none is empty. */
export function scaleViewers<S extends Scenario>(scenario: S, total: number): S {
  const groups = scenario.viewers;
  if (total < groups.length)
    throw new UsageError(`the scenario has ${groups.length} groups, so it needs at least ${groups.length} viewers`);
  const weights = groups.map((group) => group.count);
  const counts = apportion(weights, total);
  return { ...scenario, viewers: groups.map((group, index) => ({ ...group, count: counts[index] })) };
}

/** Whether a group's joins are meant to go on beside the rest of the run, and not just to bring a crowd in. */
function keepsArriving(scenario: Scenario, { at, over, stay, after }: Group): boolean {
  if (stay !== undefined || 2 * over >= scenario.duration) return true;
  const { chaos } = scenario;
  const troubles = [
    ...scenario.faults.map((fault) => ({ from: fault.at, until: fault.at })),
    ...(chaos ? [chaos] : []),
  ];
  return after === undefined && troubles.some(({ from, until }) => from < at + over && until >= at);
}

/**
 * Scales when things start and how long ramps take. Rates, budgets and the length of a fault or stall stay as they
 * are, so validation may find that they no longer fit. A ramp that only brings a crowd in grows by `mostStretch` at
 * most, since slower joins are a different load: a burst stops being one, and fewer joins share each fetch of a cache.
 */
export function scaleDuration<S extends Scenario>(scenario: S, durationMs: number, mostStretch: number = Infinity): S {
  if (durationMs === scenario.duration) return scenario;
  // Rounding down keeps a start and a length that fitted the run inside it.
  const scaleMs = (ms: number): number =>
    ms === scenario.duration ? durationMs : Math.floor((ms * durationMs) / scenario.duration);

  function scaled<T extends object>(part: T, ...keys: (keyof T & string)[]): T {
    const times = keys.flatMap((key) => {
      const ms = part[key];
      if (typeof ms !== 'number') return [];
      const mayBeZero = ['at', 'from', 'over'].includes(key);
      return [[key, mayBeZero ? scaleMs(ms) : Math.max(1, scaleMs(ms))]];
    });
    return { ...part, ...Object.fromEntries(times) };
  }

  function scaledGroup(group: Group): Group {
    const writes = group.writes?.map((load) => scaled(load, 'at', 'until'));
    const stretched = scaled(group, 'at', 'over', 'stay', 'churn');
    const isHeld = stretched.over > group.over * mostStretch && !keepsArriving(scenario, group);
    const over = isHeld ? Math.floor(group.over * mostStretch) : stretched.over;
    const timed = { ...stretched, over, ...(writes && { writes }) };
    if (!group.link) return timed;
    const { stall, silent, flap } = group.link;
    const link = {
      ...group.link,
      ...(stall && { stall: scaled(stall, 'at') }),
      ...(silent && { silent: scaled(silent, 'at') }),
      ...(flap && { flap: scaled(flap, 'at') }),
    };
    return { ...timed, link };
  }

  const windows = Object.entries(scenario.windows).map(([name, window]) => [name, scaled(window, 'from', 'until')]);
  const cues = scenario.publish?.cues && { cues: scenario.publish.cues.map((cue) => scaled(cue, 'at')) };
  return {
    ...scenario,
    duration: durationMs,
    viewers: scenario.viewers.map(scaledGroup),
    faults: scenario.faults.map((fault) => scaled(fault, 'at')),
    requests: scenario.requests.map((load) => scaled(load, 'at', 'until')),
    windows: Object.fromEntries(windows),
    ...(scenario.publish && { publish: { ...scaled(scenario.publish, 'at', 'until'), ...cues } }),
    ...(scenario.httpLoad && { httpLoad: scaled(scenario.httpLoad, 'at', 'for') }),
    ...(scenario.chaos && { chaos: scaled(scenario.chaos, 'from', 'until') }),
  };
}
