import { isSuccessShare } from '../../contract/figure-declaration.ts';
import { findFigure } from '../../contract/figure-path.ts';
import { formatFigure, formatShare } from '../../contract/format.ts';
import { VERDICT_MARKS } from '../budget-rows.ts';
import { printable } from '../markup.ts';
import { textTable } from '../text-table.ts';
import type { RunComparison } from './compare.ts';

const signedShare = new Intl.NumberFormat('en-US', { style: 'percent', signDisplay: 'exceptZero' });
const worsening = (ratio: number): string => signedShare.format(ratio - 1);

function rowOf({ path, verdict, baseline, candidate, ratio, range }: RunComparison['changes'][number]): string[] {
  const { unit, declaration } = findFigure(path);
  const change = ratio === undefined ? '' : worsening(ratio) + (isSuccessShare(declaration) ? ' misses' : '');
  const bounds = [...new Set(range?.map(worsening))].join(' to ');
  return [VERDICT_MARKS[verdict], path, formatFigure(baseline, unit), formatFigure(candidate, unit), change, bounds];
}

/** For a terminal. It ends with the verdict, as a run's summary does. */
export function comparisonSummary(comparison: RunComparison): string {
  const { verdict, mode, tolerance, changes } = comparison;
  const outliers = changes.flatMap(({ path, outliers = {} }) =>
    Object.entries<number>(outliers).flatMap(([side, runs]) =>
      runs > 0 ? `${path} leaves out ${runs} of the ${side} runs as far worse than the rest` : [],
    ),
  );
  return [
    ...textTable([['', 'Figure', 'Baseline', 'Candidate', 'Worse by', 'Allowing for noise'], ...changes.map(rowOf)]),
    ...comparison.notCompared.map((text) => `  not compared: ${text}`),
    ...[...outliers, ...comparison.notes].map((text) => `  note: ${text}`),
    '',
    `${verdict.toUpperCase()}${mode === 'modelled' ? ' (modelled)' : ''}: with a tolerance of ${formatShare(tolerance)}`,
    ...(verdict === 'pass' ? ['No regression was found.'] : comparison.reasons).map((reason) => `  ${reason}`),
  ]
    .map(printable)
    .join('\n');
}
