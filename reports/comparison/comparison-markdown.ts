import { VERDICT_WORDS } from '../budget-rows.ts';
import { counted, verdictLabel } from '../headline.ts';
import { list, MARKS, table, text } from '../markdown.ts';
import {
  CHANGE_HEADINGS,
  changeRows,
  comparisonHeadline,
  comparisonNotes,
  HOW_TO_READ_CHANGES,
} from './change-rows.ts';
import { type RunComparison, type Sides, subjectOf } from './compare.ts';

/** For a pull request or a job summary. */
export function comparisonMarkdown(comparison: RunComparison, sides: Sides): string {
  const rows = changeRows(comparison).map(({ verdict, name, cells }) => [
    `${MARKS[verdict]} ${VERDICT_WORDS[verdict]}`,
    text(name),
    ...cells,
  ]);
  const listed = (title: string, items: readonly string[]): string =>
    items.length > 0 ? `${title}:\n\n${list(items)}` : '';
  const blocks = [
    `## ${MARKS[comparison.verdict]} ${verdictLabel(comparison)}: comparison of ${text(subjectOf(sides).scenario.name)}`,
    `**${text(comparisonHeadline(comparison))}**`,
    list(comparison.reasons),
    rows.length > 0 ? table(['Verdict', 'Figure', ...CHANGE_HEADINGS], rows) : '',
    listed('Not compared', comparison.notCompared),
    listed('Notes', comparisonNotes(comparison)),
    `From ${counted(sides.baseline.length, 'baseline run')} and ${counted(sides.candidate.length, 'candidate run')}. ${HOW_TO_READ_CHANGES}`,
  ];
  return `${blocks.filter((block) => block !== '').join('\n\n')}\n`;
}
