/** How viewers came out of a fault. Resuming and losing nothing are two separate things. */

import { formatCount, formatMs } from '../contract/format.ts';
import type { FaultRecord } from '../contract/result.ts';

export const hasResumed = ({ resumed, recovered }: FaultRecord): boolean => resumed ?? recovered;

/** Viewers were live again, and no later event was there to show that the target still delivers. */
export const isUntimed = (fault: FaultRecord): boolean => hasResumed(fault) && fault.recoveryTime === null;

export function recoveryWords(fault: FaultRecord): string {
  const { recoveryTime, recovered, lost } = fault;
  const after = recoveryTime === null ? '' : ` ${formatMs(recoveryTime)} after it ended`;
  const loss = lost ? `, ${formatCount(lost)} ${lost === 1 ? 'delivery' : 'deliveries'} lost` : '';
  if (!hasResumed(fault)) return `not all resumed${after}${loss}`;
  if (isUntimed(fault)) return `nothing was published after it${loss}`;
  return recovered && !lost ? `all right${after}` : `all resumed${after}${loss}`;
}

function failoverWords(fault: FaultRecord): string[] {
  const { failoverTime, viewersTouched } = fault;
  if (failoverTime === null) return [];
  const time = formatMs(failoverTime);
  if (!hasResumed(fault)) return [`no failover in ${time}`];
  return [viewersTouched === 0 ? `none waited over ${time}` : `failover ${time} after it began`];
}

/** One line on a fault: whom it touched, how long they were stale, and how they came out of it. */
export function faultWords(fault: FaultRecord): string {
  const { name, beganAt, viewersTouched } = fault;
  if (beganAt === null) return `${name}: not reached`;
  const touched = `${formatCount(viewersTouched)} ${viewersTouched === 1 ? 'viewer' : 'viewers'} touched`;
  return `${name} at ${formatMs(beganAt)}: ${[touched, ...failoverWords(fault), recoveryWords(fault)].join(', ')}`;
}
