/** When a missed figure went wrong. */

import { findFigure } from '../contract/figure-path.ts';
import { formatCount, formatFigure, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { type BudgetRow, isShort, worstFirst } from './budget-rows.ts';
import { nameOfFigure, readFigure, readPath } from './figures.ts';
import { spanWords } from './stories.ts';
import { onTimeline } from './timeline-columns.ts';

const LINK_TROUBLES = { stall: 'stop reading', flap: 'drop their connections', silent: 'go silent' };

function numberAt(holder: unknown, path: string): number | undefined {
  const value = readPath(holder, path);
  return typeof value === 'number' ? value : undefined;
}

function aroundFault({ faults }: Result, from: number, until: number): string {
  const fault = faults.find(
    ({ beganAt, endedAt, recoveryTime }) =>
      beganAt !== null && beganAt < until && from <= (endedAt ?? Infinity) + (recoveryTime ?? 0),
  );
  return fault === undefined ? '' : `, around "${fault.name}"`;
}

function worstStep(result: Result, row: BudgetRow): string[] {
  const { section, localPath, subject, unit } = row.figure;
  const shown = onTimeline(row.figure);
  // The timeline is of all viewers, so it speaks for a part of the run only where that part has the same figure.
  const isWhole = section === '' || readFigure(result, localPath) === row.value;
  // A total that fell short of its limit has no worst moment.
  if (shown === undefined || !isWhole || (isShort(row) && unit !== 'share')) return [];
  const { step, points, marks } = result.timeline;
  const tagged = marks.filter(({ tag }) => tag === subject).map(({ at }) => at - (at % step));
  const candidates = subject !== undefined ? points.filter(({ at }) => tagged.includes(at)) : points;
  const ranked = worstFirst(candidates, shown.read, row);
  const [point, value] = ranked[0] ?? [];
  if (point === undefined || value === undefined || (value === 0 && unit === 'count')) return [];
  if (ranked.length > 2 && ranked.at(-1)?.[1] === value) return ['It was no better at any moment of the run.'];
  const span = `${formatCount(point.at / 1000)} s to ${formatCount((point.at + step) / 1000)} s`;
  const figure = `${nameOfFigure(findFigure(shown.path))}: ${formatFigure(value, unit)}`;
  return [`Worst moment: ${span}${aroundFault(result, point.at, point.at + step)}. ${figure}.`];
}

function componentPeak(result: Result, row: BudgetRow): string[] {
  const { name, subject = '', unit } = row.figure;
  if (!/^components\..*(cpu|memory)/i.test(name) || isShort(row)) return [];
  const { step, points } = result.timeline;
  const key = unit === 'bytes' ? 'memoryBytes' : 'cpu';
  const [point, value] = worstFirst(points, ({ resources }) => resources[subject]?.[key] ?? null, row)[0] ?? [];
  if (point === undefined || value === undefined) return [];
  const amount = formatFigure(value, unit) + (key === 'cpu' ? ' cores' : '');
  return [`It used most at ${formatMs(point.at)}${aroundFault(result, point.at, point.at + step)}: ${amount}.`];
}

function tallied(result: Result, row: BudgetRow): string[] {
  const { path, statistic, declaration } = row.figure;
  const counted = declaration.unit === 'share' ? path.replace(/\w+$/, 'failed') : path;
  const isOfFailures = row.figure.name === 'requests.*.successRate';
  const span = result.moments[statistic === '' ? counted : path.slice(0, -statistic.length - 1)];
  if (span === undefined || statistic === 'count' || ((isShort(row) || counted !== path) && !isOfFailures)) return [];
  const { from, until } = span;
  if (statistic !== '') return [`Its slowest sample began at ${formatMs(from)}${aroundFault(result, from, until)}.`];
  if (path.startsWith('checks.') && from >= result.scenario.duration) return ['It was found at the end of the run.'];
  return [`It happened ${spanWords(from, until)}${aroundFault(result, from, until)}.`];
}

export function windowSpan({ scenario }: Result, name: string): string | undefined {
  const [from, until] = ['from', 'until'].map((edge) => numberAt(scenario.windows, `${name}.${edge}`));
  return from === undefined
    ? undefined
    : `from ${formatMs(from)} to ${until === undefined ? 'the end' : formatMs(until)}`;
}

/** What the scenario did to the fault, window or group that the figure is of. */
function planned(result: Result, row: BudgetRow): string[] {
  const { faults, scenario } = result;
  const { section, owner, path, declaration } = row.figure;
  if (section === 'faults' || declaration.error === 'recovery') {
    const [slowest] = worstFirst(faults, (one) => numberAt(one, path) ?? null, row)[0] ?? [];
    const fault = section === 'faults' ? faults[Number(owner)] : slowest;
    if (fault === undefined) return [];
    const { name, beganAt, endedAt, viewersTouched } = fault;
    const lead = section === 'faults' ? 'The fault was' : 'The slowest was after';
    if (beganAt === null) return [`${lead} "${name}", which never began.`];
    const touched = viewersTouched === null ? '' : ` Viewers touched: ${formatCount(viewersTouched)}.`;
    return [`${lead} "${name}", ${spanWords(beganAt, endedAt ?? beganAt)}.${touched}`];
  }
  if (section === 'windows') {
    const span = windowSpan(result, owner ?? '');
    return span === undefined ? [] : [`The window runs ${span}.`];
  }
  const groups: unknown[] = Array.isArray(scenario.viewers) && owner !== undefined ? scenario.viewers : [];
  const group = groups.find((one) => readPath(one, 'name') === owner);
  return Object.entries(LINK_TROUBLES).flatMap(([key, words]) => {
    const [at, length] = ['at', 'for'].map((part) => numberAt(group, `link.${key}.${part}`));
    if (at === undefined) return [];
    const lasting = length === undefined ? '' : `, for ${formatMs(length)}`;
    return `The scenario makes this group's viewers ${words} at ${formatMs(at)}${lasting}.`;
  });
}

export function whenItWentWrong(result: Result, row: BudgetRow): string[] {
  const step = worstStep(result, row);
  // The worst step of a latency says nearly the same as its slowest sample.
  const spans = row.figure.statistic !== '' && step.length > 0 ? [] : tallied(result, row);
  return [...planned(result, row), ...spans, ...step, ...componentPeak(result, row)];
}
