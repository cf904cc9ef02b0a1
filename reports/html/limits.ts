/** A budget in a few words, for a tile or for its line on a chart. */

import type { Comparison } from '../../contract/budget-rule.ts';
import type { Figure } from '../../contract/figure-path.ts';
import { formatFigure } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import type { BudgetRow } from '../budget-rows.ts';
import type { Limit, Stretch } from './browser/chart-spec.ts';
import { stretchesOf } from './spans.ts';

const SIGNS: Record<Comparison['operator'], string> = { '<': '<', '<=': '≤', '==': '=', '>=': '≥', '>': '>' };
const KINDS: Record<string, string> = { groups: 'group ', windows: 'window ', undisturbed: 'group ' };

/** Such as `p99 < 1 s`. */
export function limitWords({ statistic }: Figure, { operator, limit, unit }: Comparison): string {
  const part = statistic.replace('.', ' ').replace('p999', 'p99.9').replace('max', 'worst');
  return `${part} ${SIGNS[operator]} ${formatFigure(limit, unit)}`.trimStart();
}

/** Empty for a figure of the whole run. */
export function scopeWords({ section, owner, subject }: Figure): string {
  const isPhase = section === 'windows' && /^(before|during|after)$/.test(owner ?? '');
  const part = owner !== undefined && (isPhase ? `${owner} faults` : `${KINDS[section] ?? ''}${owner}`);
  return [subject, part, section === 'undisturbed' && section].filter(Boolean).join(', ');
}

function whenItApplies(result: Result, { section, owner = '' }: Figure): Stretch[] {
  if (section === 'windows') return stretchesOf(result, owner);
  if (section === 'undisturbed') return ['before', 'after'].flatMap((window) => stretchesOf(result, window));
  return [[0, result.run.elapsed / 1000]];
}

export function limitOf(result: Result, { figure, rule, verdict }: BudgetRow): Limit {
  // The length of a line shows its window, and a long label would hide a short line.
  const scope = figure.section === 'windows' ? (figure.subject ?? '') : scopeWords(figure);
  return {
    value: rule.limit,
    label: `${verdict === 'fail' ? 'missed' : 'budget'}: ${limitWords(figure, rule)}${scope && ` (${scope})`}`,
    isMissed: verdict === 'fail',
    over: whenItApplies(result, figure),
  };
}
