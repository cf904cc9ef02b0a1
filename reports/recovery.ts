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
