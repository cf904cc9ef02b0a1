import { formatCount, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { budgetRows, VERDICT_WORDS } from './budget-rows.ts';
import { causeLists, causesOfVerdict } from './causes.ts';
import { componentLines } from './components.ts';
import { addressLines } from './gateways.ts';
import { caveats, headline, scaleSentence, verdictLabel } from './headline.ts';
import { code, list, MARKS, table, text } from './markdown.ts';
import { faultWords } from './recovery.ts';
import { signals } from './signals.ts';
import { stories } from './stories.ts';
import { topicTable } from './topics.ts';
import { whereToLook } from './where-to-look.ts';

const MOST_CAUSES = 5;
const MOST_STORIES = 5;
const MOST_TOPICS = 5;

function budgetTable(result: Result): string {
  const rows = budgetRows(result).map(({ verdict, rule, measured, floor, margin }) => [
    verdict === null ? 'Not checked' : `${MARKS[verdict]} ${VERDICT_WORDS[verdict]}`,
    code(rule.text),
    floor === undefined ? measured : `${measured} (floor ${floor})`,
    margin,
  ]);
  return table(['Verdict', 'Budget', result.mode === 'modelled' ? 'Modelled' : 'Measured', 'Margin'], rows);
}

function leadBlocks(result: Result): string[] {
  const leads = whereToLook(result).flatMap(({ title, about, clues }) => [
    `**${text(title)}**`,
    text(about),
    list(clues),
  ]);
  const told = stories(result, MOST_STORIES);
  if (leads.length === 0) return [];
  return ['### Where to look', ...leads, ...(told.length > 0 ? ['**Example viewers**', list(told)] : [])];
}

/** What a reader needs only when the run did not pass. */
function evidenceBlocks(result: Result): string[] {
  if (result.verdict === 'pass') return [];
  const causes = causeLists(result).flatMap(({ title, causes: all }) =>
    all.slice(0, MOST_CAUSES).map(([cause, count]) => [title, formatCount(count), text(cause)]),
  );
  const topics = topicTable(result, MOST_TOPICS);
  const topicRows = topics?.rows.map(([name, ...figures]) => [text(name), ...figures]) ?? [];
  return [
    ...(causes.length > 0 ? ['### Causes and samples', table(['Kind', 'Count', 'Cause'], causes)] : []),
    ...(topics === undefined ? [] : ['### Topics', topics.intro, table(topics.header, topicRows)]),
  ];
}

/** For a pull request or a job summary. */
export function summaryMarkdown(result: Result): string {
  const { scenario, run, machine, notChecked, tlsHandshakes, generator } = result;
  const sockets = generator.sockets === null ? '' : `, with ${generator.sockets} sockets`;
  const faults = result.faults.map(faultWords);
  const addresses = addressLines(result);
  const components = componentLines(result);
  const blocks = [
    `## ${MARKS[result.verdict]} ${verdictLabel(result)}: ${text(scenario.name)}`,
    `**${text(headline(result))}**`,
    list([...result.reasons, ...causesOfVerdict(result)]),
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
    ...leadBlocks(result),
    ...evidenceBlocks(result),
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
