import type { z } from 'zod';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { count, positiveTimeMs, wholeNumber } from '../../contract/quantity-schemas.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { audienceOf } from '../machine/sizing.ts';
import type { TargetedScenario } from '../targets/target.ts';
import { isWithin, type KeyPath } from '../validation/problem.ts';
import { scaleDuration, scaleViewers } from './scale.ts';
import { type Finding, valueAt, withValueAt } from './source.ts';
import { yamlSource } from './yaml-source.ts';

/** The flags of a command, as typed. */
export interface Overrides {
  viewers?: string | undefined;
  duration?: string | undefined;
  seed?: string | undefined;
  set?: string[] | undefined;
}

export interface Overridden {
  readonly input: unknown;
  /** Each `--set`, in order, named without its value, which may be a secret. */
  readonly flags: readonly { path: KeyPath; origin: string }[];
  readonly viewers: number | undefined;
  readonly durationMs: number | undefined;
  readonly seed: number | undefined;
  readonly findings: readonly Finding[];
}

const LIST_KEYS = ['viewers', 'faults', 'budgets', 'designTargets', 'cues'];

/** Turns the names of groups into indexes. An index may be one past the end, to add an item. */
function resolvePath(input: unknown, dotted: string): KeyPath {
  const path: (string | number)[] = [];
  // The keys of a matcher are dotted paths themselves.
  const [, outer = dotted, matcherKey] = /^(target\.\w+\.where)\.(.+)$/.exec(dotted) ?? [];
  for (const key of [...outer.replace(/\[(\d+)\]/g, '.$1').split('.'), ...(matcherKey ? [matcherKey] : [])]) {
    if (key === '') throw new UsageError('a part of the path is empty');
    const parent = valueAt(input, path) ?? (LIST_KEYS.includes(String(path.at(-1))) ? [] : {});
    if (!Array.isArray(parent)) {
      path.push(key);
      continue;
    }
    const names = parent.map((item) => String(valueAt(item, ['name'])));
    const index = /^\d+$/.test(key) ? Number(key) : names.indexOf(key);
    if (index < 0 && path.join() === 'viewers')
      throw new UsageError(`no group is named "${key}": ${suggestName(key, names)}`);
    if (index < 0 || index > parent.length)
      throw new UsageError(`${path.join('.')} is a list of ${parent.length}: give an index from 0 to ${parent.length}`);
    path.push(index);
  }
  return path;
}

/** Applies each `--set`, and reads the other flags. */
export function applyOverrides(written: unknown, overrides: Overrides): Overridden {
  const findings: Finding[] = [];
  const flags: { path: KeyPath; origin: string }[] = [];
  let input = written;

  for (const assignment of overrides.set ?? []) {
    const [, dotted, text] = /^([^=]*)=(.*)$/s.exec(assignment) ?? [];
    const origin = dotted ? `--set ${dotted.trim()}` : '--set';
    try {
      if (!dotted || text === undefined) throw new UsageError('needs path=value, such as --set publish.rate=5/s');
      const path = resolvePath(input, dotted.trim());
      const source = yamlSource(text, '');
      findings.push(...source.findings.map(({ message }) => ({ origin, message })));
      input = withValueAt(input, path, source.input ?? undefined);
      flags.push({ path, origin });
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      findings.push({ origin, message: messageOf(error).replace(/^:\d+: /gm, '') });
    }
  }

  function read(flag: 'viewers' | 'duration' | 'seed', schema: z.ZodType<number>): number | undefined {
    if (overrides[flag] === undefined) return undefined;
    const { data, error } = schema.safeParse(overrides[flag]);
    if (error) findings.push({ origin: `--${flag}`, message: error.issues[0]?.message ?? error.message });
    return data;
  }

  return {
    input,
    flags,
    viewers: read('viewers', count),
    durationMs: read('duration', positiveTimeMs),
    seed: read('seed', wholeNumber),
    findings,
  };
}

/** Scales other load with the viewers, unless `--set` gives it. If it gives any request's rate, no request is scaled. */
function withLoadScaled({ scenario, kind }: TargetedScenario, factor: number, { flags }: Overridden): Scenario {
  const { requests, httpLoad, topics } = scenario;
  const isSet = (...path: KeyPath): boolean => flags.some((flag) => isWithin(path, flag.path));
  // Fifteen digits leave out the noise of binary fractions, which would show in the result.
  const times = (value: number): number => Number((value * factor).toPrecision(15));
  const scalesRequests = !requests.some((_, index) => isSet('requests', index, 'rate'));
  const scalesTopics = kind.outline(scenario).topicsFollowViewers;
  return {
    ...scenario,
    ...(scalesRequests && { requests: requests.map((load) => ({ ...load, rate: times(load.rate) })) }),
    ...(httpLoad?.rate && !isSet('httpLoad', 'rate') && { httpLoad: { ...httpLoad, rate: times(httpLoad.rate) } }),
    ...(scalesTopics &&
      !isSet('topics', 'count') && { topics: { ...topics, count: Math.max(1, Math.floor(times(topics.count))) } }),
  };
}

/** Applies `--duration`, `--viewers` and `--seed`. A longer run slows no crowd's joins below the rate that was written. */
export function withFlags({ scenario, kind }: TargetedScenario, overridden: Overridden): Scenario {
  const { viewers, durationMs = scenario.duration, seed = scenario.seed } = overridden;
  const factor = viewers === undefined ? 1 : viewers / audienceOf(scenario);
  const timed = { ...scaleDuration(scenario, durationMs, Math.max(1, factor)), seed };
  return viewers === undefined
    ? timed
    : withLoadScaled({ scenario: scaleViewers(timed, viewers), kind }, factor, overridden);
}
