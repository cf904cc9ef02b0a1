import { holds, parseRule, type Rule } from '../contract/budget-rule.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import type { Judgement, Measurements } from '../contract/result.ts';
import { judgeBudget } from './budget.ts';
import { defaultBudgets } from './default-budgets.ts';
import { formatFigure, readFigure } from './figures.ts';

/** Why a budget is not checked, if it is not. */
function exemption(measurements: Measurements, rule: Rule, byDefault: boolean): string | undefined {
  if (byDefault) return readFigure(measurements, rule.path) === null ? 'this run gave no way to measure it' : undefined;
  if (rule.when === undefined) return undefined;
  const value = readFigure(measurements, rule.when.path);
  return value !== null && holds(value, rule.when)
    ? undefined
    : `${rule.when.path} was ${formatFigure(value, rule.when.unit)}`;
}

/** What keeps a run from passing, whatever its budgets say. */
function doubtsAboutRun({ generator, faults, deliveryAge }: Measurements): string[] {
  const doubts = [...generator.problems];
  if (generator.saturated) {
    doubts.push(
      `The generator fell ${formatMs(generator.lag.max)} behind, so it did not offer the planned load. Give it more cores, or use fewer viewers or a gentler ramp.`,
    );
  }
  for (const { name, error, endedAt, recovered } of faults) {
    if (error !== null) doubts.push(`The fault "${name}" ${error}`);
    else if (endedAt !== null && !recovered)
      doubts.push(`Some viewers had not recovered from "${name}" when the run ended.`);
  }
  if (deliveryAge.count === 0) doubts.push('No event was owed to any viewer, so there is nothing to judge.');
  return doubts;
}

/** The first that applies of fail, inconclusive and pass, with every reason for it. */
export function judge(measurements: Measurements, budgetTexts: readonly string[]): Judgement {
  const own = budgetTexts.map(parseRule);
  const inForce = own.filter((rule) => exemption(measurements, rule, false) === undefined);
  const failures: string[] = [];
  const doubts = doubtsAboutRun(measurements);
  const notChecked: string[] = [];

  const budgets = [...own, ...defaultBudgets(measurements, inForce)].map((rule, index) => {
    const byDefault = index >= own.length;
    const why = exemption(measurements, rule, byDefault);
    if (why !== undefined) {
      notChecked.push(`${rule.text}: ${why}`);
      return { rule: rule.text, value: readFigure(measurements, rule.path), verdict: null, byDefault };
    }
    const { value, verdict, reason } = judgeBudget(measurements, rule, byDefault);
    if (reason !== undefined) (verdict === 'fail' ? failures : doubts).push(reason);
    return { rule: rule.text, value, verdict, byDefault };
  });

  const verdict = failures.length > 0 ? 'fail' : doubts.length > 0 ? 'inconclusive' : 'pass';
  const reasons = [...failures, ...doubts];
  const { chatter, deliveries } = measurements;
  if (verdict !== 'pass' && deliveries.delivered === 0 && chatter > 0) {
    reasons.push(
      `${formatCount(chatter)} messages came, and none was read as an event of this run. "grandstand probe" shows why.`,
    );
  }
  return { verdict, reasons, notChecked, budgets };
}
