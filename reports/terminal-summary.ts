import { parseRule } from '../contract/budget-rule.ts';
import { formatCount, formatFigure, formatMs, formatShare } from '../contract/format.ts';
import type { Latency, Result } from '../contract/result.ts';
import { VERDICT_MARKS } from './budget-rows.ts';
import { causeLists, causesOfVerdict } from './causes.ts';
import { componentLines } from './components.ts';
import { addressLines } from './gateways.ts';
import { flawNote, missedTargets, socketsNote, tlsNotes } from './headline.ts';
import { isWorthShowing, latenciesOf } from './latencies.ts';
import { loadRows } from './load-rows.ts';
import { faultWords } from './recovery.ts';
import { stories } from './stories.ts';
import { textTable } from './text-table.ts';
import { whereToLook } from './where-to-look.ts';

const MOST_CAUSES = 3;
const MOST_STORIES = 3;

const percentiles = ({ p50, p99, max }: Latency): string =>
  `p50 ${formatMs(p50)}, p99 ${formatMs(p99)}, max ${formatMs(max)}`;
const listed = (counts: Record<string, number | null>): string =>
  Object.entries(counts)
    .flatMap(([name, count]) => (count === null ? [] : `${formatCount(count)} ${name}`))
    .join(', ');

const httpLoadWords = ({ requests, errors, latency, hitRate }: NonNullable<Result['httpLoad']>): string =>
  `${formatCount(requests)} requests, ${formatCount(errors)} errors, p99 ${formatMs(latency.p99)}, hit rate ${formatShare(hitRate)}`;

function signalRows(result: Result): string[][] {
  const { resyncs, snapshots } = result;
  const { lost, expected } = result.deliveries;
  const budgetsOn = (key: string): string => {
    const rules = result.budgets.map(({ rule }) => rule.replace(/ when .*/, '')).filter((rule) => rule.includes(key));
    return rules.length > 0 ? `budget: ${rules.join(', ')}` : '';
  };
  const times = latenciesOf(result).filter((time) => time.declaration.isHeadline && isWorthShowing(result, time));
  const resyncRate =
    resyncs.perViewerMinute === null ? 'n/a' : `${formatCount(resyncs.perViewerMinute)} per viewer-minute`;
  return [
    ...(lost ? [['Lost deliveries', `${formatCount(lost)} of ${formatCount(expected)}`, budgetsOn('.lost')]] : []),
    ...times.map(({ path, label, latency }) => [
      lost && path === 'deliveryAge' ? `${label}, with the lost` : label,
      percentiles(latency),
      budgetsOn(path),
    ]),
    ['Resync rate', `${resyncRate} (${formatCount(resyncs.total)} in all)`, budgetsOn('resyncs')],
    [
      'Snapshot hit rate',
      `${formatShare(snapshots.hitRate)} of ${formatCount(snapshots.requests)} requests`,
      budgetsOn('snapshots'),
    ],
    ['Slow drops', formatCount(result.slowDrops), budgetsOn('slowDrops')],
  ];
}

/** A line for each of the commonest causes. A pass is not cluttered with greetings and heartbeats. */
function causeRows(result: Result): string[][] {
  const { chatter, causes, verdict } = result;
  const shown = verdict === 'pass' ? { ...result, causes: { ...causes, passedOver: {} } } : result;
  const rows = causeLists(shown).flatMap(({ title, causes: all }) => {
    const lines = all.slice(0, MOST_CAUSES).map(([cause, count]) => `${formatCount(count)} × ${cause}`);
    const rest = all.slice(MOST_CAUSES).reduce((sum, [, count]) => sum + count, 0);
    return [...lines, ...(rest > 0 ? [`${formatCount(rest)} others`] : [])].map((line, at) => [
      at > 0 ? '' : title,
      line,
    ]);
  });
  const isSampled = Object.keys(shown.causes.passedOver).length > 0;
  return [...rows, ...(chatter > 0 && !isSampled ? [['Passed over', `${formatCount(chatter)} other messages`]] : [])];
}

function leadLines(result: Result): string[] {
  const leads = whereToLook(result).map(({ title, about, clues }) => ({
    title,
    lines: clues.length > 0 ? clues : [about],
  }));
  const told = stories(result, MOST_STORIES);
  if (leads.length === 0) return [];
  if (told.length > 0) leads.push({ title: 'Example viewers', lines: told });
  return [
    'Where to look',
    ...leads.flatMap(({ title, lines }) => [`  ${title}`, ...lines.map((line) => `    ${line}`)]),
    '',
  ];
}

function accountRows(result: Result): string[][] {
  const { generator, httpLoad } = result;
  const queue = generator.publishQueue ? `; publish queue up to ${formatMs(generator.publishQueue)}` : '';
  const sockets = generator.sockets === null ? '' : `; ${generator.sockets} sockets`;
  return [
    ['Viewers', listed(result.viewers)],
    ...(result.gaveUp
      ? [
          [
            'Gave up',
            `${formatCount(result.gaveUp)}, as the standard client would. If yours retries by itself, set reconnect`,
          ],
        ]
      : []),
    ...(result.events.planned === null ? [] : [['Events', listed(result.events)]]),
    ['Deliveries', listed(result.deliveries)],
    ...(result.switches.total === null ? [] : [['Switches', listed(result.switches)]]),
    ...(result.resumes.worked || result.resumes.failed ? [['Resumes', listed(result.resumes)]] : []),
    ...(result.tlsHandshakes.full === null ? [] : [['TLS handshakes', listed(result.tlsHandshakes)]]),
    ...addressLines(result).map((line) => ['Address', line]),
    ...loadRows(result).map(({ name, value }) => [name, value]),
    ...causeRows(result),
    ...(httpLoad ? [['HTTP load', httpLoadWords(httpLoad)]] : []),
    ...result.faults.map((fault) => ['Fault', faultWords(fault)]),
    ...componentLines(result).map((line) => ['Component', line]),
    ...(result.mode === 'modelled' && generator.workers === 0
      ? []
      : [
          [
            'Generator',
            `lag ${percentiles(generator.lag)}; ${formatCount(generator.cpuSeconds)} s of CPU${queue}${sockets}`,
          ],
        ]),
  ];
}

/** What a run prints when it is over. It ends with the verdict, which is what a log's reader sees first. */
export function terminalSummary(result: Result): string {
  const checked = result.budgets.flatMap(({ rule, value, verdict }) =>
    verdict === null ? [] : [[VERDICT_MARKS[verdict], rule, formatFigure(value, parseRule(rule).unit)]],
  );
  const lines = [
    ...textTable(accountRows(result)),
    '',
    ...textTable(signalRows(result)),
    '',
    ...textTable(checked),
    ...result.notChecked.map((text) => `  not checked: ${text}`),
    '',
    ...leadLines(result),
    `${result.verdict.toUpperCase()}${result.mode === 'modelled' ? ' (modelled)' : ''}: ${result.scenario.name}`,
    ...[
      ...result.reasons,
      ...causesOfVerdict(result),
      ...tlsNotes(result),
      ...flawNote(result),
      ...socketsNote(result),
      ...missedTargets(result),
    ].map((reason) => `  ${reason}`),
  ];
  // A name or a cause may hold a terminal's control codes.
  return lines.map((line) => line.replace(/\p{Cc}/gu, ' ')).join('\n');
}
