/** Judges and words the CPU and memory of components. */

import type { Figure } from '../contract/figure-path.ts';
import { formatBytes, formatCount, formatMs, formatShare } from '../contract/format.ts';
import type { ComponentFigures, Measurements } from '../contract/result.ts';

const MOST_LINES = 10;
const SAMPLES_NEEDED = 5;
/** Readings tend to fail when a component is busiest, so with more than this share missing the rest flatter it. */
const MOST_MISSED_SHARE = 0.2;
const ABOUT_READINGS = ['components.*.samples', 'components.*.missedSamples'];

function componentOf({ components }: Measurements, { name, subject = '' }: Figure): ComponentFigures | undefined {
  return name.startsWith('components.') ? components[subject] : undefined;
}

/** Why a component's figure has too few readings behind it, if it has. */
export function whyTooFewReadings(measurements: Measurements, figure: Figure): string | undefined {
  const component = componentOf(measurements, figure);
  if (component === undefined || ABOUT_READINGS.includes(figure.name)) return undefined;
  const { samples, missedSamples } = component;
  const due = samples + missedSamples;
  if (missedSamples > MOST_MISSED_SHARE * due)
    return `${figure.path} cannot be trusted: ${formatCount(missedSamples)} of ${formatCount(due)} readings of ${figure.subject} failed outside faults.`;
  if (samples >= SAMPLES_NEEDED) return undefined;
  return `${figure.path} needs ${SAMPLES_NEEDED} readings, one a second, and had ${samples}. Run for longer.`;
}

/**
 * A leak goes on unmeasured while a component warms up again. For memory growth, this gives what it would have come to
 * at the same rate, and the words for that.
 */
export function unseenGrowth(measurements: Measurements, figure: Figure): { high: number; why: string } | undefined {
  const { memoryGrowth = null, steadyShare = null } = componentOf(measurements, figure) ?? {};
  if (figure.name !== 'components.*.memoryGrowth' || memoryGrowth === null || steadyShare === null) return undefined;
  const high = memoryGrowth / steadyShare;
  return {
    high,
    why: `restarts or changes of audience left only ${formatShare(steadyShare)} of the time to measure it in, and at that rate it comes to ${formatBytes(high)}. Run for longer, or without them.`,
  };
}

export function growthWords({ memoryGrowth, steadyTime }: ComponentFigures): string | undefined {
  return memoryGrowth === null ? undefined : `${formatBytes(memoryGrowth)} in a steady ${formatMs(steadyTime)}`;
}

/** What a reader should know before trusting a component's figures. */
export function readingNotes({ restarts, missedSamples }: ComponentFigures): string[] {
  return [
    ...(restarts > 0 ? [`restarts: ${formatCount(restarts)}`] : []),
    ...(missedSamples > 0 ? [`missed readings: ${formatCount(missedSamples)}`] : []),
  ];
}

function usageWords(component: ComponentFigures): string {
  const { cpu, peakCpu, memory } = component;
  const growth = growthWords(component);
  return [
    cpu === null
      ? 'not read'
      : `${formatCount(cpu)} cores (peak ${formatCount(peakCpu)}), up to ${formatBytes(memory)}`,
    ...(growth === undefined ? [] : [`grew ${growth}`]),
    ...readingNotes(component),
  ].join('; ');
}

/** A line for each component or, where there are many, for the busiest. */
export function componentLines({ components }: Pick<Measurements, 'components'>): string[] {
  const all = Object.entries(components);
  const lineOf = ([name, component]: [string, ComponentFigures]): string => `${name}: ${usageWords(component)}`;
  if (all.length <= MOST_LINES) return all.map(lineOf);
  const busiest = all.sort(([, a], [, b]) => (b.cpu ?? 0) - (a.cpu ?? 0)).slice(0, MOST_LINES - 1);
  return [...busiest.map(lineOf), `and ${formatCount(all.length - busiest.length)} more, which report.html lists`];
}
