/** What every report opens with. */

import { holds, parseRule } from '../contract/budget-rule.ts';
import { formatCount, formatMs, formatShare } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { budgetRows, VERDICT_WORDS } from './budget-rows.ts';
import { nameOfFigure } from './figure-names.ts';
import { formatFigure, readFigure } from './figures.ts';

const MAX_NAMED = 3;

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function verdictLabel({ verdict, mode }: Result): string {
  return VERDICT_WORDS[verdict] + (mode === 'modelled' ? ' (modelled)' : '');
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
  const names = [...new Set(decisive.map(({ name }) => name.replace(/^[A-Z]/, (first) => first.toLowerCase())))];
  const named = names.slice(0, MAX_NAMED).join('; ') + (names.length > MAX_NAMED ? '; and more' : '');
  if (result.verdict === 'fail') return `The system missed ${decisive.length} of ${budgets}: ${named}.`;
  if (result.run.interrupted) return 'The run was stopped early, so it shows neither a pass nor a failure.';
  if (decisive.length > 0) return `This run could not settle ${decisive.length} of ${budgets}: ${named}.`;
  return 'No budget was missed, but the run did not go as planned, so it is not a pass.';
}

/** A pass against budgets that suit this machine must not be taken for the design's promise. */
export function missedTargets(result: Result): string[] {
  const { designTargets } = result.scenario;
  return (Array.isArray(designTargets) ? designTargets : []).flatMap((text) => {
    const rule = parseRule(String(text));
    const value = readFigure(result, rule.path);
    if (value === null || holds(value, rule)) return [];
    const [target, found] = [rule.limit, value].map((figure) => formatFigure(figure, rule.unit));
    // A rate follows the load that the scenario offers, so a low one says nothing of what the hardware can do.
    if (rule.path.endsWith('PerSecond') && value < rule.limit)
      return `The design's scale is ${target} for ${rule.path}, and this run had ${found}. The verdict is for that scale only.`;
    return `The design's target of ${target} was missed on this hardware (${counted(result.machine.cores, 'core')}): ${rule.path} was ${found}.`;
  });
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
    run.flaw !== null && `The flaw "${run.flaw}" was switched on: the system was wrong on purpose.`,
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

export type OptionalTime = 'arrivedAge' | 'switchTime';

/** With nothing lost the age of what arrived is the delivery age, and most runs have no switches. */
export function isTelling(result: Result, series: OptionalTime): boolean {
  if (result.budgets.some(({ rule }) => rule.startsWith(`${series}.`))) return true;
  if (series === 'switchTime') return result.switches.total !== null;
  return result.arrivedAge.count > 0 && result.arrivedAge.count !== result.deliveryAge.count;
}

export interface Signal {
  readonly path: string;
  readonly name: string;
  readonly value: string;
  readonly detail: string;
}

/** The few figures that sum up a run. */
export function signals(result: Result): Signal[] {
  const {
    viewers,
    deliveries,
    deliveryAge,
    joinTime,
    resyncs,
    snapshots,
    slowDrops,
    arrivedAge,
    switches,
    switchTime,
  } = result;
  const rest = ({ count, p50, max }: Result['joinTime']): string =>
    count === 0 ? 'no samples' : `median ${formatMs(p50)}, worst ${formatMs(max)}`;
  const rate = resyncs.perViewerMinute;
  const perViewer = rate !== null && rate > 0 && rate < 0.01 ? 'under 0.01' : formatCount(rate);
  const figures = [
    {
      path: 'viewers.peak',
      value: formatCount(viewers.peak),
      detail: `${formatCount(viewers.joined)} of ${formatCount(viewers.planned)} joined`,
    },
    {
      path: 'deliveries.lost',
      value: formatCount(deliveries.lost),
      detail:
        deliveries.expected === null ? 'events could not be told apart' : `of ${formatCount(deliveries.expected)} owed`,
    },
    {
      path: 'deliveries.misrouted',
      value: formatCount(deliveries.misrouted),
      detail: deliveries.misrouted === null ? 'topics were not checked' : 'of a topic that was not held',
    },
    {
      path: 'deliveries.corrupted',
      value: formatCount(deliveries.corrupted),
      detail: deliveries.corrupted === null ? 'content was not checked' : 'not as they were written',
    },
    { path: 'deliveryAge.p99', value: formatMs(deliveryAge.p99), detail: rest(deliveryAge) },
    isTelling(result, 'arrivedAge') && {
      path: 'arrivedAge.p99',
      value: formatMs(arrivedAge.p99),
      detail: rest(arrivedAge),
    },
    { path: 'joinTime.p99', value: formatMs(joinTime.p99), detail: rest(joinTime) },
    isTelling(result, 'switchTime') && {
      path: 'switchTime.p99',
      value: formatMs(switchTime.p99),
      detail: `${formatCount(switches.failed)} of ${formatCount(switches.total)} switches failed`,
    },
    {
      path: 'wrongState',
      value: formatCount(result.wrongState),
      detail: result.wrongState === null ? 'state was not checked' : 'checked at the end',
    },
    { path: 'resyncs.total', value: formatCount(resyncs.total), detail: `${perViewer} per viewer-minute` },
    {
      path: 'snapshots.hitRate',
      value: formatShare(snapshots.hitRate),
      detail: `of ${counted(snapshots.requests, 'request')}`,
    },
    {
      path: 'slowDrops',
      value: formatCount(slowDrops),
      detail: `${counted(result.disconnects, 'unplanned disconnect')} in all`,
    },
  ];
  return figures.filter((figure) => figure !== false).map((figure) => ({ ...figure, name: nameOfFigure(figure.path) }));
}
