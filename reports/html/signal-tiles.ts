/** The main figures of a run, each with the budgets and design targets that are on it. */

import { holds, parseRule, type Rule } from '../../contract/budget-rule.ts';
import { type Figure, findFigure } from '../../contract/figure-path.ts';
import { formatCount, formatFigure } from '../../contract/format.ts';
import type { Result, Verdict } from '../../contract/result.ts';
import { budgetRows } from '../budget-rows.ts';
import { lowerFirst, nameOfFigure, readFigure } from '../figures.ts';
import { isLoss } from '../loss.ts';
import { type Content, markup } from '../markup.ts';
import { type Signal, signals } from '../signals.ts';
import { idOf, tiles } from './blocks.ts';
import { limitWords, scopeWords } from './limits.ts';
import { testedScenario } from './tested-scenario.ts';

interface Target {
  readonly kind: 'budget' | 'design target';
  readonly rule: Rule;
  readonly figure: Figure;
  readonly value: number | null;
  readonly verdict: Verdict;
  readonly byDefault: boolean;
}

/** These are what a fan-out system is judged by, so they come first and larger. */
const FOREMOST = ['deliveryAge', 'arrivedAge', 'resyncs', 'snapshots.hitRate'];
const MOST_TARGETS = 3;
const NO_BREAK = '\u00a0';
const MARKS: Record<Verdict, string> = { pass: '✓', fail: '✗', inconclusive: '?' };

/** A tile stands for all kinds of resync, and for the delivery age of each tag. */
const familyOf = ({ name }: Figure): string => name.replace(/^tags\.\*\./, '').replace(/^resyncs\..*/, 'resyncs');

function targetsOf(result: Result): Target[] {
  const budgets = budgetRows(result).flatMap(({ verdict, ...row }): Target[] =>
    verdict === null ? [] : [{ ...row, verdict, kind: 'budget' }],
  );
  const designed = testedScenario(result).designTargets.map((text): Target => {
    const rule = parseRule(text);
    const value = readFigure(result, rule.path);
    const verdict = value === null ? 'inconclusive' : holds(value, rule) ? 'pass' : 'fail';
    return { kind: 'design target', rule, figure: findFigure(rule.path), value, verdict, byDefault: false };
  });
  return [...budgets, ...designed];
}

/** A target on another figure than the tile's own, such as one group's, gives its own value. */
function targetLine({ kind, rule, figure, value, verdict }: Target, tile: Figure): Content {
  const what = figure.name !== tile.name && figure.statistic === '' ? `${lowerFirst(nameOfFigure(figure))} ` : '';
  const scope = scopeWords(figure);
  const words = `${kind}: ${what}${limitWords(figure, rule)}${scope && ` (${scope})`}`;
  const text = [
    words,
    figure.path !== tile.path && `, ${`was ${formatFigure(value, rule.unit)}`.replaceAll(' ', NO_BREAK)}`,
  ];
  const shown = kind === 'budget' ? markup`<a href="#${idOf('budget', rule.path)}">${text}</a>` : text;
  return markup`<span class="target ${verdict}"><b role="img" aria-label="${verdict}">${MARKS[verdict]}</b><span>${shown}</span></span>`;
}

/** A count of resyncs says little without the size and length of the run. */
function asRate(signal: Signal, { resyncs: { perViewerMinute, total } }: Result): Signal {
  if (signal.path !== 'resyncs.total') return signal;
  const detail = `per viewer-minute, ${formatCount(total)} in all`;
  return { path: 'resyncs.perViewerMinute', name: 'Resync rate', value: formatCount(perViewerMinute), detail };
}

export function signalTiles(result: Result): Content {
  const targets = targetsOf(result);
  const all = signals(result).map((signal) => {
    const { path, name, value, detail } = asRate(signal, result);
    const figure = findFigure(path);
    // A loss comes before the delivery age, in which it would read as slowness.
    const isForemost = FOREMOST.includes(familyOf(figure)) || (isLoss(figure) && Boolean(result.deliveries.lost));
    const own = targets.filter((target) => familyOf(target.figure) === familyOf(figure));
    // A default of zero that held goes without saying.
    const told = own.filter(({ byDefault, verdict }) => !byDefault || verdict !== 'pass');
    const shown = told.length === 0 && isForemost ? own.slice(0, 1) : told;
    const most = isForemost ? MOST_TARGETS : 1;
    const isMissed = own.some(
      ({ kind, rule, verdict }) => kind === 'budget' && verdict === 'fail' && rule.path === path,
    );
    const note = [
      detail,
      shown.slice(0, most).map((target) => targetLine(target, figure)),
      shown.length > most && markup`<span class="target">and ${shown.length - most} more</span>`,
      shown.length === 0 &&
        isForemost &&
        figure.name !== 'arrivedAge' &&
        markup`<span class="target">No budget was checked.</span>`,
    ];
    const title = [name, result.mode === 'modelled' && ' (modelled)'];
    return {
      isForemost,
      isMissed,
      tile: [title, isMissed ? markup`<span class="trouble">${value}</span>` : value, note] as const,
    };
  });
  all.sort((a, b) => Number(b.isMissed) - Number(a.isMissed));
  const row = (wanted: boolean): Content =>
    tiles(all.flatMap(({ isForemost, tile }) => (isForemost === wanted ? [tile] : [])));
  return markup`<div class="foremost">${row(true)}</div><div class="lesser">${row(false)}</div>`;
}
