import { parseRule, type Rule } from '../contract/budget-rule.ts';
import { findFigure } from '../contract/figure-path.ts';
import type { Result, Verdict } from '../contract/result.ts';
import { nameOfScoped, type ScopedFigure, scopeOf } from './figure-names.ts';
import { formatFigure, readFigure } from './figures.ts';

/** A budget as every report shows it. */
export interface BudgetRow {
  readonly rule: Rule;
  readonly scope: ScopedFigure;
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

const ORDER: readonly (Verdict | null)[] = ['fail', 'inconclusive', 'pass', null];
const points = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

function marginOf(value: number, { operator, limit, unit }: Rule): string {
  if (value === limit) return operator === '==' ? 'exact' : 'at the limit';
  const gap = Math.abs(value - limit);
  const amount = unit === 'share' ? `${points.format(gap * 100)} points` : formatFigure(gap, unit);
  const isOver = value > limit;
  return operator.startsWith(isOver ? '>' : '<') ? `${amount} to spare` : `${amount} ${isOver ? 'over' : 'short'}`;
}

/** The budgets, with those that need attention first. */
export function budgetRows(result: Result): BudgetRow[] {
  const rows = result.budgets.map(({ rule: text, value, verdict, byDefault }): BudgetRow => {
    const rule = parseRule(text);
    const scope = scopeOf(findFigure(rule.path).keys);
    const measured = formatFigure(value, rule.unit);
    const floorMs = readFigure(result, rule.path.replace(/(\w+)$/, 'floor.$1'));
    const floor = floorMs === null ? measured : formatFigure(floorMs, rule.unit);
    return {
      rule,
      scope,
      name: nameOfScoped(scope),
      verdict,
      byDefault,
      value,
      measured,
      floor: floor === measured ? undefined : floor,
      margin: value === null || verdict === null ? '' : marginOf(value, rule),
    };
  });
  return rows.sort((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict));
}
