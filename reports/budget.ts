import { holds, type Rule } from '../contract/budget-rule.ts';
import { formatCount } from '../contract/format.ts';
import type { Measurements, Verdict } from '../contract/result.ts';
import { formatFigure, readFigure } from './figures.ts';

export interface Finding {
  readonly value: number | null;
  readonly verdict: Verdict;
  /** Why it is not a pass. */
  readonly reason?: string;
}

const SAMPLES_NEEDED: Record<string, number> = { p50: 2, p90: 10, p99: 100, p999: 1000, max: 1 };
/** No pause of the generator can cause these. */
const TARGETS_OWN_DOING = /(duplicated|reordered|foldDivergences|logMismatches|crashes)$/;
/** Nor these, as long as all of the load was offered in the end. */
const UNTIMED = /(^|\.)checks\.[^.]+\.failed$|^amplification\.\w+PerInput$/;

/** The range in which the true figure lies, given what the generator knows of its own lag and clocks. */
function trueRange(measurements: Measurements, path: string, value: number): [low: number, high: number] {
  const { lag, clockError } = measurements.generator;
  if (path.endsWith('recoveryTime')) {
    const owner = /^faults\.(\d+)\./.exec(path)?.[1];
    const faults =
      owner === undefined ? measurements.faults : measurements.faults.slice(Number(owner), Number(owner) + 1);
    return [
      value - (lag.max ?? 0) - clockError,
      faults.every((fault) => fault.recovered) ? value + clockError : Infinity,
    ];
  }
  const floor = readFigure(measurements, path.replace(/\.(\w+)$/, '.floor.$1'));
  if (floor === null) return [value, value];
  if (!path.includes('deliveryAge.')) return [floor, value];
  // With no sequence, a late publish cannot be matched to its deliveries and so is not in their floor.
  const isUnmatched = measurements.deliveries.expected === null && measurements.events.planned !== null;
  const { publishWait } = measurements;
  // Nor can a late request, where the target publishes by itself and may stamp an event with when its cause was due.
  const mayBeCaused = measurements.events.planned === null && Object.keys(measurements.requests).length > 0;
  const publishLag = isUnmatched ? Math.min(lag.max ?? 0, publishWait.max ?? 0) : mayBeCaused ? (lag.max ?? 0) : 0;
  return [floor - publishLag - clockError, value + clockError];
}

function lackOfSamples(measurements: Measurements, path: string): string | undefined {
  const [, series = '', percentile = ''] = /^(.*?)(?:\.floor)?\.(\w+)$/.exec(path) ?? [];
  const count = readFigure(measurements, `${series}.count`);
  const needed = SAMPLES_NEEDED[percentile];
  if (needed !== undefined && count !== null && count < needed) {
    return `${path} needs ${formatCount(needed)} samples and had ${formatCount(count)}. Add viewers or run for longer.`;
  }
  const scope = /^(.+\.)deliveries\.\w+$/.exec(path)?.[1];
  if (scope !== undefined && readFigure(measurements, `${scope}deliveryAge.count`) === 0) {
    return `${path} says nothing, since no event was owed there.`;
  }
  return undefined;
}

/** Whether a miss could be the generator's doing, which is never counted against the target. */
function mayBeGenerators(
  { generator, faults }: Measurements,
  { path, operator }: Rule,
  isShortOfLimit: boolean,
): boolean {
  if (path.startsWith('generator.')) return true;
  if (UNTIMED.test(path) && generator.problems.length === 0) return false;
  if (generator.saturated && !TARGETS_OWN_DOING.test(path)) return true;
  // Less load or less harm than was planned leaves any figure short, except the share of requests that succeed.
  // Even a hit rate falls: a cache fetches by the clock, however few viewers share each fetch.
  const isUnderplayed = generator.problems.length > 0 || faults.some(({ error }) => error !== null);
  return isUnderplayed && isShortOfLimit && operator !== '<' && !path.endsWith('successRate');
}

/** Judges one budget. */
export function judgeBudget(measurements: Measurements, rule: Rule, byDefault: boolean): Finding {
  const { path, unit, operator, limit } = rule;
  const value = readFigure(measurements, path);
  if (value === null) {
    const reason = `${path} has no value: it had no samples, or this target gives no way to measure it.`;
    return { value, verdict: 'inconclusive', reason };
  }
  const [low, high] = trueRange(measurements, path, value);
  const stated = `${path} was ${formatFigure(value, unit)}, and the budget is ${operator} ${formatFigure(limit, unit)}`;
  const mayHold = holds(low, rule) || holds(high, rule) || (low < limit && limit < high);
  if (!mayHold) {
    if (!mayBeGenerators(measurements, rule, value <= limit)) return { value, verdict: 'fail', reason: `${stated}.` };
    return { value, verdict: 'inconclusive', reason: `${stated}, but the generator may have caused that.` };
  }
  const lack = byDefault ? undefined : lackOfSamples(measurements, path);
  if (lack !== undefined) return { value, verdict: 'inconclusive', reason: lack };
  if (holds(low, rule) && holds(high, rule)) return { value, verdict: 'pass' };
  const doubt =
    high === Infinity
      ? 'but some viewers had still not recovered when the run ended. Give it a longer drain.'
      : `but with the generator's own lag and clock error it may be anything from ${formatFigure(Math.max(0, low), unit)} to ${formatFigure(high, unit)}. Give the generator more cores or fewer viewers.`;
  return { value, verdict: 'inconclusive', reason: `${stated}, ${doubt}` };
}
