/** The report's tables: latencies, the ledger, faults, and the run by group, gateway and window. */

import { formatCount, formatMs, formatShare } from '../../contract/format.ts';
import type { FaultRecord, Figures, Latency, Result } from '../../contract/result.ts';
import { nameOfFigure } from '../figure-names.ts';
import { loadRows } from '../load-rows.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { hasResumed, isUntimed } from '../recovery.ts';
import { facts, section, table, withNote } from './blocks.ts';

const PERCENTILES = ['p50', 'p90', 'p99', 'p999', 'max'] as const;

/** A count that ought to be zero stands out when it is not. */
const trouble = (count: number | null): Content =>
  count ? markup`<b class="trouble">${formatCount(count)}</b>` : formatCount(count);

function withFloor(latency: Latency, key: (typeof PERCENTILES)[number]): Content {
  const [value, floor] = [formatMs(latency[key]), formatMs(latency.floor[key])];
  return floor === value ? value : withNote(value, `floor ${floor}`);
}

export function latencyTable(result: Result): Markup {
  const { deliveryAge, arrivedAge, joinTime, switchTime, resyncTime, publishWait, tags, generator } = result;
  const tagged = Object.entries(tags).map(
    ([tag, figures]) => [`tags.${tag}.deliveryAge`, figures.deliveryAge] as const,
  );
  const rest = Object.entries({
    arrivedAge,
    joinTime,
    ...(result.switches.total !== null && { switchTime }),
    resyncTime,
    publishWait,
    'generator.lag': generator.lag,
  });
  const rows = [['deliveryAge', deliveryAge] as const, ...tagged, ...rest].map(([path, latency]) => [
    nameOfFigure(path),
    formatCount(latency.count),
    ...PERCENTILES.map((key) => withFloor(latency, key)),
  ]);
  return table(['Figure', 'Samples', 'p50', 'p90', 'p99', 'p99.9', 'Worst'], rows);
}

function causeCards({ causes, corruptedKeys }: Result): Markup[] {
  const kinds = {
    'Why connects failed': causes.connectFailures,
    'Why viewers were disconnected': causes.disconnects,
    'Why snapshots failed': causes.snapshotFailures,
    'Why publishes failed': causes.publishFailures,
    'Why requests failed': causes.requestFailures,
    'Keys that came back changed or missing': corruptedKeys,
  };
  return Object.entries(kinds).flatMap(([title, counts]) => {
    const pairs = Object.entries(counts).map(([cause, count]) => [cause, formatCount(count)] as const);
    return pairs.length > 0 ? facts(title, pairs) : [];
  });
}

export function ledger(result: Result): Markup {
  const { deliveries, viewers, events, resyncs, snapshots, switches, httpLoad } = result;
  const cards = [
    facts('Deliveries', [
      ['Owed', formatCount(deliveries.expected)],
      ['Arrived on the stream', formatCount(deliveries.delivered)],
      ['Recovered', formatCount(deliveries.recovered)],
      ['Superseded', formatCount(deliveries.superseded)],
      ['Lost', trouble(deliveries.lost)],
      ['Duplicated', trouble(deliveries.duplicated)],
      ['Out of order', trouble(deliveries.reordered)],
      ['Misrouted', trouble(deliveries.misrouted)],
      ['Corrupted', trouble(deliveries.corrupted)],
    ]),
    facts('Viewers', [
      ['Planned', formatCount(viewers.planned)],
      ['Joined', formatCount(viewers.joined)],
      ['Failed to join', trouble(viewers.failed)],
      ['Switches of topic', formatCount(switches.total)],
      ['Failed switches', trouble(switches.failed)],
      ['With a wrong picture', trouble(result.wrongState)],
      ['Unplanned disconnects', formatCount(result.disconnects)],
      ['Dropped as slow', formatCount(result.slowDrops)],
      ['Silences', trouble(result.silences)],
    ]),
    facts('Resyncs and snapshots', [
      ['After a gap', formatCount(resyncs.gap)],
      ['After a reconnect', formatCount(resyncs.reconnect)],
      ['After a correction', formatCount(resyncs.correction)],
      ['Snapshot requests', formatCount(snapshots.requests)],
      ['Failed requests', trouble(snapshots.failed)],
      ['Fetches from the origin', formatCount(snapshots.originFetches)],
      ['Hit rate', formatShare(snapshots.hitRate)],
    ]),
    facts('Events', [
      ['Planned', formatCount(events.planned)],
      ['Accepted', formatCount(events.accepted)],
      ['Refused', trouble(events.refused)],
      ['Outcome unknown', trouble(events.unknown)],
      ['Never sent', trouble(events.unsent)],
      ['Longest in the publish queue', formatMs(result.generator.publishQueue)],
      ['Other messages', formatCount(result.chatter)],
    ]),
    httpLoad !== null &&
      facts('Plain HTTP load', [
        ['Requests', formatCount(httpLoad.requests)],
        ['A second', formatCount(httpLoad.perSecond)],
        ['Errors', trouble(httpLoad.errors)],
        ['Hit rate', formatShare(httpLoad.hitRate)],
        ['Latency, p99', formatMs(httpLoad.latency.p99)],
      ]),
  ];
  const intro =
    'Each event owed to each viewer ends in one way: it arrived, a snapshot or replay recovered it, a newer value superseded it, or it was lost. "n/a" is a figure that this run could not measure.';
  return section(
    'The ledger',
    intro,
    [cards, causeCards(result)].map((row) => row.length > 0 && markup`<div class="columns">${row}</div>`),
  );
}

