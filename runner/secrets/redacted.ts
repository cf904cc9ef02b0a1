import type { Redact } from './secrets.ts';

/** Counts whose names differ only in a secret become one count. */
export function redactedCounts(counts: Readonly<Record<string, number | undefined>>, redact: Redact): object {
  const merged = new Map<string, number>();
  for (const [name, count = 0] of Object.entries(counts)) {
    const shown = redact(name);
    merged.set(shown, (merged.get(shown) ?? 0) + count);
  }
  return Object.fromEntries(merged);
}

/** Scrubs part of a result. Causes, faults and doubts can quote a server, a scenario's own code or a command. */
export function redacted<Value>(value: Value, redact: Redact): Value {
  return JSON.parse(JSON.stringify(value), (key, item) => {
    if (typeof item === 'string') return key === 'kind' ? item : redact(item);
    if (key !== 'causes' || !Object.hasOwn(item, 'connectFailures')) return item;
    const kinds = Object.entries<Record<string, number>>(item);
    return Object.fromEntries(kinds.map(([kind, causes]) => [kind, redactedCounts(causes, redact)]));
  });
}
