import { holds, type Rule } from '../contract/budget-rule.ts';
import { type Figure, findFigure } from '../contract/figure-path.ts';
import { formatCount, formatFigure, formatMs } from '../contract/format.ts';
import type { Measurements, Verdict } from '../contract/result.ts';
import { unseenGrowth, whyTooFewReadings } from './components.ts';
import { readFigure, readFloor } from './figures.ts';
import { unreachableNames } from './gateways.ts';
import { cannotHappen, whyEmpty, whyTooFew, whyUnmeasured } from './lack-of-samples.ts';
import { aboutLossIn } from './loss.ts';
import { hasResumed, isUntimed } from './recovery.ts';

export interface Finding {
  readonly value: number | null;
  /** null where it was not checked. */
  readonly verdict: Verdict | null;
  /** Why it is not a pass. */
  readonly reason?: string;
}

type Range = readonly [low: number, high: number];

const MAX_KEYS = 5;

/** The range in which the true figure lies, given what the generator knows of its own lag and clocks. */
function trueRange(measurements: Measurements, figure: Figure, value: number): Range {
  const { owner, declaration } = figure;
  const { lag } = measurements.generator;
  const clockError = measurements.generator.clockError ?? 0;
  if (declaration.error === 'recovery') {
    const faults =
      owner === undefined ? measurements.faults : measurements.faults.slice(Number(owner), Number(owner) + 1);
    // Viewers that lost a topic's last events stayed stale, so another fault's failover cannot be the longest.
    const isOver = faults.every(hasResumed) && !(figure.name === 'failoverTime' && faults.some(isUntimed));
    return [value - (lag.max ?? 0) - clockError, isOver ? value + clockError : Infinity];
  }
  const tallied = readFloor(measurements, figure);
  if (tallied === null) return [value, unseenGrowth(measurements, figure)?.high ?? value];
  // A proxy cannot tell which deliveries its lag held up, so any of them may have been.
  const floor = tallied - (measurements.generator.proxyLag ?? 0);
  if (declaration.error !== 'age') return [floor, value];
  // With no sequence, a late publish cannot be matched to its deliveries and so is not in their floor.
  const isUnmatched = measurements.deliveries.expected === null && measurements.events.planned !== null;
  const { publishWait } = measurements;
  // A target that publishes by itself may stamp an event with when its request was due, and a late request is not in
  // the floor either.
  const mayBeCaused = measurements.events.planned === null && Object.keys(measurements.requests).length > 0;
  const publishLag = isUnmatched ? Math.min(lag.max ?? 0, publishWait.max ?? 0) : mayBeCaused ? (lag.max ?? 0) : 0;
  return [floor - publishLag - clockError, value + clockError];
}

/** Whether a miss could be the generator's doing, which is never counted against the target. */
function mayBeCausedByGenerator(
  { generator, faults, switches }: Measurements,
  { declaration: { excuse, isIndependentOfLoad } }: Figure,
  { operator }: Rule,
  isShortOfLimit: boolean,
): boolean {
  if (excuse === 'generatorsOwn') return true;
  if (excuse === 'withUnofferedLoad' && generator.problems.length === 0) return false;
  const isUnaffectedByLag = excuse === 'never' || (excuse === 'withSwitches' && !switches.total);
  if (generator.saturated && !isUnaffectedByLag) return true;
  // Less load or fewer faults than were planned can leave a figure too low. Even a hit rate falls, because a cache
  // fetches by the clock, however few viewers share each fetch.
  const isLessThanPlanned = generator.problems.length > 0 || faults.some(({ error }) => error !== null);
  return isLessThanPlanned && isShortOfLimit && operator !== '<' && !isIndependentOfLoad;
}

