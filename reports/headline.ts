/** What every report opens with. */

import { holds, parseRule } from '../contract/budget-rule.ts';
import { findFigure } from '../contract/figure-path.ts';
import { counted, formatCount, formatFigure, formatMs, formatShare } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { tlsAdvice } from '../contract/tls-advice.ts';
import { type BudgetRow, budgetRows, isShort, VERDICT_WORDS } from './budget-rows.ts';
import { lowerFirst, nameWithScope, readFigure, readPath } from './figures.ts';
import { isLoss, lossIn, lossSentence } from './loss.ts';

const MAX_NAMED = 3;

export { counted };

export function verdictLabel({ verdict, mode }: Pick<Result, 'verdict' | 'mode'>): string {
  return VERDICT_WORDS[verdict] + (mode === 'modelled' ? ' (modelled)' : '');
}

/** Says which way a figure missed, since its name alone would read as if there had been too much of it. */
function missWords(result: Result, row: BudgetRow): string {
  const { name, measured, rule, figure } = row;
  const loss = lossIn(result, figure);
  if (loss !== undefined && (loss.arrivedMs === null || holds(loss.arrivedMs, rule)) && !isShort(row))
    return `${lowerFirst(name)}, which counts the lost as late`;
  const limit = formatFigure(rule.limit, rule.unit);
  if (isShort(row))
    return `${lowerFirst(name)} came to ${measured}, and had to ${rule.operator === '>' ? 'exceed' : 'reach'} ${limit}`;
  return `${lowerFirst(name)} came to ${measured}${rule.limit === 0 ? '' : `, against a limit of ${limit}`}`;
}

/** The verdict's reason in a sentence. */
export function headline(result: Result): string {
  const checked = budgetRows(result).filter(({ verdict }) => verdict !== null);
  const decisive = checked.filter(({ verdict }) => verdict === result.verdict);
  const budgets = counted(checked.length, 'budget');
  if (result.verdict === 'pass') {
    const viewers = counted(result.viewers.peak, result.mode === 'modelled' ? 'modelled viewer' : 'viewer');
    return `The system kept ${checked.length === 1 ? 'the' : 'all'} ${budgets} checked, with ${viewers} at the peak.`;
  }
  const distinct = decisive.filter((row) => decisive.find(({ name }) => name === row.name) === row);
  const names = distinct.map((row) => (row.verdict === 'fail' ? missWords(result, row) : lowerFirst(row.name)));
  const named = names.slice(0, MAX_NAMED).join('; ') + (names.length > MAX_NAMED ? '; and more' : '');
  if (result.verdict === 'fail') {
    const isOfLoss = decisive.some(({ figure }) => isLoss(figure) || lossIn(result, figure) !== undefined);
    const opening = isOfLoss && result.deliveries.lost ? `${lossSentence(result)} It` : 'The system';
    return `${opening} missed ${decisive.length} of ${budgets}: ${named}.`;
  }
  if (result.run.interrupted) return 'The run was stopped early, so it shows neither a pass nor a failure.';
  if (decisive.length > 0) return `This run could not settle ${decisive.length} of ${budgets}: ${named}.`;
  if (result.mode === 'modelled') return 'No budget was missed in the model, but the evidence does not support a pass.';
  return 'No budget was missed, but the run did not go as planned, so it is not a pass.';
}

/** The design's targets that the run missed. A pass on budgets that suit this machine does not mean that they were met. */
export function missedTargets(result: Result): string[] {
  const { designTargets } = result.scenario;
  return (Array.isArray(designTargets) ? designTargets : []).flatMap((text) => {
    const rule = parseRule(String(text));
    const value = readFigure(result, rule.path);
    if (value === null || holds(value, rule)) return [];
    const [target, found] = [rule.limit, value].map((figure) => formatFigure(figure, rule.unit));
    if (result.mode === 'modelled')
      return `The design's target of ${target} is missed in the model: ${rule.path} is ${found}.`;
    // A rate follows the load that the scenario offers, so a low one says nothing of what the hardware can do.
    if (rule.path.endsWith('PerSecond') && value < rule.limit)
      return `The design's scale is ${target} ${lowerFirst(nameWithScope(findFigure(rule.path)))}, and this run had ${found}. The verdict is for that scale only.`;
    return `The design's target of ${target} was missed on this hardware (${counted(result.machine.cores, 'core')}): ${rule.path} was ${found}.`;
  });
}

export function flawNote({ run }: Result): string[] {
  return run.flaw === null ? [] : [`The flaw "${run.flaw}" was switched on: the system was wrong on purpose.`];
}

export function socketsNote({ generator: { socketsNote: why } }: Result): string[] {
  if (why === null) return [];
  return [
    `The epoll socket layer failed its self-test (${why}). The portable one ran, which takes more CPU and adds more lag.`,
  ];
}

/** What to do about each kind of TLS failure that the run met. */
export function tlsNotes({ causes, scenario }: Result): string[] {
  const { publishFailures, passedOver: _, corruptions: __, ...ofViewers } = causes;
  const textOf = (...kinds: Record<string, number>[]): string => kinds.flatMap(Object.keys).join('\n');
  const publisher = readPath(scenario, 'publish.tls') === undefined ? 'target' : 'publish';
  return [
    ...new Set([...tlsAdvice(textOf(...Object.values(ofViewers))), ...tlsAdvice(textOf(publishFailures), publisher)]),
  ];
}

/** What a reader must know before trusting or quoting the figures. */
export function caveats(result: Result): string[] {
  const { mode, run, budgets, scenario } = result;
  const own = budgets.filter(({ byDefault }) => !byDefault).map(({ rule }) => rule);
  const isRejudged = own.join('\n') !== scenario.budgets.map((rule) => rule.trim()).join('\n');
  return [
    mode === 'modelled' && 'Modelled: every figure here comes from a model, not from real connections.',
    ...(run.model ?? []),
    run.interrupted &&
      `Interrupted after ${formatMs(run.elapsed)} of a planned ${formatMs(scenario.duration)}: the figures are partial.`,
    ...flawNote(result),
    ...tlsNotes(result),
    ...socketsNote(result),
    run.profile !== null && `${run.profile.component} ran under a profiler, which slows it.`,
    ...missedTargets(result),
    isRejudged && "Judged afterwards, against other budgets than the scenario's own.",
  ].filter((caveat) => caveat !== false);
}

/** The scale that ran, beside the audience that the system is designed for. */
export function scaleSentence({ viewers, run, mode }: Result): string {
  const peak = `${mode === 'modelled' ? 'The model' : 'This run'} had ${counted(viewers.peak, 'viewer')} at its peak`;
  if (!run.designViewers) return `${peak}.`;
  const design = `the ${formatCount(run.designViewers)} that the system is designed for`;
  const share = viewers.peak / run.designViewers;
  if (share >= 1) return `${peak}, against ${design}.`;
  const portion = share > 0 && share < 0.0001 ? 'under 0.01%' : formatShare(share);
  return `${peak}, ${portion} of ${design}. The verdict is for that scale only.`;
}
