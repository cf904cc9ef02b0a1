import type { Component } from '../contract/stack.ts';
import type { FaultAction } from './fault.ts';
import { Outage } from './outage.ts';

/** A crash. It is healed once the process has been started again and serves. */
export function kill(components: readonly Component[]): FaultAction {
  const outage = new Outage();
  return {
    name: 'kill',
    apply: () => outage.begin(components, 'SIGKILL'),
    heal: () => outage.end(),
  };
}
