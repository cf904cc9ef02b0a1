/** Quantities as people type them. Each reader returns a number in the base unit, or throws a `UnitError`. */

export class UnitError extends Error {}

/** Thousands (10,000 and 10 000 and 10'000), lakhs (1,00,000) and underscores. */
const GROUPED = String.raw`[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d+(?:_\d+)*`;
const NUMBER = String.raw`(?:(?:${GROUPED})(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?`;
const QUANTITY = new RegExp(String.raw`^\+?(${NUMBER}) ?([a-zμ%]*)$`, 'i');

const LONGEST_TEXT = 100;

type Factors = ReadonlyMap<string, number>;

function factors(rows: [names: string, factor: number][]): Factors {
  return new Map(rows.flatMap(([names, factor]) => names.split('|').map((name) => [name, factor] as const)));
}

const MS_PER_UNIT = factors([
  ['us|μs|microsecond|microseconds', 0.001],
  ['ms|msec|msecs|millis|millisecond|milliseconds', 1],
  ['s|sec|secs|second|seconds', 1000],
  ['m|min|mins|minute|minutes', 60_000],
  ['h|hr|hrs|hour|hours', 3_600_000],
  ['d|day|days', 86_400_000],
]);
const COUNT_SUFFIXES = factors([
  ['', 1],
  ['k|K|thousand', 1e3],
  ['M|million', 1e6],
]);
const SHARE_UNITS = factors([
  ['', 1],
  ['%|percent', 0.01],
]);
const BYTES_PER_UNIT = factors([
  ['|b|byte|bytes', 1],
  ['kb', 1e3],
  ['mb', 1e6],
  ['gb', 1e9],
  ['kib', 2 ** 10],
  ['mib', 2 ** 20],
  ['gib', 2 ** 30],
  ['bit|bits', 1 / 8],
  ['kbit', 1e3 / 8],
  ['mbit', 1e6 / 8],
  ['gbit', 1e9 / 8],
]);

/** No-break spaces become plain ones, and the micro sign becomes μ. */
function tidy(value: string | number): string {
  if (String(value).length > LONGEST_TEXT) throw new UnitError('is too long to be a quantity');
  return String(value).replaceAll('\u00b5', 'μ').replace(/\s+/g, ' ').trim();
}

function whyUnreadable(text: string, expected: string): string {
  if (/^[-−]\s?[\d.]/.test(text)) return `${text} is negative`;
  if (/^\d+,\d+ ?[a-zμ%]*$/i.test(text)) return `${text} has a decimal comma: write ${text.replace(',', '.')}`;
  return `"${text}" is not ${expected}`;
}

function scaled(value: string | number, factorOf: (unit: string) => number | undefined, expected: string): number {
  const text = tidy(value);
  const [, digits, unit = ''] = QUANTITY.exec(text) ?? [];
  const factor = factorOf(unit);
  if (digits === undefined || factor === undefined) throw new UnitError(whyUnreadable(text, expected));
  // Much of the world writes ten thousand as 10.000, and in the base unit that is as likely as a fraction.
  if (typeof value === 'string' && factor === 1 && /^[1-9]\d{0,2}\.\d{3}$/.test(digits)) {
    const fraction = digits.endsWith('0') ? Number(digits) : `${digits}0`;
    throw new UnitError(`${text} is ambiguous: write ${digits.replace('.', '')}${unit} or ${fraction}${unit}`);
  }
  const amount = Number(digits.replace(/[,_ '’]/g, ''));
  if (!Number.isFinite(amount * factor)) throw new UnitError(`${text} is too large`);
  // 1.1 * 1000 is 1100.0000000000002.
  return factor === 1 ? amount : Number((amount * factor).toPrecision(15));
}

export function readDurationMs(value: string | number): number {
  const text = tidy(value);
  if (text === '0') return 0;
  if (/^[\d.,_]+$/.test(text)) throw new UnitError(`the time ${text} has no unit: write ${text}s or ${text}ms`);
  if (/^\d+(:\d+)+$/.test(text)) throw new UnitError(`the time ${text} has no units: write it like 1h 30m or 1m 30s`);
  let totalMs = 0;
  let lastUnitMs = Number.POSITIVE_INFINITY;
  for (const part of text.split(/(?<=[a-zμ])(?<!\de),? ?(?:and )?(?=[\d.])/i)) {
    if (/^[\d.]+$/.test(part)) throw new UnitError(`the ${part} in "${text}" has no unit`);
    const unitMs = MS_PER_UNIT.get(/[a-zμ]*$/.exec(part.toLowerCase())?.[0] ?? '');
    totalMs += scaled(part, () => unitMs, 'a time such as 500ms or 1m 30s');
    if (unitMs === undefined || unitMs >= lastUnitMs)
      throw new UnitError(`"${text}" must name each unit once, the largest first`);
    lastUnitMs = unitMs;
  }
  return totalMs;
}

export function readNumber(value: string | number): number {
  const text = tidy(value);
  if (/^0\d+$/.test(text))
    throw new UnitError(`${text} starts with a zero, which some tools read as octal: write ${Number(text)}`);
  if (/^[\d.]+ ?m$/.test(text))
    throw new UnitError(`${text} reads as minutes: for millions write ${text.toUpperCase()}`);
  return scaled(value, (unit) => COUNT_SUFFIXES.get(unit), 'a number such as 5000 or 10k');
}

export function readShare(value: string | number): number {
  const share = scaled(value, (unit) => SHARE_UNITS.get(unit), 'a share such as 99% or 0.99');
  if (share > 1) throw new UnitError(`${tidy(value)} is more than 100%: write a share as 99% or 0.99`);
  return share;
}

export function readBytes(value: string | number): number {
  return scaled(value, (unit) => BYTES_PER_UNIT.get(unit.toLowerCase()), 'a size such as 200B or 16KB');
}

/** `2/s`, `30 per minute` or `1/5s`, as an amount per second. */
export function readPerSecond(value: string | number, readAmount: (text: string) => number = readNumber): number {
  const text = tidy(value);
  const [amount = '', period, extra] = text.split(/ ?\/ ?| per | every /i);
  if (!period || extra !== undefined)
    throw new UnitError(`"${text}" is not a rate: give an amount and a time, such as ${amount || 2}/s`);
  const periodMs = readDurationMs(/\d/.test(period) ? period : `1${period}`);
  if (periodMs === 0) throw new UnitError(`"${text}" divides by zero`);
  return (readAmount(amount) * 1000) / periodMs;
}

/** Links are sold in bits, so a small b here could be wrong by a factor of eight. */
export function readBytesPerSecond(value: string | number): number {
  const text = tidy(value).replace(/bps$/, 'bit/s').replace(/Bps$/, 'B/s');
  return readPerSecond(text, (amount) => {
    if (amount.endsWith('b')) {
      const stem = amount.slice(0, -1);
      throw new UnitError(`${text} could be bits or bytes: write ${stem}bit/s or ${stem.toUpperCase()}B/s`);
    }
    return readBytes(amount);
  });
}
