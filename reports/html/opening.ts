/** The top of the report: the verdict, what was tested, the main figures, where to look and the budgets. */

import type { Result } from '../../contract/result.ts';
import { type BudgetRow, budgetRows, VERDICT_WORDS } from '../budget-rows.ts';
import { causesOfVerdict } from '../causes.ts';
import { lowerFirst } from '../figures.ts';
import { caveats, counted, headline, scaleSentence, verdictLabel } from '../headline.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { anchored, idOf, list, section, withNote } from './blocks.ts';
import { inWords } from './in-words.ts';
import { leads } from './leads.ts';
import { signalTiles } from './signal-tiles.ts';
import { whatWasTested } from './what-was-tested.ts';

const MOST_UNCHECKED = 3;

/** A budget that was not checked gives the reason in its own row. What else the run did not see has no row. */
function unchecked(result: Result): Content {
  const rows = budgetRows(result).filter(({ verdict }) => verdict === null);
  const unseen = result.notChecked.filter((text) => !rows.some(({ rule }) => text.startsWith(`${rule.text}: `)));
  const names = [...new Set(rows.map(({ name }) => lowerFirst(name)))];
  const more = names.length > MOST_UNCHECKED && ` and ${names.length - MOST_UNCHECKED} more`;
  const budgets =
    rows.length > 0 &&
    markup`<a href="#not-checked">${counted(rows.length, 'budget')}</a>, on ${names.slice(0, MOST_UNCHECKED).join('; ')}${more}.`;
  return (
    result.notChecked.length > 0 &&
    markup`<div class="unchecked"><b>Not checked:</b> ${budgets}${unseen.length > 0 && list(unseen)}</div>`
  );
}

function verdictCard(result: Result): Markup {
  const { verdict, reasons } = result;
  const names = budgetRows(result).map(({ rule: { path }, name }) => ({ path, name }));
  return markup`<div class="card verdict ${verdict}">
<p class="word">${verdictLabel(result)}</p>
<div>
<p class="headline">${headline(result)}</p>
${reasons.length > 0 && list([...inWords(reasons, names), ...causesOfVerdict(result)])}
<p class="scale">${scaleSentence(result)}</p>
${caveats(result).map((caveat) => markup`<p class="caveat">${caveat}</p>`)}
${unchecked(result)}
</div>
</div>\n`;
}

/** How much of an upper limit was used. */
function gauge({ value, verdict, rule }: BudgetRow): Content {
  if (value === null || verdict === null || !rule.operator.startsWith('<') || rule.limit <= 0) return false;
  const percent = Math.max(1.5, Math.min(100, (100 * value) / rule.limit)).toFixed(1);
  return markup`<svg class="gauge" aria-hidden="true"><rect width="${percent}%" height="100%"/></svg>`;
}

function budgetRow(row: BudgetRow, name: Content): Content {
  const { verdict, rule, measured, floor, margin } = row;
  if (verdict === null) return false;
  return markup`<tr class="${verdict}">
<td><span class="badge">${VERDICT_WORDS[verdict]}</span></td>
<th scope="row">${withNote(name, markup`<code>${rule.text}</code>`)}</th>
<td>${withNote(markup`<b>${measured}</b>`, floor !== undefined && `floor ${floor}`)}</td>
<td>${margin}${gauge(row)}</td></tr>\n`;
}

function budgets(result: Result): Markup {
  const rows = budgetRows(result);
  // The defaults are many and nearly always zero, so those that held take a line each.
  const isRoutine = ({ byDefault, verdict }: BudgetRow): boolean => byDefault && verdict === 'pass';
  const [routine, others] = [rows.filter(isRoutine), rows.filter((row) => !isRoutine(row) && row.verdict !== null)];
  // Links lead to the first of the budgets on a figure, which is the worst.
  const nameOf = (row: BudgetRow): Content =>
    rows.find(({ rule }) => rule.path === row.rule.path) === row
      ? anchored(idOf('budget', row.rule.path), row.name)
      : row.name;
  const head = ['Verdict', 'Budget', result.mode === 'modelled' ? 'Modelled' : 'Measured', 'Margin'];
  const table = markup`<table class="budgets"><thead><tr>${head.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>${others.map((row) => budgetRow(row, nameOf(row)))}</tbody></table>`;
  const zeros = routine.map((row) => withNote(nameOf(row), markup`<code>${row.rule.text}</code>`));
  const skipped = rows
    .filter(({ verdict }) => verdict === null)
    .map((row) =>
      withNote(nameOf(row), result.notChecked.find((text) => text.startsWith(`${row.rule.text}: `)) ?? row.rule.text),
    );
  return section(
    'Budgets',
    result.mode === 'modelled'
      ? "Each figure is at the median costs. A budget is settled only if it comes out the same across the model's range."
      : "A floor is the same figure less the generator's own lag. The truth lies between the two, and a budget is settled only if both agree.",
    markup`<div class="card">${others.length > 0 && table}${
      routine.length > 0 &&
      markup`<div class="routine pass"><h3>Must be zero by default, and were</h3>${list(zeros)}</div>`
    }${skipped.length > 0 && markup`<div class="routine skipped" id="not-checked"><h3>Not checked</h3>${list(skipped)}</div>`}</div>`,
  );
}

export function opening(result: Result): Content {
  return [verdictCard, whatWasTested, signalTiles, leads, budgets].map((part) => part(result));
}
