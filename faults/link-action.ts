import { deriveSeed } from '../contract/random.ts';
import type { FaultAction } from './fault.ts';
import type { LinkFault } from './fault-kind.ts';
import type { Link, LinkOrder } from './link.ts';

const TOO_LITTLE = 'too little crossed the link. Make it longer, publish faster';

/** Impairs each link, with a seed of its own. A fault that never acted proved nothing, so its healing rejects. */
export function linkAction(kind: LinkFault, links: readonly Link[], order: LinkOrder): Omit<FaultAction, 'name'> {
  return {
    async apply() {
      await Promise.all(
        links.map((link) => link.impair({ ...order, seed: deriveSeed(order.seed, link.client?.name ?? link.route) })),
      );
    },
    async heal() {
      if ((await Promise.all(links.map((link) => link.mend()))).includes(true)) return;
      const client = links[0]?.client;
      const advice = client
        ? `choose a ${client.kind} that has viewers`
        : "check that the link's clients use the proxy";
      throw new Error(`it had no effect, since ${kind.whyIdle ?? TOO_LITTLE}, or ${advice}.`);
    },
  };
}
