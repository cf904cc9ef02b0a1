/** The run by group, gateway, address and window. */

import { findFigure } from '../../contract/figure-path.ts';
import { formatMs } from '../../contract/format.ts';
import type { Figures, Result } from '../../contract/result.ts';
import { budgetRows } from '../budget-rows.ts';
import { lowerFirst, nameOfFigure, readFigure } from '../figures.ts';
import { type Content, markup } from '../markup.ts';
import { anchored, idOf, section, table, withNote } from './blocks.ts';
import { cell } from './cells.ts';
import { testedScenario } from './tested-scenario.ts';
import { linkWords } from './what-was-tested.ts';

type Column = readonly [heading: string, path: string];

const KINDS = [
  ['groups', 'Group', 'Groups'],
  ['gateways', 'Gateway', 'Gateways'],
  ['addresses', 'Address', 'Addresses'],
  ['windows', 'Window', 'Windows'],
] as const;

type Kind = (typeof KINDS)[number][0];

/** The headings are shorter than the labels, to fit. */
const PART_COLUMNS: Record<string, string> = {
  'Peak viewers': 'viewers.peak',
  'Age samples': 'deliveryAge.count',
  'Age p50': 'deliveryAge.p50',
  'Age p99': 'deliveryAge.p99',
  'Worst age': 'deliveryAge.max',
  'Join p99': 'joinTime.p99',
  'Failed joins': 'viewers.failed',
  'Failed connects': 'failedConnects',
  Lost: 'deliveries.lost',
  Misrouted: 'deliveries.misrouted',
  Corrupted: 'deliveries.corrupted',
  'Wrong picture': 'wrongState',
  Resyncs: 'resyncs.total',
  'Hit rate': 'snapshots.hitRate',
  'Slow drops': 'slowDrops',
};

const PHASES: Record<string, string> = {
  before: 'the first fault',
  during: 'faults and recovery',
  after: 'faults, or between them',
};

function noteOn(result: Result, kind: Kind, name: string): Content {
  const { viewers, windows } = testedScenario(result);
  const [link, window] = [viewers.find((group) => group.name === name)?.link, windows[name]];
  if (kind !== 'windows') return kind === 'groups' && link !== undefined && linkWords(link);
  if (window?.from === undefined) return Object.hasOwn(PHASES, name) && PHASES[name];
  return `${formatMs(window.from)} to ${window.until === undefined ? 'the end' : formatMs(window.until)}`;
}

/** How large a difference between two rows must be to mean anything. */
function errorWords({ mode, generator: { lag, clockError } }: Result): string {
  if (mode === 'modelled') return '';
  const clocks = clockError ? `, and ages may be off by ${formatMs(clockError)} more because of the clocks` : '';
  return `Each true time lies between the figure and its floor, which is shown where it differs${clocks}. Two rows whose ranges overlap may not differ at all. The generator's lag was ${formatMs(lag.p99)} at p99 and ${formatMs(lag.max)} at worst. `;
}

function partTable(result: Result, [kind, heading, title]: (typeof KINDS)[number]): Content {
  const parts = Object.entries<Figures>(result[kind]);
  if (parts.length === 0) return false;
  // A figure on which a part missed a budget is always shown, since a lead links to that part's row.
  const missed = budgetRows(result).flatMap(({ verdict, figure }): Column[] =>
    figure.section === kind && verdict !== 'pass' && verdict !== null
      ? [[nameOfFigure(figure, result), figure.localPath]]
      : [],
  );
  const all = [...Object.entries(PART_COLUMNS), ...missed].filter(
    ([, path], index, columns) => columns.findIndex(([, other]) => other === path) === index,
  );
  const areAll = (value: number | null): Column[] =>
    all.filter(
      ([, path]) =>
        !missed.some(([, other]) => other === path) &&
        parts.every(([, figures]) => readFigure(figures, path) === value),
    );
  const leftOut = {
    'Zero in every row': areAll(0).filter(([, path]) => findFigure(path).unit === 'count'),
    'Not measured': areAll(null),
  };
  const columns = all.filter((column) => !Object.values(leftOut).flat().includes(column));
  const rows = parts.map(([name, figures]) => [
    withNote(anchored(idOf('row', `${kind}.${name}`), name), noteOn(result, kind, name)),
    ...columns.map(([, path]) => cell(figures, path)),
  ]);
  const notes = Object.entries(leftOut).map(
    ([why, left]) => left.length > 0 && `${why}: ${left.map(([name]) => lowerFirst(name)).join(', ')}. `,
  );
  return section(title, parts.length > 1 ? errorWords(result) : '', [
    table([heading, ...columns.map(([name]) => name)], rows),
    markup`<p class="footnote">${notes}</p>`,
  ]);
}

export const partTables = (result: Result): Content => KINDS.map((kind) => partTable(result, kind));
