import type { FaultAction } from './fault.ts';
import type { UpstreamLink } from './proxy/upstream-link.ts';

const AGAIN_EVERY_MS = 50;

/** Resets the link's connections, and for as long as it lasts, those that replace them. */
export function reset(links: readonly UpstreamLink[]): FaultAction {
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
}
