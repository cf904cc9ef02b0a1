import { holds, parseRule, type Rule } from '../contract/budget-rule.ts';
import type { Doubt } from '../contract/doubt.ts';
import { withoutWords } from '../contract/evidence.ts';
import { findFigure } from '../contract/figure-path.ts';
import { hasServed } from '../contract/figures.ts';
import { formatCount, formatFigure } from '../contract/format.ts';
import type { Judgement, Measurements, StatedDoubt } from '../contract/result.ts';
import { type Finding, judgeBudget } from './budget.ts';
import { defaultBudgets } from './default-budgets.ts';
import { stateDoubt } from './doubts.ts';
import { readFigure } from './figures.ts';
import { counted } from './headline.ts';
import { isLoss } from './loss.ts';
import { hasResumed, isUntimed } from './recovery.ts';

/** Why a budget's `when` does not hold, if it does not. */
function exemption(measurements: Measurements, rule: Rule): string | undefined {
  if (rule.when === undefined) return undefined;
  const value = readFigure(measurements, rule.when.path);
  return value !== null && holds(value, rule.when)
    ? undefined
    : `${rule.when.path} was ${formatFigure(value, rule.when.unit)}`;
}

/** What the figures themselves say against a pass, whatever the budgets are. */
function doubtsFromFigures({ generator, faults, deliveryAge }: Measurements): Doubt[] {
  const doubts: Doubt[] = [];
  if (generator.saturated) doubts.push({ kind: 'generatorSaturated', lagMs: generator.lag.max });
  for (const fault of faults) {
    const { name, error, endedAt } = fault;
    if (error !== null) doubts.push({ kind: 'faultFailed', fault: name, error });
    else if (endedAt !== null && !hasResumed(fault)) doubts.push({ kind: 'faultUnrecovered', fault: name });
  }
  if (deliveryAge.count === 0) doubts.push({ kind: 'nothingOwed' });
  return doubts;
}

/** Parts of the run that add nothing to its figures, so that a budget on the whole says nothing of them. */
function unseenParts({ faults, groups, deliveryAge, addresses, addressesLeftOut }: Measurements): string[] {
  const untried = Object.entries(addresses).filter(([, figures]) => !figures.failedConnects && !hasServed(figures));
  const idle = Object.entries(groups).filter(([, group]) => group.deliveryAge.count === 0 && deliveryAge.count > 0);
  return [
    ...idle.map(([name]) => `Delivery to the group "${name}": no event was owed to it`),
    ...untried.map(([name]) => `Delivery from ${name}: no viewer went to it`),
    ...addressesLeftOut,
    ...faults.filter(isUntimed).map(({ name }) => `Delivery after "${name}": nothing was published after it ended`),
  ];
}

/** A sentence for each reason why messages could not be read, with the commonest of its samples. */
function unreadableReasons({ unreadable }: Measurements): string[] {
  const samples = Object.entries(unreadable);
  return [...new Set(samples.map(([cause]) => withoutWords(cause)))].map((why) => {
    const alike = samples.filter(([cause]) => withoutWords(cause) === why);
    const count = alike.reduce((sum, [, more]) => sum + more, 0);
    const words = alike.find(([cause]) => cause !== why)?.[0].slice(why.length);
    return `Missing events may be in ${counted(count, 'message')} that came and could not be read: ${why}.${words ? ` One was${words}` : ''}`;
  });
}

/**
 * Gives the first that applies of fail, inconclusive and pass, with every reason for it. Each of `generator.problems` is
 * a doubt. `known` gives their kinds, which older results do not have.
 */
export function judge(
  measurements: Measurements,
  budgetTexts: readonly string[],
  known: readonly StatedDoubt[] = [],
): Judgement {
  const own = budgetTexts.map(parseRule).map((rule) => ({ rule, waiver: exemption(measurements, rule) }));
  const inForce = own.flatMap(({ rule, waiver }) => (waiver === undefined ? rule : []));
  // A loss comes first, since it can make other figures miss too.
  const losses: string[] = [];
  const failures: string[] = [];
  const doubts = [
    ...measurements.generator.problems.map(
      (text) => known.find((doubt) => doubt.text === text) ?? { kind: 'unclassified', text },
    ),
    ...doubtsFromFigures(measurements).map(stateDoubt),
  ];
  const notChecked: string[] = [];

  const budgets = [...own, ...defaultBudgets(measurements, inForce)].map(({ rule, waiver }, index) => {
    const byDefault = index >= own.length;
    const { value, verdict, reason }: Finding =
      waiver === undefined
        ? judgeBudget(measurements, rule, byDefault)
        : { value: readFigure(measurements, rule.path), verdict: null, reason: waiver };
    if (verdict === null) notChecked.push(`${rule.text}: ${reason}`);
    else if (reason !== undefined && verdict === 'fail')
      (isLoss(findFigure(rule.path)) ? losses : failures).push(reason);
    else if (reason !== undefined) doubts.push(stateDoubt({ kind: 'budgetUnsure', reason }));
    return { rule: rule.text, value, verdict, byDefault };
  });
  notChecked.push(...unseenParts(measurements));

  failures.unshift(...losses);
  const verdict = failures.length > 0 ? 'fail' : doubts.length > 0 ? 'inconclusive' : 'pass';
  const reasons = [...failures, ...doubts.map(({ text }) => text)];
  const { chatter, deliveries } = measurements;
  if (verdict !== 'pass' && (deliveries.lost !== 0 || deliveries.delivered === 0)) {
    reasons.push(...unreadableReasons(measurements));
  }
  if (verdict !== 'pass' && deliveries.delivered === 0 && chatter > 0) {
    reasons.push(
      `${formatCount(chatter)} messages came, and none was read as an event of this run. "grandstand probe" shows why.`,
    );
  }
  return { verdict, reasons, doubts, notChecked, budgets };
}
