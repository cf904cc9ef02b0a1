/** Causes, faults and problems can quote what a scenario's own code or a command said. */
export function redacted<Value>(value: Value, redact: (text: string) => string): Value {
  return JSON.parse(JSON.stringify(value), (key, item) => {
    if (typeof item === 'string') return key === 'kind' ? item : redact(item);
    if (key !== 'causes' || !Object.hasOwn(item, 'connectFailures')) return item;
    const scrub = (causes: object): object =>
      Object.fromEntries(Object.entries(causes).map(([cause, count]) => [redact(cause), count]));
    return Object.fromEntries(Object.entries<object>(item).map(([kind, causes]) => [kind, scrub(causes)]));
  });
}
