import { oneOf } from './fault-keys.ts';
import type { ComponentFault } from './fault-kind.ts';
import { Outage } from './outage.ts';

/** A crash. It is healed once the process has been started again and serves. */
export const kill: ComponentFault = {
  on: 'components',
  schema: ({ components }) => oneOf(components).describe('Kill a process, and start it again afterwards.'),
  commands: ['kill', 'start'],
  draw: 'eachComponent',
  action(components) {
    const outage = new Outage();
    return { name: 'kill', apply: (stopped) => outage.begin(components, 'SIGKILL', stopped), heal: () => outage.end() };
  },
};
