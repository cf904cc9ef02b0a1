import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { oneOf } from './fault-keys.ts';
import type { ComponentFault } from './fault-kind.ts';
import { Outage } from './outage.ts';

/**
 * A deploy: each instance is told to stop, and the next only once it serves again. The last stops at the end of `for`
 * and is started by the healing, so that no idle time before the healing makes the recovery time look shorter.
 */
export const rollingRestart: ComponentFault<string | string[]> = {
  on: 'components',
  schema: ({ replicated }) =>
    (replicated.length > 0 ? oneOf(replicated) : z.union([z.string(), z.array(z.string()).min(1)])).describe(
      'Restart these processes in turn.',
    ),
  commands: ['kill', 'start'],
  defaultsToAll: true,
  draw: (_amounts, { replicated }) => replicated.map((value) => ({ value })),
  action(instances, spec) {
    const outage = new Outage();
    const stepMs = spec.for / Math.max(1, instances.length - 1);
    return {
      name: 'rollingRestart',
      async apply(stopped) {
        const beganAtMs = performance.now();
        for (const [turn, instance] of instances.entries()) {
          await outage.end();
          const waitMs = Math.max(0, beganAtMs + turn * stepMs - performance.now());
          await sleep(waitMs, undefined, { signal: stopped }).catch(() => undefined);
          if (stopped.aborted) return;
          await outage.begin([instance], 'SIGTERM', stopped);
        }
      },
      heal: () => outage.end(),
    };
  },
};
