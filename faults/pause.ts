import { oneOf } from './fault-keys.ts';
import type { ComponentFault } from './fault-kind.ts';
import { allDone } from './outage.ts';

/** A freeze. The process's sockets stay open and its port still accepts, so its peers get no error. */
export const pause: ComponentFault = {
  on: 'components',
  schema: ({ components }) => oneOf(components).describe('Freeze a process.'),
  commands: ['pause', 'resume'],
  draw: 'eachComponent',
  action: (components) => ({
    name: 'pause',
    apply: (stopped) => allDone(components.map((component) => component.pause(stopped))),
    heal: () => allDone(components.map((component) => component.resume())),
  }),
};
