import { formatCount, formatMs } from '../contract/format.ts';
import type { Result, Verdict } from '../contract/result.ts';
import { budgetRows, VERDICT_WORDS } from './budget-rows.ts';
import { componentRows } from './components.ts';
import { addressLines } from './gateways.ts';
import { caveats, headline, scaleSentence, verdictLabel } from './headline.ts';
import { printable } from './markup.ts';
import { faultWords } from './recovery.ts';
import { signals } from './signals.ts';
import { whereToLook } from './where-to-look.ts';

const MARKS: Record<Verdict, string> = { pass: '✅', fail: '❌', inconclusive: '⚠️' };

/** Keeps text from becoming markup or a link, and on GitHub an emoji, a mention or a reference to an issue. */
function text(value: string): string {
  return printable(value)
    .trim()
    .replace(/[\\`*_[\]|~$&#]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, '\\$&')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/[@#]/g, '$&&#8203;');
}

/** For a table's cell. What a code span cannot safely hold is shown as text. */
const code = (value: string): string => (/[`|\\]/.test(value) ? text(value) : `\`${printable(value)}\``);
const list = (items: readonly string[]): string => items.map((item) => `- ${text(item)}`).join('\n');

function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function budgetTable(result: Result): string {
  const rows = budgetRows(result).map(({ verdict, rule, measured, floor, margin }) => [
    verdict === null ? 'Not checked' : `${MARKS[verdict]} ${VERDICT_WORDS[verdict]}`,
    code(rule.text),
    floor === undefined ? measured : `${measured} (floor ${floor})`,
    margin,
  ]);
  return table(['Verdict', 'Budget', result.mode === 'modelled' ? 'Modelled' : 'Measured', 'Margin'], rows);
}

/** For a pull request or a job summary. */
export function summaryMarkdown(result: Result): string {
  const { scenario, run, machine, notChecked, tlsHandshakes, generator } = result;
  const sockets = generator.sockets === null ? '' : `, with ${generator.sockets} sockets`;
  const leads = whereToLook(result).map(({ title, clues }) => `**${text(title)}**\n\n${list(clues)}`);
  const faults = result.faults.map(faultWords);
  const addresses = addressLines(result);
  const components = componentRows(result).map(([name, words]) => `${name}: ${words}`);
  const blocks = [
    `## ${MARKS[result.verdict]} ${verdictLabel(result)}: ${text(scenario.name)}`,
    `**${text(headline(result))}**`,
    list(result.reasons),
    ...caveats(result).map((caveat) => `> ${text(caveat)}`),
    notChecked.length > 0 ? `Not checked:\n\n${list(notChecked)}` : '',
    typeof scenario.description === 'string' ? text(scenario.description) : '',
    text(scaleSentence(result)),
    table(
      ['Figure', result.mode === 'modelled' ? 'Modelled' : 'Measured', 'Detail'],
      signals(result).map(({ name, value, detail }) => [name, `**${value}**`, detail]),
    ),
    tlsHandshakes.full === null
      ? ''
      : `TLS handshakes: ${formatCount(tlsHandshakes.full)} full and ${formatCount(tlsHandshakes.resumed)} resumed.`,
    ...(faults.length > 0 ? ['### Faults', list(faults)] : []),
    ...(addresses.length > 0 ? ['### Addresses', list(addresses)] : []),
    ...(components.length > 0 ? ['### Components', list(components)] : []),
    ...(leads.length > 0 ? ['### Where to look', ...leads] : []),
    '### Budgets',
    budgetTable(result),
    result.mode === 'modelled'
      ? ''
      : "A floor is the same figure less the generator's own lag. The truth lies between the two.",
    text(
      result.mode === 'modelled'
        ? `Simulation ${run.id}, seed ${scenario.seed}, of ${formatMs(run.elapsed)} in virtual time. Its costs were measured on ${machine.cores} × ${machine.cpu}.`
        : `Run ${run.id}, seed ${scenario.seed}, started ${run.startedAt}, took ${formatMs(run.elapsed)} on ${machine.cores} × ${machine.cpu}${sockets}.`,
    ),
  ];
  return `${blocks.filter((block) => block !== '').join('\n\n')}\n`;
}
