/** Tells a figure that was found to be good from one that nothing could have counted in. */

import { findFigure } from '../contract/figure-path.ts';
import { formatCount } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';
import { scopeOf } from './figure-names.ts';
import { readFigure } from './figures.ts';
import { isUntimed } from './recovery.ts';

const SAMPLES_NEEDED: Record<string, number> = { p50: 2, p90: 10, p99: 100, p999: 1000, max: 1 };

/** The peak is sampled now and then, so a short window may show its viewers only by what they did. */
const VIEWERS = ['viewers.peak', 'viewers.joined', 'deliveryAge.count'];
const OWED = ['deliveries.expected', 'deliveryAge.count'];
const ARRIVED = ['deliveries.delivered', 'deliveries.recovered', 'deliveries.superseded'];

/** A count of 0 means something only if one of these, in the same scope, is above 0. The first match applies. */
const NEEDS: readonly [figure: RegExp, anyOf: readonly string[], lack: string][] = [
  [/^deliveries\.(duplicated|reordered|corrupted)$/, ARRIVED, 'no event arrived'],
  [/^deliveries\.misrouted$/, VIEWERS, 'no viewer was connected'],
  [/^deliveries\./, OWED, 'no event was owed'],
  [/^viewers\.failed$/, ['viewers.joined'], 'no viewer joined'],
  [/^switches\.failed$/, ['switches.total'], 'no viewer switched topics'],
  [/^snapshots\.failed$/, ['snapshots.requests'], 'no snapshot was asked for'],
  [/^events\.(refused|unknown)$/, ['events.accepted', 'events.refused', 'events.unknown'], 'no event was sent'],
  [/^events\.(accepted|unsent)$/, ['events.planned'], 'no event was planned'],
  [/^httpLoad\.errors$/, ['httpLoad.requests'], 'no request was made'],
  [
    /^(disconnects|slowDrops|silences|chatter|resyncs\.\w+|switches\.total|snapshots\.requests|system\.peakUnreadBytes)$/,
    VIEWERS,
    'no viewer was connected',
  ],
];

function hasAny(measurements: Measurements, prefix: string, figures: readonly string[]): boolean {
  return figures.some((figure) => (readFigure(measurements, prefix + figure) ?? 0) > 0);
}

/** Only viewers on a healthy link count in what is said of a fault. */
function lackInFaults(measurements: Measurements, figure: string): string | undefined {
  const healthy = Object.keys(measurements.undisturbed.groups);
  if (!healthy.some((group) => hasAny(measurements, `groups.${group}.`, VIEWERS)))
    return 'no viewer on a healthy link was connected';
  return figure === 'lost' && !hasAny(measurements, 'windows.during.', OWED)
    ? 'no event was owed in a fault'
    : undefined;
}

/** Why nothing could have counted in a figure that has this value, if that is so. */
export function whyEmpty(measurements: Measurements, path: string, value: number): string | undefined {
  const { section, owner, figure } = scopeOf(findFigure(path).keys);
  if (figure === 'recoveryTime' || (section === 'faults' && figure === 'lost' && value === 0))
    return lackInFaults(measurements, figure);
  const [, anyOf, lack] = NEEDS.find(([pattern]) => pattern.test(figure)) ?? [];
  if (anyOf === undefined || value > 0) return undefined;
  // A group within `undisturbed` has too few figures of its own to tell.
  const isCalmGroup = section === 'undisturbed' && owner !== undefined;
  const prefixes = isCalmGroup ? ['undisturbed.', `groups.${owner}.`] : [path.slice(0, -figure.length)];
  if (!prefixes.every((prefix) => hasAny(measurements, prefix, anyOf))) {
    const where = { '': '', undisturbed: ' outside faults and groups with a link' }[section] ?? ' there';
    return lack + where;
  }
  return figure === 'deliveries.misrouted' && !hasAny(measurements, '', OWED) ? 'no event was owed' : undefined;
}

/** Why a percentile has too few samples behind it, if it has. */
export function whyTooFew(measurements: Measurements, path: string): string | undefined {
  const [, series = '', percentile = ''] = /^(.*?)(?:\.floor)?\.(\w+)$/.exec(path) ?? [];
  const count = readFigure(measurements, `${series}.count`);
  const needed = SAMPLES_NEEDED[percentile];
  if (needed === undefined || count === null || count >= needed) return undefined;
  return `${path} needs ${formatCount(needed)} samples and had ${formatCount(count)}. Add viewers or run for longer.`;
}

/** Why a figure is null, and where there is a way, how to get it measured. */
export function whyUnmeasured(measurements: Measurements, path: string): string {
  const { figure } = scopeOf(findFigure(path).keys);
  if (figure === 'deliveries.misrouted')
    return "this run could not tell which topic an event was for. For a target of your own, name the topic in the event's body, or set target.fields.topic";
  if (figure === 'deliveries.corrupted')
    return 'this run could not compare events with what was written, which takes a JSON body of its own and no decode';
  if (figure.startsWith('deliveries.'))
    return 'this run could not tell one event from another. Give the events a number, and set target.fields.sequence';
  if (figure === 'recoveryTime' && measurements.faults.some(isUntimed))
    return 'nothing was published after the fault. Let it end sooner, or publish for longer';
  const [, request] = /^(.*requests\.[^.]+)\.latency\./.exec(path) ?? [];
  if (request !== undefined && hasAny(measurements, request, ['.count']))
    return `a write on a socket has no reply to time. ${request}.ownWrites.seenAfter is the time until its writer sees it`;
  return 'it had no samples, or this target gives no way to measure it';
}
