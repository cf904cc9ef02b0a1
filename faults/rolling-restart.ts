import { setTimeout as sleep } from 'node:timers/promises';
import type { Component } from '../contract/stack.ts';
import type { FaultAction } from './fault.ts';
import { Outage } from './outage.ts';

/**
 * A deploy: each gateway is told to stop, and the next only once it serves again. The last goes at the end of `forMs`
 * and is started by the healing, so that no idle time before the healing flatters the recovery time.
 */
export function rollingRestart(gateways: readonly Component[], forMs: number): FaultAction {
  const outage = new Outage();
  const stepMs = forMs / Math.max(1, gateways.length - 1);
  return {
    name: 'rollingRestart',
    async apply(stopped) {
      const beganAtMs = performance.now();
      for (const [turn, gateway] of gateways.entries()) {
        await outage.end();
        const waitMs = Math.max(0, beganAtMs + turn * stepMs - performance.now());
        await sleep(waitMs, undefined, { signal: stopped }).catch(() => undefined);
        if (stopped.aborted) return;
        await outage.begin([gateway], 'SIGTERM');
      }
    },
    heal: () => outage.end(),
  };
}
