import type { FaultAction } from './fault.ts';
import type { Impairment } from './proxy/impairment.ts';
import type { Link } from './proxy/link.ts';

/**
 * Gives each link an impairment of its own, which calls `acted` when it changes what crosses. A fault that never acted
 * proved nothing, so its healing rejects.
 */
export function impairLinks(
  name: string,
  links: readonly Link[],
  impairmentFor: (acted: () => void, link: Link) => Impairment,
): FaultAction {
  let hasActed = false;
  const acted = (): void => {
    hasActed = true;
  };
  return {
    name,
    async apply() {
      for (const link of links) link.impair(impairmentFor(acted, link));
    },
    async heal() {
      for (const link of links) link.mend();
      if (hasActed) return;
      throw new Error(
        `it had no effect, since too little crossed the link. Make it longer, publish faster, or choose a ${links[0]?.kind} that has viewers.`,
      );
    },
  };
}
