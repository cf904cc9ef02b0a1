import { matcher, parseExactJson } from '../reading/fields.ts';
import type { Publisher } from './publisher.ts';

/** Makes a cause of some fixed words and a text that is not ours. */
export type Quote = (words: string, text: string) => string;

const MOST_QUOTES = 10;
const LONGEST_QUOTE = 200;

/** Causes are counted by their text, and each reply may differ, so only the first few texts are kept. */
export function quoter(redact: (text: string) => string): Quote {
  const kept = new Set<string>();
  return (words, text) => {
    // Secrets go first, since one that was cut short would no longer be recognised.
    const line = redact(text.slice(0, 32_000))
      .replace(/[\p{C}\s]+/gu, ' ')
      .trim();
    const cause = line === '' ? words : `${words}: ${line.slice(0, LONGEST_QUOTE)}`;
    if (kept.size < MOST_QUOTES) kept.add(cause);
    return kept.has(cause) ? cause : words;
  };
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
