import { matcher, parseExactJson } from '../reading/fields.ts';
import { QuotedCauses, shownCause } from '../tally/quoted-causes.ts';
import type { Publisher } from './publisher.ts';

/** Makes a cause of some fixed words and a text that is not ours. */
export type Quote = (words: string, text: string) => string;

/** Its causes are fit to be shown at once, as the probe does. */
export function quoter(redact: (text: string) => string): Quote {
  const quoted = new QuotedCauses();
  return (words, text) => shownCause(quoted.cause(words, text), redact);
}

/** Takes a reply that does not match `publish.accepted.where` for a refusal. */
export function acceptingOnly(publisher: Publisher, where: Parameters<typeof matcher>[0], quote: Quote): Publisher {
  const isAccepted = matcher(where);
  return {
    serial: publisher.serial,
    roundTripMs: () => publisher.roundTripMs(),
    close: () => publisher.close(),
    async send(...event) {
      const outcome = await publisher.send(...event);
      if (outcome.fate !== 'accepted') return outcome;
      const { reply } = outcome;
      if (reply === undefined) return { fate: 'unknown', cause: 'the reply could not be read' };
      return isAccepted(parseExactJson(reply)) ? outcome : { fate: 'refused', cause: quote('not accepted', reply) };
    },
  };
}
