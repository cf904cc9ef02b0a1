/** A comparison in the words that each of its outputs uses. */

import { isSuccessShare } from '../../contract/figure-declaration.ts';
import { findFigure } from '../../contract/figure-path.ts';
import { formatFigure, formatShare } from '../../contract/format.ts';
import type { Verdict } from '../../contract/result.ts';
import { lowerFirst, nameWithScope } from '../figures.ts';
import { counted } from '../headline.ts';
import type { RunComparison } from './compare.ts';

export interface ChangeRow {
  readonly path: string;
  readonly name: string;
  readonly verdict: Verdict;
  /** Under `CHANGE_HEADINGS`. */
  readonly cells: readonly string[];
}

export const CHANGE_HEADINGS = ['Baseline', 'Candidate', 'Worse by', 'Allowing for noise'];

export const HOW_TO_READ_CHANGES =
  'The baseline is the runs from before a change, and the candidate those from after it. Each side shows its typical value. "Allowing for noise" is the range of change that the runs leave open, and below zero is better.';

const signedShare = new Intl.NumberFormat('en-US', { style: 'percent', signDisplay: 'exceptZero' });
const worsening = (ratio: number): string => signedShare.format(ratio - 1);

export function changeRows({ changes }: RunComparison): ChangeRow[] {
  return changes.map(({ path, verdict, baseline, candidate, ratio, range }) => {
    const figure = findFigure(path);
    const change = ratio === undefined ? '' : worsening(ratio) + (isSuccessShare(figure.declaration) ? ' misses' : '');
    const bounds = [...new Set(range?.map(worsening))].join(' to ');
    const cells = [formatFigure(baseline, figure.unit), formatFigure(candidate, figure.unit), change, bounds];
    return { path, name: nameWithScope(figure), verdict, cells };
  });
}

/** The runs that were left out as outliers, and what else differs between the runs. */
export function comparisonNotes({ changes, notes }: RunComparison): string[] {
  const outliers = changes.flatMap(({ path, outliers = {} }) =>
    Object.entries<number>(outliers).flatMap(([side, runs]) =>
      runs > 0 ? `${path} leaves out ${runs} of the ${side} runs as far worse than the rest` : [],
    ),
  );
  return [...outliers, ...notes];
}

export function comparisonHeadline(comparison: RunComparison): string {
  const { verdict, tolerance, changes } = comparison;
  const tolerated = `the tolerance of ${formatShare(tolerance)}`;
  if (verdict === 'pass') return `No regression beyond ${tolerated} was found in ${counted(changes.length, 'figure')}.`;
  if (verdict === 'inconclusive')
    return `These runs cannot tell whether the candidate is worse by more than ${tolerated}.`;
  const worse = changeRows(comparison).flatMap((row) => (row.verdict === 'fail' ? lowerFirst(row.name) : []));
  return `The candidate is worse in ${worse.length} of ${counted(changes.length, 'figure')}: ${worse.join('; ')}.`;
}
