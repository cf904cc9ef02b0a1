import { formatShare } from '../../contract/format.ts';
import { VERDICT_MARKS } from '../budget-rows.ts';
import { printable } from '../markup.ts';
import { textTable } from '../text-table.ts';
import { CHANGE_HEADINGS, changeRows, comparisonNotes } from './change-rows.ts';
import type { RunComparison } from './compare.ts';

/** For a terminal. It ends with the verdict, as a run's summary does. */
export function comparisonSummary(comparison: RunComparison): string {
  const { verdict, mode, tolerance } = comparison;
  const rows = changeRows(comparison).map((row) => [VERDICT_MARKS[row.verdict], row.path, ...row.cells]);
  return [
    ...textTable([['', 'Figure', ...CHANGE_HEADINGS], ...rows]),
    ...comparison.notCompared.map((text) => `  not compared: ${text}`),
    ...comparisonNotes(comparison).map((text) => `  note: ${text}`),
    '',
    `${verdict.toUpperCase()}${mode === 'modelled' ? ' (modelled)' : ''}: with a tolerance of ${formatShare(tolerance)}`,
    ...(verdict === 'pass' ? ['No regression was found.'] : comparison.reasons).map((reason) => `  ${reason}`),
  ]
    .map(printable)
    .join('\n');
}
