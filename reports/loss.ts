/** A lost event counts in delivery age with the whole wait for it, so a loss can look like slowness. These tell them apart. */

import type { Figure } from '../contract/figure-path.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';
import { readFigure } from './figures.ts';

export const isLoss = ({ name }: Figure): boolean => name === 'deliveries.lost' || name === 'faults.*.lost';

export interface LossInAge {
  readonly lost: number;
  /** The same statistic of the events that came. null if none did, or if the figure is a tag's. */
  readonly arrivedMs: number | null;
}

/** For a delivery age that lost events count in. */
export function lossIn(measurements: Measurements, figure: Figure): LossInAge | undefined {
  const { name, path, localPath, statistic } = figure;
  if ((name !== 'deliveryAge' && name !== 'tags.*.deliveryAge') || statistic === 'count') return undefined;
  const scope = path.slice(0, -localPath.length);
  const lost = readFigure(measurements, `${scope}deliveries.lost`);
  const arrivedMs = name === 'deliveryAge' ? readFigure(measurements, `${scope}arrivedAge.${statistic}`) : null;
  return lost ? { lost, arrivedMs } : undefined;
}

/** What to say beside such an age. */
export function aboutLossIn(measurements: Measurements, figure: Figure): string[] {
  const loss = lossIn(measurements, figure);
  if (loss === undefined) return [];
  const { lost, arrivedMs } = loss;
  const counts = `Lost deliveries (${formatCount(lost)}) count in it as late as the run waited for them.`;
  return [arrivedMs === null ? counts : `${counts} For those that arrived it was ${formatMs(arrivedMs)}.`];
}

/** A sentence on what the run lost, and how quick the rest was. */
export function lossSentence({ deliveries: { lost, expected }, arrivedAge }: Measurements): string {
  const arrived = arrivedAge.p99 === null ? '' : `, and those that arrived took ${formatMs(arrivedAge.p99)} at p99`;
  return `The system lost ${formatCount(lost)} of ${formatCount(expected)} deliveries${arrived}.`;
}
