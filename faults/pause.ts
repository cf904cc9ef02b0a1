import { oneOf } from './fault-keys.ts';
import type { ComponentFault } from './fault-kind.ts';

/** A freeze. The process's sockets stay open and its port still accepts, so its peers get no error. */
export const pause: ComponentFault = {
  on: 'components',
  schema: ({ components }) => oneOf(components).describe('Freeze a process.'),
  draw: 'eachComponent',
  action: (components) => ({
    name: 'pause',
    async apply() {
      for (const component of components) component.pause();
    },
    async heal() {
      for (const component of components) component.resume();
    },
  }),
};
