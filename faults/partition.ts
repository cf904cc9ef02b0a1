import type { Trouble } from './proxy/trouble.ts';

/**
 * Nothing crosses, on old connections or new, and not even a close. As with TCP on a real network, a connection that
 * both ends have kept carries on afterwards with nothing missing.
 */
export function partition(): Trouble {
  const trouble = {
    hasActed: false,
    admit(): number {
      trouble.hasActed = true;
      return 0;
    },
  };
  return trouble;
}
