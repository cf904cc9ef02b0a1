import { OTHER_CAUSES } from '../../contract/doubt.ts';
import { BEFORE_WORDS, withoutWords } from '../../contract/evidence.ts';
import { outlineOf, shownCause } from './quoted-causes.ts';
import type { CauseKind, Counter } from './tally.ts';

export const MOST_CAUSES = 20;

type Show = (cause: string) => string;

/** Gives a function that makes causes fit to be shown. It remembers them, since a run is measured at every scrape. */
export function causeShower(redact: (text: string) => string): Show {
  const shown = new Map<string, string>();
  return (cause) => {
    if (!shown.has(cause)) shown.set(cause, shownCause(cause, redact));
    return shown.get(cause)!;
  };
}

/** A changed copy of a secret is not found, and would give most of it away. */
const withoutSecretValues = (cause: string): string =>
  /\[hidden\]|\$\{\w+\}/.test(cause) ? withoutWords(cause) : cause;

/** The commonest causes of one kind. A rarer quote counts with its bare cause if that is listed. */
export function commonestCauses(
  counts: ReadonlyMap<Counter, number>,
  kind: CauseKind,
  show: Show,
): Record<string, number> {
  const prefix = `cause:${kind}:`;
  const merged = new Map<string, [cause: string, count: number]>();
  for (const [counter, count] of counts) {
    if (!counter.startsWith(prefix)) continue;
    const shown = show(counter.slice(prefix.length));
    const cause = kind === 'corruptions' ? withoutSecretValues(shown) : shown;
    // Each worker has its own sample of messages that are alike.
    const identity = kind === 'passedOver' || kind === 'unreadable' ? outlineOf(cause) : cause;
    const [first = cause, soFar = 0] = merged.get(identity) ?? [];
    merged.set(identity, [first, soFar + count]);
  }
  const ranked = [...merged.values()].sort(([, a], [, b]) => b - a);
  const kept = new Map(ranked.slice(0, MOST_CAUSES));
  for (const [cause, count] of ranked.slice(MOST_CAUSES)) {
    const listed = [...kept.keys()].find((bare) => cause.startsWith(bare + BEFORE_WORDS)) ?? OTHER_CAUSES;
    kept.set(listed, (kept.get(listed) ?? 0) + count);
  }
  return Object.fromEntries(kept);
}
