/** Narrows a missed budget down to a time, a group, a gateway, a cause and a few viewers. */

import { isSuccessShare } from '../contract/figure-declaration.ts';
import { findFigure } from '../contract/figure-path.ts';
import { formatCount, formatFigure, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { type BudgetRow, budgetRows } from './budget-rows.ts';
import { nameOfFigure, readFigure } from './figures.ts';
import { onTimeline } from './timeline-columns.ts';

export interface Lead {
  readonly title: string;
  readonly clues: readonly string[];
}

const MAX_RANGES = 6;

/** Leaves out what has no value. Sorting is stable, so of equals the earliest comes first. */
function worstFirst<Item>(
  items: readonly Item[],
  read: (item: Item) => number | null,
  row: BudgetRow,
): [Item, number][] {
  const sign = isSuccessShare(row.figure.declaration) ? 1 : -1;
  return items
    .map((item) => [item, read(item)])
    .filter((pair): pair is [Item, number] => pair[1] !== null)
    .sort(([, a], [, b]) => sign * (a - b));
}

function worstStep(result: Result, row: BudgetRow): string[] {
  const { section, localPath, subject } = row.figure;
  const shown = onTimeline(row.figure);
  // The timeline is of all viewers, so it speaks for a part of the run only where that part has the same figure.
  const isWhole = section === '' || readFigure(result, localPath) === row.value;
  if (shown === undefined || !isWhole) return [];
  const { step, points, marks } = result.timeline;
  const tagged = marks.filter(({ tag }) => tag === subject).map(({ at }) => at - (at % step));
  const candidates = subject !== undefined ? points.filter(({ at }) => tagged.includes(at)) : points;
  const [point, value] = worstFirst(candidates, shown.read, row)[0] ?? [];
  if (point === undefined || value === undefined || (value === 0 && row.rule.unit === 'count')) return [];
  const fault = result.faults.find(
    ({ beganAt, endedAt, recoveryTime }) =>
      beganAt !== null && beganAt < point.at + step && point.at <= (endedAt ?? Infinity) + (recoveryTime ?? 0),
  );
  const during = fault === undefined ? '' : `, around "${fault.name}"`;
  const span = `${formatCount(point.at / 1000)} s to ${formatCount((point.at + step) / 1000)} s${during}`;
  return [`Worst moment: ${span}. ${nameOfFigure(findFigure(shown.path))}: ${formatFigure(value, row.rule.unit)}.`];
}

function worstParts(result: Result, row: BudgetRow): string[] {
  const { section, owner, localPath } = row.figure;
  if (owner !== undefined) return [];
  const kinds: [string, string, object][] =
    section === 'undisturbed'
      ? [['group', 'undisturbed.groups', result.undisturbed.groups]]
      : [
          ['window', 'windows', result.windows],
          ['group', 'groups', result.groups],
          ['gateway', 'gateways', result.gateways],
          ['address', 'addresses', result.addresses],
        ];
  return kinds.flatMap(([kind, prefix, parts]) => {
    const ranked = worstFirst(Object.keys(parts), (name) => readFigure(result, `${prefix}.${name}.${localPath}`), row);
    const [worst, next] = ranked.map(([name, value]) => ({ name, text: formatFigure(value, row.rule.unit) }));
    if (worst === undefined || next === undefined || ranked[0]?.[1] === ranked.at(-1)?.[1]) return [];
    if (ranked[1]?.[1] === 0 && (ranked[0]?.[1] ?? 0) > 0)
      return `Worst ${kind}: ${worst.name}, with ${worst.text}. No other had any.`;
    return `Worst ${kind}: ${worst.name}, with ${worst.text}. Next is ${next.name}, with ${next.text}.`;
  });
}

function slowestRecovery({ faults }: Result, row: BudgetRow): string[] {
  const { path } = row.rule;
  if (path !== 'recoveryTime' && path !== 'failoverTime') return [];
  return worstFirst(faults, (fault) => fault[path], row)
    .slice(0, 1)
    .map(
      ([{ name, beganAt }]) =>
        `Slowest ${path.replace('Time', '')}: from "${name}", which began at ${formatMs(beganAt)}.`,
    );
}

function commonestCause({ causes }: Result, row: BudgetRow): string[] {
  const kind = row.figure.declaration.causes;
  if (kind === undefined) return [];
  return worstFirst(Object.entries(causes[kind]), ([, count]) => count, row)
    .slice(0, 1)
    .map(([[cause], count]) => `Commonest cause in the whole run: ${cause} (${formatCount(count)}).`);
}

function describeViewer({ viewer, group, gateway, topic, missed, wrongState }: Result['examples'][number]): string {
  const ranges = missed.slice(0, MAX_RANGES).map(([from, to]) => (from === to ? `${from}` : `${from} to ${to}`));
  const more = missed.length > MAX_RANGES ? ' and more' : '';
  const troubles = [
    ...(missed.length > 0 ? [`missed sequence ${ranges.join(', ')}${more}`] : []),
    ...(wrongState ? ['ended with a wrong picture'] : []),
  ];
  return `Viewer ${viewer} (group ${group}, ${gateway}, ${topic}) ${troubles.join(' and ')}.`;
}

/** Empty for a pass. */
export function whereToLook(result: Result): Lead[] {
  if (result.verdict === 'pass') return [];
  const troubled = budgetRows(result).filter(
    ({ verdict, value, rule, figure }) =>
      (verdict === 'fail' || verdict === 'inconclusive') &&
      value !== null &&
      // A total that fell short of its limit has no worst part.
      (isSuccessShare(figure.declaration) || (value >= rule.limit && !rule.operator.startsWith('>'))),
  );
  const leads = troubled.map((row) => ({
    title: `${row.name}: ${row.measured}`,
    clues: [worstStep, worstParts, slowestRecovery, commonestCause].flatMap((find) => find(result, row)),
  }));
  const examples = { title: 'Example viewers', clues: result.examples.map(describeViewer) };
  const distinct = new Map([...leads, examples].map((lead) => [lead.title, lead]));
  return [...distinct.values()].filter(({ clues }) => clues.length > 0);
}
