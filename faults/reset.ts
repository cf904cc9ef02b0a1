import { oneOf } from './fault-keys.ts';
import type { LinkFault } from './fault-kind.ts';

const AGAIN_EVERY_MS = 50;

/** Resets the link's connections, and for as long as it lasts, those that replace them. */
export const reset: LinkFault<ReturnType<typeof oneOf>> = {
  on: 'links',
  schema: ({ routes }) => oneOf(routes).describe("Reset a link's TCP connections."),
  mayBeInstant: true,
  draw: (_amounts, { routes }) => routes.map((value) => ({ value, for: 0 })),
  action(links) {
    const resetAll = (): boolean => links.map((link) => link.reset()).includes(true);
    let timer: NodeJS.Timeout | undefined;
    return {
      name: 'reset',
      async apply() {
        if (!resetAll()) throw new Error('there was no connection to reset');
        timer = setInterval(resetAll, AGAIN_EVERY_MS);
      },
      heal: async () => clearInterval(timer),
    };
  },
};
