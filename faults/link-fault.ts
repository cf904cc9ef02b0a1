import type { FaultAction } from './fault.ts';
import type { Trouble } from './proxy/trouble.ts';
import type { UpstreamLink } from './proxy/upstream-link.ts';

/** Gives each link a trouble of its own. One that met nothing to act on proved nothing, and its healing says so. */
export function linkFault(
  name: string,
  links: readonly UpstreamLink[],
  troubleFor: (link: UpstreamLink) => Trouble,
): FaultAction {
  const troubles = links.map(troubleFor);
  return {
    name,
    async apply() {
      for (const [index, link] of links.entries()) link.impair(troubles[index]!);
    },
    async heal() {
      for (const link of links) link.mend();
      if (troubles.some((trouble) => trouble.hasActed)) return;
      throw new Error(
        'it had no effect, since too little crossed the link. Make it longer, publish faster, or choose a gateway that has viewers.',
      );
    },
  };
}
