import { oneOf } from './fault-keys.ts';
import type { LinkFault } from './fault-kind.ts';

/**
 * Nothing crosses, on old connections or new, and not even a close. As with TCP on a real network, a connection that
 * both ends have kept carries on afterwards with nothing missing.
 */
export const partition: LinkFault<ReturnType<typeof oneOf>> = {
  on: 'links',
  schema: ({ routes }) => oneOf(routes).describe('Cut a link, so that nothing crosses it.'),
  draw: (_amounts, { routes }) => routes.map((value) => ({ value })),
  impairment: (_route, { acted }) => ({
    admit() {
      acted();
      return 0;
    },
  }),
};
