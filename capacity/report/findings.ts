/** What a capacity search found, in the words that the terminal and the page share. */

import { counted, formatBytes, formatCount, formatMs } from '../../contract/format.ts';
import type { Capacity, Estimate, Limit, Trial } from '../capacity-schema.ts';

export const TRIAL_NAMES: Record<Trial['kind'], string> = {
  viewers: 'Audience',
  joinRate: 'Join rate',
  idle: 'Idle costs',
  steady: 'Steady costs',
  size: 'Second size',
  crowded: 'Crowded cores',
};

const ENDINGS: Record<Limit['by'], string> = {
  target: 'The target gave out',
  generator: 'The generator gave out, or could not tell,',
  machine: 'This machine has no room for more.',
  ceiling: 'No more was tried.',
  unfinished: 'The search did not reach its end.',
};

const roughly = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
export const formatRoughly = (value: number): string => roughly.format(value);
export const formatBandwidth = (bytes: number | null): string =>
  bytes === null ? 'not known' : `${formatBytes(bytes * 8).replace(/B$/, 'bit')}/s`;
export const formatJoinRate = (rate: number | null): string =>
  rate === null ? 'all at once' : `${formatCount(Math.round(rate))}/s`;

export interface Answer {
  /** Such as "at least 10,000 viewers". */
  readonly amount: string;
  readonly ending: string;
  readonly reasons: readonly string[];
}

function answer(most: number | null, { by, at, reasons }: Limit, withUnit: (count: number) => string): Answer {
  const amount = most === null ? 'none found' : `${by === 'target' ? '' : 'at least '}${withUnit(most)}`;
  const isGivenOut = by === 'target' || by === 'generator';
  return { amount, ending: isGivenOut ? `${ENDINGS[by]} at ${withUnit(at ?? 0)}.` : ENDINGS[by], reasons };
}

export const audienceAnswer = ({ maxViewers, viewersLimit }: Capacity): Answer =>
  answer(maxViewers, viewersLimit, (count) => counted(count, 'viewer'));

export function joinRateAnswer({ maxJoinRate, joinRateLimit, joinCrowd }: Capacity): Answer {
  const found = answer(maxJoinRate, joinRateLimit, (rate) => `${counted(rate, 'join')}/s`);
  return joinCrowd === null ? found : { ...found, ending: `For a crowd of ${formatCount(joinCrowd)}. ${found.ending}` };
}

/** Each cost's name, and its value and range for the target and for the generator. */
export function costRows({ calibration }: Capacity): [name: string, ...cells: [value: string, spread: string][]][] {
  const { target, generator } = calibration;
  const microseconds = (us: number): string => `${formatRoughly(us)} µs`;
  const cell = (estimate: Estimate | null, format: (value: number) => string): [string, string] => {
    if (estimate === null) return ['not known', ''];
    const { value, low, high, trials } = estimate;
    return [format(value), `${low < high ? `${format(low)} to ${format(high)}, ` : ''}${counted(trials, 'trial')}`];
  };
  const both = (key: keyof typeof target, format = microseconds): [[string, string], [string, string]] => [
    cell(target[key], format),
    cell(generator[key], format),
  ];
  const rate = calibration.eventsPerSecond?.value;
  const { bytesPerDelivery } = calibration;
  return [
    ['CPU per delivery', ...both('deliveryUs')],
    ['And for each KB more', ...both('kilobyteUs')],
    ['Fan-out time per viewer', cell(calibration.fanOutUs ?? null, microseconds)],
    ["And for a viewer's first event", cell(calibration.firstEventUs ?? null, microseconds)],
    ['Both sides on crowded cores', cell(calibration.crowding ?? null, (factor) => `${formatRoughly(factor)} times`)],
    ['CPU per join, with any snapshot', ...both('joinUs')],
    ['CPU per snapshot, by itself', ...both('snapshotUs')],
    ['Memory per viewer', ...both('memoryPerViewerBytes', formatBytes)],
    ['Bytes per delivery', cell(bytesPerDelivery, formatBytes)],
    ['Bandwidth per viewer', cell(rate ? bytesPerDelivery : null, (bytes) => `${formatBytes(bytes * (rate ?? 0))}/s`)],
    ['Bytes per snapshot', cell(calibration.bytesPerSnapshot, formatBytes)],
    ['Delivery age when idle', cell(calibration.deliveryDelayMs, formatMs)],
    ['Join time when idle', cell(calibration.joinDelayMs, formatMs)],
  ];
}
