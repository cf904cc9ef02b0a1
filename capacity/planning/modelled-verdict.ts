/** Judges modelled figures. A budget is settled only if it comes out the same across the model's whole range. */

import { holds, parseRule, type Rule } from '../../contract/budget-rule.ts';
import type { Doubt } from '../../contract/doubt.ts';
import { findFigure } from '../../contract/figure-path.ts';
import { formatFigure } from '../../contract/format.ts';
import type { Judgement, Measurements } from '../../contract/result.ts';
import { judgeBudget } from '../../reports/budget.ts';
import { stateDoubt } from '../../reports/doubts.ts';
import { readFigure } from '../../reports/figures.ts';
import { judge } from '../../reports/verdict.ts';
import { LEFT_OUT } from '../simulation/model.ts';
import { ERROR_FACTORS } from './model-error.ts';

/** The figures at the median costs, and at each end of the model's range. */
export interface ModelledFigures {
  readonly usual: Measurements;
  readonly ends: readonly Measurements[];
}

const NO_FIGURE = 'the model gives no such figure for this scenario';

/** The lowest and highest that a figure may be. A time is never known better than the model's measured error. */
export function rangeOf({ usual, ends }: ModelledFigures, path: string): [low: number, high: number] | undefined {
  const value = readFigure(usual, path);
  if (value === null) return undefined;
  const { unit, declaration } = findFigure(path);
  const isTime = unit === 'ms' && (declaration.kind === 'latency' || declaration.error === 'recovery');
  const values = [
    value,
    ...ends.flatMap((end) => readFigure(end, path) ?? []),
    ...(isTime ? Object.values(ERROR_FACTORS).map((factor) => value * factor) : []),
  ];
  return [Math.min(...values), Math.max(...values)];
}

/** Why the range leaves a budget open that the median costs settle, if it does. */
function doubtOfRange(figures: ModelledFigures, rule: Rule, isKept: boolean): Doubt | undefined {
  const range = rangeOf(figures, rule.path);
  if (range === undefined) return undefined;
  const [low, high] = range;
  const isOpen = holds(low, rule) !== isKept || holds(high, rule) !== isKept || (low < rule.limit && rule.limit < high);
  if (!isOpen) return undefined;
  const [value, least, most, limit] = [readFigure(figures.usual, rule.path), low, high, rule.limit].map((figure) =>
    formatFigure(figure, rule.unit),
  );
  return {
    kind: isKept ? 'modelAtHighCosts' : 'modelAtLowCosts',
    reason: `${rule.path} is ${value} at the median costs, but may be anything from ${least} to ${most}, and the budget is ${rule.operator} ${limit}.`,
  };
}

export function judgeModelled(figures: ModelledFigures, budgetTexts: readonly string[]): Judgement {
  const { usual, ends } = figures;
  const plain = judge(usual, budgetTexts);
  const found: Doubt[] = [];
  const withdrawn = new Set<string | undefined>();
  const reworded = new Map<string | undefined, string>();
  const budgets = plain.budgets.map((budget) => {
    const { verdict, value, byDefault } = budget;
    const rule = parseRule(budget.rule);
    const { reason } = judgeBudget(usual, rule, byDefault);
    // A real run's advice on how to get the figure does not apply to a model.
    if (value === null && byDefault) reworded.set(`${rule.text}: ${reason}`, `${rule.text}: ${NO_FIGURE}`);
    else if (value === null) reworded.set(reason, `${rule.path} has no value: ${NO_FIGURE}.`);
    const doubt =
      verdict === 'pass' || verdict === 'fail' ? doubtOfRange(figures, rule, verdict === 'pass') : undefined;
    if (doubt === undefined) return budget;
    found.push(doubt);
    withdrawn.add(reason);
    return { ...budget, verdict: 'inconclusive' as const };
  });
  // An end may also bring a budget with a `when` into force, or leave viewers unrecovered.
  if (plain.verdict === 'pass' && found.length === 0) {
    const reasons = new Set(ends.flatMap((end) => judge(end, budgetTexts).reasons));
    for (const reason of reasons) found.push({ kind: 'modelAtHighCosts', reason: `At one end, ${reason}` });
  }
  const reword = (text: string): string => reworded.get(text) ?? text;
  const added = found.map(stateDoubt);
  const doubts = [...plain.doubts.map(({ kind, text }) => ({ kind, text: reword(text) })), ...added];
  const isFailed = budgets.some(({ verdict }) => verdict === 'fail');
  return {
    verdict: isFailed ? 'fail' : doubts.length > 0 ? 'inconclusive' : 'pass',
    reasons: [
      ...plain.reasons.filter((reason) => !withdrawn.has(reason)).map(reword),
      ...added.map(({ text }) => text),
    ],
    doubts,
    notChecked: [...plain.notChecked.map(reword), ...LEFT_OUT.map((what) => `Left out of the model. ${what}`)],
    budgets,
  };
}
