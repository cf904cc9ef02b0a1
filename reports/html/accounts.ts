/** The report's tables: latencies, the ledger, requests and checks, and faults. */

import { type Figure, findFigure } from '../../contract/figure-path.ts';
import { declarationsIn, FIGURES, PUBLISH_FIGURES, TLS_FIGURES, VIEWER_FIGURES } from '../../contract/figures.ts';
import { formatCount, formatMs } from '../../contract/format.ts';
import type { FaultRecord, Result } from '../../contract/result.ts';
import { appliesToRun, nameOfFigure, readPath } from '../figures.ts';
import { latenciesOf, type NamedLatency } from '../latencies.ts';
import { loadRows } from '../load-rows.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { hasResumed, isUntimed } from '../recovery.ts';
import { anchored, facts, idOf, section, table, withNote } from './blocks.ts';
import { cell, trouble, withFloor } from './cells.ts';

const PERCENTILES = ['p50', 'p90', 'p99', 'p999', 'max'] as const;

const tabledLatencies = (result: Result): NamedLatency[] =>
  latenciesOf(result).filter(({ declaration }) => appliesToRun(result, declaration));

export function latencyTable(result: Result): Markup {
  const rows = tabledLatencies(result).map(({ path, label, latency }) => [
    anchored(idOf('row', path), label),
    formatCount(latency.count),
    ...PERCENTILES.map((key) => withFloor(latency[key], latency.floor[key])),
  ]);
  return table(['Figure', 'Samples', 'p50', 'p90', 'p99', 'p99.9', 'Worst'], rows);
}

/** The title of the card that shows a figure, by the first key of its path. Any other figure is about viewers. */
const CARDS: Record<string, string> = {
  deliveries: 'Deliveries',
  viewers: 'Viewers',
  resyncs: 'Resyncs and snapshots',
  snapshots: 'Resyncs and snapshots',
  events: 'Events',
  generator: 'Events',
  chatter: 'Events',
  httpLoad: 'Plain HTTP load',
};

function ledgerPaths(result: Result): string[] {
  const numbers = declarationsIn(FIGURES).flatMap(([name, { kind }]) =>
    kind === 'number' || kind === 'nullable' ? name : [],
  );
  return [
    ...numbers.filter((name) => name in VIEWER_FIGURES || name in PUBLISH_FIGURES),
    ...(result.tlsHandshakes.full === null ? [] : Object.keys(TLS_FIGURES)),
    'generator.publishQueue',
    'chatter',
    ...(result.httpLoad ? [...numbers.filter((name) => name.startsWith('httpLoad.')), 'httpLoad.latency.p99'] : []),
  ];
}

export function ledger(result: Result): Markup {
  const paths = ledgerPaths(result);
  const cards = [...new Set(Object.values(CARDS))].flatMap((title) => {
    const figures = paths.map(findFigure).filter(({ keys: [key = ''] }) => (CARDS[key] ?? 'Viewers') === title);
    const pairs = figures.map(
      (figure) => [anchored(idOf('row', figure.path), nameOfFigure(figure)), cell(result, figure.path)] as const,
    );
    return pairs.length > 0 ? facts(title, pairs) : [];
  });
  const intro =
    'Each event owed to each viewer ends in one way: it arrived, a snapshot or replay recovered it, a newer value superseded it, or it was lost. "n/a" is a figure that this run could not measure.';
  return section('The ledger', intro, markup`<div class="columns">${cards}</div>`);
}

export function loadTable(result: Result): Content {
  const rows = loadRows(result).map(({ name, value, description }) => {
    // A check's description says more than its name in the scenario does.
    const [title, note] = name.startsWith('Check: ') && description ? [description, name] : [name, description];
    return [withNote(anchored(idOf('row', name), title), note), value];
  });
  return rows.length > 0 && section('Requests, checks and amplification', '', table(['Figure', 'Result'], rows));
}

function recoveryCell(fault: FaultRecord, ms: number | null): Content {
  const time = formatMs(ms);
  if (isUntimed(fault)) return withNote(time, 'nothing was published after it');
  return hasResumed(fault) || ms === null ? time : markup`<b class="trouble">not after ${time}</b>`;
}

export function faultTable({ faults }: Result): Content {
  const rows = faults.map((fault, index) => [
    withNote(
      anchored(idOf('row', `faults.${index}`), fault.name),
      fault.error !== null && markup`<b class="trouble">${fault.error}</b>`,
    ),
    fault.beganAt === null ? 'never' : formatMs(fault.beganAt),
    formatMs(fault.endedAt),
    formatCount(fault.viewersTouched),
    recoveryCell(fault, fault.failoverTime),
    recoveryCell(fault, fault.recoveryTime),
    trouble(fault.lost),
  ]);
  const intro =
    'Failover runs from the beginning of a fault until no viewer has a stale picture. Recovery runs from the end of a fault until every viewer on a healthy link is live and gets new events. What was lost on the way is counted apart.';
  const head = ['Fault', 'Began', 'Ended', 'Viewers touched', 'Failover', 'Recovery', 'Lost'];
  return rows.length > 0 && section('Faults', intro, table(head, rows));
}

/** The id of the row in these tables that shows a figure, if one does. */
export function rowIdOf(result: Result, { section, owner, keys, localPath, subject }: Figure): string | undefined {
  if (owner !== undefined) {
    const part = `${section === 'undisturbed' ? 'groups' : section}.${owner}`;
    return readPath(result, part) === undefined ? undefined : idOf('row', part);
  }
  if (keys[0] === 'components')
    return Object.hasOwn(result.components, subject ?? '') ? idOf('row', `components.${subject}`) : undefined;
  const load = { requests: `Requests: ${subject}`, checks: `Check: ${subject}`, amplification: 'Amplification' };
  const [, loadRow] = Object.entries(load).find(([key]) => keys.includes(key)) ?? [];
  const shown = [
    ...loadRows(result).flatMap(({ name }) => (name === loadRow ? name : [])),
    ...[...ledgerPaths(result), ...tabledLatencies(result).map(({ path }) => path)].filter((path) =>
      `${localPath}.`.startsWith(`${path}.`),
    ),
  ];
  return shown[0] === undefined ? undefined : idOf('row', shown[0]);
}
