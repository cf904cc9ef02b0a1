/** The few figures that sum up a run. */

import { findFigure } from '../contract/figure-path.ts';
import { declarationsIn, FIGURES, type FigureName } from '../contract/figures.ts';
import { formatCount, formatFigure, formatMs } from '../contract/format.ts';
import type { Result } from '../contract/result.ts';
import { nameOfFigure, readFigure } from './figures.ts';
import { counted } from './headline.ts';
import { cannotHappen } from './lack-of-samples.ts';
import { isWorthShowing, latenciesOf } from './latencies.ts';

export interface Signal {
  readonly path: string;
  readonly name: string;
  readonly value: string;
  readonly detail: string;
}

/** The words under a figure, where there are better ones than its definition or its median and worst. */
function detailsOf(result: Result): Partial<Record<FigureName, string>> {
  const { viewers, deliveries, switches, snapshots } = result;
  const rate = result.resyncs.perViewerMinute;
  return {
    'viewers.peak': `${formatCount(viewers.joined)} of ${formatCount(viewers.planned)} joined`,
    'deliveries.lost':
      deliveries.expected === null ? 'events could not be told apart' : `of ${formatCount(deliveries.expected)} owed`,
    'deliveries.misrouted': deliveries.misrouted === null ? 'topics were not checked' : 'of a topic that was not held',
    'deliveries.corrupted': deliveries.corrupted === null ? 'content was not checked' : 'not as they were written',
    ...(deliveries.lost && {
      deliveryAge: `counts the ${formatCount(deliveries.lost)} lost as late; ${formatMs(result.arrivedAge.p99)} without them`,
    }),
    switchTime: `${formatCount(switches.failed)} of ${formatCount(switches.total)} switches failed`,
    wrongState: result.wrongState === null ? 'state was not checked' : 'checked at the end',
    'resyncs.total': `${rate !== null && rate > 0 && rate < 0.01 ? 'under 0.01' : formatCount(rate)} per viewer-minute`,
    'snapshots.hitRate': `of ${counted(snapshots.requests, 'request')}`,
    slowDrops: `${counted(result.disconnects, 'unplanned disconnect')} in all`,
  };
}

export function signals(result: Result): Signal[] {
  const details = detailsOf(result);
  const latencies = latenciesOf(result);
  return declarationsIn(FIGURES).flatMap(([name, { isHeadline, unit, definition }]) => {
    if (!isHeadline || cannotHappen(result, name) !== undefined) return [];
    const signal = (path: string, usualDetail: string): Signal => ({
      path,
      name: nameOfFigure(findFigure(path)),
      value: formatFigure(readFigure(result, path), unit),
      detail: details[name] ?? usualDetail,
    });
    const timed = latencies.find(({ path }) => path === name);
    if (timed === undefined) return signal(name, definition);
    const { count, p50, max } = timed.latency;
    const spread = count === 0 ? 'no samples' : `median ${formatMs(p50)}, worst ${formatMs(max)}`;
    return isWorthShowing(result, timed) ? signal(`${name}.p99`, spread) : [];
  });
}
