import type { Result } from '../contract/result.ts';
import { judgeBudget } from './budget.ts';
import { type BudgetRow, budgetRows } from './budget-rows.ts';
import { causesOfVerdict } from './causes.ts';
import { caveats, headline, verdictLabel } from './headline.ts';
import { type Markup, markup } from './markup.ts';
import { stories } from './stories.ts';
import { type Lead, whereToLook } from './where-to-look.ts';

const MOST_STORIES = 5;

import { faultWords } from './recovery.ts';

interface Case {
  readonly name: string;
  readonly outcome: 'failure' | 'error' | 'skipped' | undefined;
  readonly message: string;
  /** Lines that follow the message in the body of a failure. */
  readonly clues?: readonly string[] | undefined;
}

/** An inconclusive budget is an error and never a skip, since CI shows a skip as green. */
const OUTCOMES = { pass: undefined, fail: 'failure', inconclusive: 'error' } as const;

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

function caseElement({ name, outcome, message, clues = [] }: Case, suite: string): Markup {
  const detail =
    outcome === undefined
      ? markup`<system-out>${message}</system-out>`
      : markup`<${outcome} message="${message}">${message}${clues.map((clue) => markup`\n${clue}`)}</${outcome}>`;
  return markup`    <testcase classname="${suite}" name="${name}" time="0">${detail}</testcase>\n`;
}

/** A case for each budget, and one more where the run is in doubt for a reason that no budget shows. */
export function junitXml(result: Result): string {
  const { run, scenario, mode, verdict, reasons } = result;
  const leads = whereToLook(result);
  const cases = budgetRows(result).map((row) => caseOf(result, row, leads));
  const count = (outcome: Case['outcome']): number => cases.filter((item) => item.outcome === outcome).length;
  if (run.interrupted || (verdict === 'inconclusive' && count('error') === 0)) {
    const message = [headline(result), ...reasons].join(' ');
    cases.push({ name: 'the run went as planned', outcome: 'error', message });
  }
  const suite = scenario.name + (mode === 'modelled' ? ' (modelled)' : '');
  const totals = markup`tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" time="${(run.elapsed / 1000).toFixed(3)}"`;
  const notes = [
    `${verdictLabel(result)}. ${headline(result)}`,
    ...reasons,
    ...causesOfVerdict(result),
    ...stories(result, MOST_STORIES),
    ...result.faults.map(faultWords),
    ...caveats(result),
  ];
  // Jenkins's xUnit plugin refuses a file that has `skipped` on the outer element.
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="grandstand" ${totals}>
  <testsuite name="${suite}" ${totals} skipped="${count('skipped')}" timestamp="${run.startedAt.slice(0, 19)}">
${cases.map((item) => caseElement(item, suite))}    <system-out>${notes.map((note) => markup`${note}\n`)}</system-out>
  </testsuite>
</testsuites>
`.text;
}
