import { parseRule, type Rule } from '../contract/budget-rule.ts';
import { type Figure, findFigure } from '../contract/figure-path.ts';
import { formatFigure } from '../contract/format.ts';
import type { Result, Verdict } from '../contract/result.ts';
import { nameWithScope, readFloor } from './figures.ts';
import { isLoss } from './loss.ts';

/** A budget as every report shows it. */
export interface BudgetRow {
  readonly rule: Rule;
  readonly figure: Figure;
  readonly name: string;
  readonly verdict: Verdict | null;
  readonly byDefault: boolean;
  readonly value: number | null;
  readonly measured: string;
  /** The figure less the generator's own lag, where that reads differently. */
  readonly floor: string | undefined;
  readonly margin: string;
}

export const VERDICT_WORDS: Record<Verdict, string> = { pass: 'Pass', fail: 'Fail', inconclusive: 'Inconclusive' };
export const VERDICT_MARKS: Record<Verdict, string> = { pass: 'ok', fail: 'FAIL', inconclusive: 'UNSURE' };

const ORDER: readonly (Verdict | null)[] = ['fail', 'inconclusive', 'pass', null];
const points = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

function marginOf(value: number, { operator, limit, unit }: Rule): string {
  if (value === limit) return operator === '==' ? 'exact' : 'at the limit';
  const gap = Math.abs(value - limit);
  const amount = unit === 'share' ? `${points.format(gap * 100)} points` : formatFigure(gap, unit);
  const isOver = value > limit;
  return operator.startsWith(isOver ? '>' : '<') ? `${amount} to spare` : `${amount} ${isOver ? 'over' : 'short'}`;
}

/** The budgets, with those that need attention first. Of those a loss leads, since it can make other figures miss too. */
export function budgetRows(result: Result): BudgetRow[] {
  const rows = result.budgets.map(({ rule: text, value, verdict, byDefault }): BudgetRow => {
    const rule = parseRule(text);
    const figure = findFigure(rule.path);
    const measured = formatFigure(value, rule.unit);
    const floorMs = readFloor(result, figure);
    const floor = floorMs === null ? measured : formatFigure(floorMs, rule.unit);
    return {
      rule,
      figure,
      name: nameWithScope(figure, result),
      verdict,
      byDefault,
      value,
      measured,
      floor: floor === measured ? undefined : floor,
      margin: value === null || verdict === null ? '' : marginOf(value, rule),
    };
  });
  const rank = ({ verdict, figure }: BudgetRow): number =>
    verdict === 'fail' && isLoss(figure) ? -1 : ORDER.indexOf(verdict);
  return rows.sort((a, b) => rank(a) - rank(b));
}

/** The budgets that were missed or could not be settled. */
export const troubledRows = (result: Result): BudgetRow[] =>
  budgetRows(result).filter(({ verdict }) => verdict === 'fail' || verdict === 'inconclusive');

/** Whether the trouble with a figure is that it is too low. */
export const isShort = ({ rule, value }: BudgetRow): boolean =>
  rule.operator.startsWith('>') || (rule.operator === '==' && value !== null && value < rule.limit);

/** Leaves out what has no value. Sorting is stable, so of equals the earliest comes first. */
export function worstFirst<Item>(
  items: readonly Item[],
  read: (item: Item) => number | null,
  row: BudgetRow,
): [Item, number][] {
  const sign = isShort(row) ? 1 : -1;
  return items
    .map((item) => [item, read(item)])
    .filter((pair): pair is [Item, number] => pair[1] !== null)
    .sort(([, a], [, b]) => sign * (a - b));
}
