import { oneOf } from './fault-keys.ts';
import type { LinkFault } from './fault-kind.ts';

/** Resets the link's connections, and for as long as it lasts, those that replace them. */
export const reset: LinkFault<ReturnType<typeof oneOf>> = {
  on: 'links',
  schema: ({ routes }) => oneOf(routes).describe("Reset a link's TCP connections."),
  mayBeInstant: true,
  draw: (_amounts, { routes }) => routes.map((value) => ({ value, for: 0 })),
  whyIdle: 'there was no connection to reset. Make it longer',
  impairment: (_route, { acted }) => ({ onReset: acted }),
};
