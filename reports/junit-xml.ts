import type { Result } from '../contract/result.ts';
import { judgeBudget } from './budget.ts';
import { type BudgetRow, budgetRows } from './budget-rows.ts';
import { causesOfVerdict } from './causes.ts';
import { caveats, headline, verdictLabel } from './headline.ts';
import { type Case, junitDocument, OUTCOMES } from './junit-document.ts';
import { faultWords } from './recovery.ts';
import { stories } from './stories.ts';
import { type Lead, whereToLook } from './where-to-look.ts';

const MOST_STORIES = 5;

function caseOf(result: Result, { rule, verdict, byDefault, measured }: BudgetRow, leads: readonly Lead[]): Case {
  const name = rule.text;
  if (verdict === null) {
    const why = result.notChecked.find((text) => text.startsWith(`${name}: `)) ?? name;
    return { name, outcome: 'skipped', message: `Not checked: ${why}` };
  }
  const message = judgeBudget(result, rule, byDefault).reason ?? `${rule.path} was ${measured}.`;
  const lead = verdict === 'pass' ? undefined : leads.find(({ path }) => path === rule.path);
  // Some CI systems show only the message, so the commonest cause is in it.
  return {
    name,
    outcome: OUTCOMES[verdict],
    message: [message, ...(lead?.causes ?? [])].join(' '),
    clues: lead?.clues,
  };
}

/** A case for each budget, and one more where the run is in doubt for a reason that no budget shows. */
export function junitXml(result: Result): string {
  const { run, scenario, mode, verdict, reasons } = result;
  const leads = whereToLook(result);
  const cases = budgetRows(result).map((row) => caseOf(result, row, leads));
  if (run.interrupted || (verdict === 'inconclusive' && !cases.some(({ outcome }) => outcome === 'error'))) {
    const message = [headline(result), ...reasons].join(' ');
    cases.push({ name: 'the run went as planned', outcome: 'error', message });
  }
  const suite = scenario.name + (mode === 'modelled' ? ' (modelled)' : '');
  const notes = [
    `${verdictLabel(result)}. ${headline(result)}`,
    ...reasons,
    ...causesOfVerdict(result),
    ...stories(result, MOST_STORIES),
    ...result.faults.map(faultWords),
    ...caveats(result),
  ];
  return junitDocument({ suite, startedAt: run.startedAt, elapsedMs: run.elapsed, cases, notes });
}
