import type { Component } from '../contract/stack.ts';
import type { FaultAction } from './fault.ts';

/** A freeze. The process's sockets stay open and its port still accepts, so nobody is told. */
export function pause(components: readonly Component[]): FaultAction {
  return {
    name: 'pause',
    async apply() {
      for (const component of components) component.pause();
    },
    async heal() {
      for (const component of components) component.resume();
    },
  };
}
