import { verdictLabel } from '../headline.ts';
import { type Case, junitDocument, OUTCOMES } from '../junit-document.ts';
import { changeRows, comparisonHeadline, comparisonNotes } from './change-rows.ts';
import { type RunComparison, type Sides, subjectOf } from './compare.ts';

/** A case for each figure, and one more for the doubts that are about no single figure. */
export function comparisonJunit(comparison: RunComparison, sides: Sides): string {
  const { reasons, notCompared, mode } = comparison;
  const rows = changeRows(comparison);
  const isAbout = (reason: string, path: string): boolean => reason.startsWith(`${path} `);
  const general = reasons.filter((reason) => !rows.some(({ path }) => isAbout(reason, path)));
  const cases: Case[] = [
    ...rows.map(({ path, name, verdict, cells: [baseline, candidate] }) => {
      const why = verdict === 'pass' ? [] : [reasons.find((reason) => isAbout(reason, path)) ?? general].flat();
      return {
        name: path,
        outcome: OUTCOMES[verdict],
        message: [`${name} went from ${baseline} to ${candidate}.`, ...why].join(' '),
      };
    }),
    // Each of these begins with the path of its figure.
    ...notCompared.map(
      (why): Case => ({ name: why.replace(/ .*/s, ''), outcome: 'skipped', message: `Not compared: ${why}` }),
    ),
  ];
  if (general.length > 0)
    cases.push({ name: 'the runs could be compared', outcome: 'error', message: general.join(' ') });
  const { scenario, run } = subjectOf(sides);
  return junitDocument({
    suite: `comparison of ${scenario.name}${mode === 'modelled' ? ' (modelled)' : ''}`,
    startedAt: run.startedAt,
    elapsedMs: 0,
    cases,
    notes: [`${verdictLabel(comparison)}. ${comparisonHeadline(comparison)}`, ...comparisonNotes(comparison)],
  });
}