export function loadTable(result: Result): Content {
  const rows = loadRows(result).map(({ name, value, description }) => [withNote(name, description), value]);
  return rows.length > 0 && section('Requests, checks and amplification', '', table(['Figure', 'Result'], rows));
}

function recoveryCell(fault: FaultRecord): Content {
  const time = formatMs(fault.recoveryTime);
  if (isUntimed(fault)) return withNote(time, 'nothing was published after it');
  return hasResumed(fault) || fault.recoveryTime === null ? time : markup`<b class="trouble">not after ${time}</b>`;
}

export function faultTable({ faults }: Result): Content {
  const rows = faults.map((fault) => [
    withNote(fault.name, fault.error !== null && markup`<b class="trouble">${fault.error}</b>`),
    fault.beganAt === null ? 'never' : formatMs(fault.beganAt),
    formatMs(fault.endedAt),
    formatCount(fault.viewersTouched),
    recoveryCell(fault),
    trouble(fault.lost),
  ]);
  const intro =
    'Recovery runs from the end of a fault until every viewer on a healthy link is live and gets new events. What was lost on the way is counted apart.';
  const head = ['Fault', 'Began', 'Ended', 'Viewers touched', 'Recovery', 'Lost'];
  return rows.length > 0 && section('Faults', intro, table(head, rows));
}

const PART_COLUMNS: Record<string, (figures: Figures) => Content> = {
  'Peak viewers': ({ viewers }) => formatCount(viewers.peak),
  'Age p50': ({ deliveryAge }) => formatMs(deliveryAge.p50),
  'Age p99': ({ deliveryAge }) => formatMs(deliveryAge.p99),
  'Worst age': ({ deliveryAge }) => formatMs(deliveryAge.max),
  'Join p99': ({ joinTime }) => formatMs(joinTime.p99),
  'Failed joins': ({ viewers }) => trouble(viewers.failed),
  Lost: ({ deliveries }) => trouble(deliveries.lost),
  Misrouted: ({ deliveries }) => trouble(deliveries.misrouted),
  Corrupted: ({ deliveries }) => trouble(deliveries.corrupted),
  'Wrong picture': ({ wrongState }) => trouble(wrongState),
  Resyncs: ({ resyncs }) => formatCount(resyncs.total),
  'Hit rate': ({ snapshots }) => formatShare(snapshots.hitRate),
  'Slow drops': ({ slowDrops }) => formatCount(slowDrops),
};

export function partTables({ groups, gateways, windows }: Result): Content {
  return Object.entries({ Group: groups, Gateway: gateways, Window: windows }).map(([kind, parts]) => {
    const rows = Object.entries<Figures>(parts).map(([name, figures]) => [
      name,
      ...Object.values(PART_COLUMNS).map((read) => read(figures)),
    ]);
    return rows.length > 0 && section(`${kind}s`, '', table([kind, ...Object.keys(PART_COLUMNS)], rows));
  });
}