/** What a reader needs beside the number to act on a miss. */
function aboutMiss(measurements: Measurements, figure: Figure): string {
  const { name } = figure;
  const [ofLoss] = aboutLossIn(measurements, figure);
  if (ofLoss !== undefined) return ` ${ofLoss}`;
  if (name === 'system.crashes')
    return (measurements.crashes ?? [])
      .slice(0, MAX_KEYS)
      .map(({ component, how, at }) => ` ${component} ${how} at ${formatMs(at)}: see logs/${component}.log.`)
      .join('');
  if (name === 'unreachableGateways')
    return ` No viewer could connect to ${unreachableNames(measurements).join(' or ')}.`;
  if (name !== 'deliveries.corrupted') return '';
  const keys = Object.entries(measurements.corruptedKeys).sort(([, a], [, b]) => b - a);
  if (keys.length === 0) return '';
  const named = keys.slice(0, MAX_KEYS).map(([key, count]) => `"${key}" (${formatCount(count)})`);
  const more = keys.length > MAX_KEYS ? ' and more' : '';
  return ` Changed or missing: ${named.join(', ')}${more}. If your server is meant to change a key, list it in target.fields.rewritten.`;
}

/** Why the range of a figure reaches across its limit, and what would narrow it. */
function aboutRange(
  { generator, faults }: Measurements,
  { path, unit, limit }: Rule,
  value: number,
  range: Range,
): string {
  const [low, high] = range;
  if (high === Infinity && faults.every(hasResumed))
    return "a fault took a topic's last events, so its viewers stayed stale. Publish for longer.";
  if (high === Infinity) return 'some viewers had still not recovered when the run ended. Give it a longer drain.';
  const span = `it may be anything from ${formatFigure(Math.max(0, low), unit)} to ${formatFigure(high, unit)}`;
  const { error } = findFigure(path).declaration;
  const queueMs = (error === 'age' || error === 'publish') && value >= limit ? (generator.publishQueue ?? 0) : 0;
  const queue = `events waited up to ${formatMs(queueMs)} in the publisher's own queue`;
  const forQueue = 'Raise publish.authors or lower publish.rate';
  const otherErrorMs = (generator.lag.max ?? 0) + (generator.clockError ?? 0);
  if (queueMs > 0 && (queueMs > otherErrorMs || value - limit > otherErrorMs))
    return `${queue}, so ${span}. ${forQueue}.`;
  const forLag = `with the generator's own lag and clock error ${span}. Give the generator more cores or fewer viewers.`;
  return queueMs > value - limit && queueMs > 0 ? `${forLag} Also, ${queue}. ${forQueue}.` : forLag;
}

/** Judges one budget. Where nothing could count in it, a default is not checked and any other is inconclusive. */
export function judgeBudget(measurements: Measurements, rule: Rule, byDefault: boolean): Finding {
  const { path, unit, operator, limit } = rule;
  const figure = findFigure(path);
  const value = readFigure(measurements, path);
  const unsure = (reason: string): Finding => ({ value, verdict: 'inconclusive', reason });
  const unchecked = (lead: string, why: string): Finding =>
    byDefault ? { value, verdict: null, reason: why } : unsure(`${path} ${lead} ${why}.`);
  const impossible = holds(0, rule) ? cannotHappen(measurements, path) : undefined;
  if (impossible !== undefined) return { value, verdict: null, reason: impossible };
  if (value === null) return unchecked('has no value:', whyUnmeasured(measurements, figure));
  const [low, high] = trueRange(measurements, figure, value);
  const stated = `${path} was ${formatFigure(value, unit)}, and the budget is ${operator} ${formatFigure(limit, unit)}`;
  const mayHold = holds(low, rule) || holds(high, rule) || (low < limit && limit < high);
  if (!mayHold) {
    if (mayBeCausedByGenerator(measurements, figure, rule, value <= limit))
      return unsure(`${stated}, but the generator may have caused that.`);
    return { value, verdict: 'fail', reason: `${stated}.${aboutMiss(measurements, figure)}` };
  }
  const empty = whyEmpty(measurements, figure, value);
  if (empty !== undefined) return unchecked('says nothing, since', empty);
  const tooFew = whyTooFew(measurements, figure) ?? whyTooFewReadings(measurements, figure);
  if (tooFew !== undefined) return unsure(tooFew);
  if (holds(low, rule) && holds(high, rule)) return { value, verdict: 'pass' };
  const why = unseenGrowth(measurements, figure)?.why ?? aboutRange(measurements, rule, value, [low, high]);
  return unsure(`${stated}, but ${why}`);
}
