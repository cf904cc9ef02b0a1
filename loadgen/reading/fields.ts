/** Reads the values that scenarios point at with dotted paths. What cannot be read is NaN or undefined, never a guess. */

export type PathReader = (message: unknown) => unknown;

export function pathReader(path: string): PathReader {
  const steps = path.split('.');
  return (message) => readSteps(message, steps);
}

/** A step into text that holds JSON reads that JSON, as envelopes often carry their payload as a string. */
export function readSteps(message: unknown, steps: readonly string[]): unknown {
  let value = message;
  for (const step of steps) {
    const object = structureOf(value);
    if (object === undefined || !Object.hasOwn(object, step)) return undefined;
    value = (object as Record<string, unknown>)[step];
  }
  return value;
}

/** The mapping or list that a value is, or that it holds as JSON text. */
export function structureOf(value: unknown): object | undefined {
  const parsed = typeof value === 'string' && /^\s*[[{]/.test(value) ? parseExactJson(value) : value;
  return typeof parsed === 'object' && parsed !== null ? parsed : undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const LONG_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** As `parseJson`, except that a whole number which a double cannot hold is read as a string of its digits. */
export function parseExactJson(text: string): unknown {
  const parsed = parseJson(text);
  if (parsed === undefined || !LONG_DIGITS.test(text)) return parsed;
  const quoted = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );
  return quoted.length === text.length ? parsed : parseJson(quoted);
}

export function matcher(where: Readonly<Record<string, string | number | boolean>>): (message: unknown) => boolean {
  const tests = Object.entries(where).map(([path, expected]) => [pathReader(path), String(expected)] as const);
  return (message) =>
    tests.every(([read, expected]) => {
      const value = read(message);
      return typeof value !== 'object' && value !== undefined && String(value) === expected;
    });
}

/** A double holds this many digits exactly. Longer sequences are told apart by their last ones. */
const SEQUENCE_DIGITS = 15;
export const SEQUENCE_RANGE = 10 ** SEQUENCE_DIGITS;

export function readSequence(value: unknown): number {
  if (typeof value === 'number') return Number.isSafeInteger(value) && value >= 0 ? value % SEQUENCE_RANGE : NaN;
  return typeof value === 'string' && /^\d+$/.test(value) ? Number(value.slice(-SEQUENCE_DIGITS)) : NaN;
}

const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.(\d+))?(?:Z|[+-]\d\d(?::?\d\d)?)$/i;

/**
 * Epoch milliseconds from epoch seconds, ms, µs or ns, told apart by their size, or from ISO text. Text with no time
 * zone is not read, since guessing one could shift every age by hours.
 */
export function readTimestampMs(value: unknown): number {
  if (typeof value === 'string') {
    const iso = ISO_TIME.exec(value);
    if (iso === null) return /^\d+(\.\d+)?$/.test(value) ? readTimestampMs(Number(value)) : NaN;
    return Date.parse(value.replace(/(?<=:\d\d(\.\d+)?[+-]\d\d)$/, ':00')) + Number(`0.${iso[1]?.slice(3) || 0}`);
  }
  if (typeof value !== 'number' || !(value >= 1e9 && value < 1e20)) return NaN;
  if (value < 1e11) return value * 1000;
  if (value < 1e14) return value;
  return value < 1e17 ? value / 1e3 : value / 1e6;
}

/** Whether a timestamp was cut to whole seconds, which makes its event look up to a second older than it is. */
export function isWholeSeconds(value: unknown): boolean {
  if (typeof value === 'number') return value < 1e11 && Number.isInteger(value);
  return typeof value === 'string' && (/^\d{10,11}$/.test(value) || (value.includes(':') && !value.includes('.')));
}
