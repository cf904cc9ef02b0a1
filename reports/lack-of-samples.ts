/** Tells a figure that was found to be good from one that nothing could have counted in. */

import type { Samples } from '../contract/figure-declaration.ts';
import type { Figure } from '../contract/figure-path.ts';
import { OWED, VIEWERS } from '../contract/figures.ts';
import { formatCount } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';
import { readFigure } from './figures.ts';
import { isUntimed } from './recovery.ts';

const SAMPLES_NEEDED: Record<string, number> = { p50: 2, p90: 10, p99: 100, p999: 1000, max: 1 };

function hasAny(measurements: Measurements, prefix: string, { anyOf }: Samples): boolean {
  return anyOf.some((path) => (readFigure(measurements, prefix + path) ?? 0) > 0);
}

/** Only viewers on a healthy link count in what is said of a fault. */
function lackInFaults(measurements: Measurements, isLoss: boolean): string | undefined {
  const healthy = Object.keys(measurements.undisturbed.groups);
  if (!healthy.some((group) => hasAny(measurements, `groups.${group}.`, VIEWERS)))
    return 'no viewer on a healthy link was connected';
  return isLoss && !hasAny(measurements, 'windows.during.', OWED) ? 'no event was owed in a fault' : undefined;
}

/** Why nothing could have counted in a figure that has this value, if that is so. */
export function whyEmpty(measurements: Measurements, figure: Figure, value: number): string | undefined {
  const { path, section, owner, localPath, name } = figure;
  const { error, needs, needsInRun } = figure.declaration;
  const isLossInFault = name === 'faults.*.lost' && value === 0;
  if (error === 'recovery' || isLossInFault) return lackInFaults(measurements, isLossInFault);
  if (needs === undefined || value > 0) return undefined;
  // A group within `undisturbed` has too few figures of its own to tell.
  const isUndisturbedGroup = section === 'undisturbed' && owner !== undefined;
  const prefixes = isUndisturbedGroup ? ['undisturbed.', `groups.${owner}.`] : [path.slice(0, -localPath.length)];
  if (!prefixes.every((prefix) => hasAny(measurements, prefix, needs))) {
    const where = { '': '', undisturbed: ' outside faults and groups with a link' }[section] ?? ' there';
    return needs.lack + where;
  }
  return needsInRun && !hasAny(measurements, '', needsInRun) ? needsInRun.lack : undefined;
}

/** Why this run could not have had what a figure counts, however the target behaved, if that is so. */
export function cannotHappen(measurements: Measurements, path: string): string | undefined {
  const isMoot = measurements.hasOneTopic && path.endsWith('deliveries.misrouted') && !readFigure(measurements, path);
  return isMoot ? 'the run had one topic, so no event could go to the viewers of another' : undefined;
}

/** Why a percentile has too few samples behind it, if it has. */
export function whyTooFew(measurements: Measurements, { path, statistic }: Figure): string | undefined {
  const count = readFigure(measurements, `${path.slice(0, -statistic.length)}count`);
  const needed = SAMPLES_NEEDED[statistic.replace('floor.', '')];
  if (needed === undefined || count === null || count >= needed) return undefined;
  return `${path} needs ${formatCount(needed)} samples and had ${formatCount(count)}. Add viewers or run for longer.`;
}

/** Why a figure is null, and where there is a way, how to get it measured. */
export function whyUnmeasured(measurements: Measurements, { path, name, declaration }: Figure): string {
  if (declaration.error === 'recovery' && measurements.faults.some(isUntimed))
    return 'nothing was published after the fault. Let it end sooner, or publish for longer';
  const request = path.slice(0, path.lastIndexOf('.latency.'));
  if (name === 'requests.*.latency' && readFigure(measurements, `${request}.count`))
    return `a write on a socket has no reply to time. ${request}.ownWrites.seenAfter is the time until its writer sees it`;
  return declaration.whyNull ?? 'it had no samples, or this target gives no way to measure it';
}
