/** Quantities as people type them. Each reader returns a number in the base unit, or throws a `UnitError`. */

export class UnitError extends Error {}

const NUMBER = String.raw`(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:_\d+)*(?:\.\d+)?|\.\d+)`;
const QUANTITY = new RegExp(String.raw`^${NUMBER}\s*([a-zµ%]*)$`, 'i');

const MS_PER_UNIT: Record<string, number> = {
  us: 0.001,
  µs: 0.001,
  ms: 1,
  s: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
};
const COUNT_SUFFIXES: Record<string, number> = { '': 1, k: 1e3, K: 1e3, M: 1e6 };
const BYTES_PER_UNIT: Record<string, number> = {
  '': 1,
  b: 1,
  kb: 1e3,
  mb: 1e6,
  gb: 1e9,
  kib: 2 ** 10,
  mib: 2 ** 20,
  gib: 2 ** 30,
};

function scaled(text: string, factorOf: (unit: string) => number | undefined, expected: string): number {
  const [, digits, unit = ''] = QUANTITY.exec(text.trim()) ?? [];
  const factor = factorOf(unit);
  if (digits === undefined || factor === undefined) throw new UnitError(`"${text}" is not ${expected}`);
  return Number((Number(digits.replace(/[,_]/g, '')) * factor).toPrecision(15));
}

export function readDurationMs(value: string | number): number {
  const text = String(value).trim();
  if (text === '0') return 0;
  if (/^[\d.,]+$/.test(text)) throw new UnitError(`the time ${text} has no unit: write ${text}s or ${text}ms`);
  const parts = text.split(/(?<=[a-z])\s*(?=[\d.])/i);
  return parts.reduce(
    (sum, part) => sum + scaled(part, (unit) => MS_PER_UNIT[unit], 'a time such as 500ms or 1m 30s'),
    0,
  );
}

export function readNumber(value: string | number): number {
  return scaled(String(value), (unit) => COUNT_SUFFIXES[unit], 'a number such as 5000 or 10k');
}

export function readShare(value: string | number): number {
  const share = scaled(String(value), (unit) => ({ '': 1, '%': 0.01 })[unit], 'a share such as 99% or 0.99');
  if (share > 1) throw new UnitError(`${value} is more than 100%: write a share as 99% or 0.99`);
  return share;
}

export function readBytes(value: string | number): number {
  return scaled(String(value), (unit) => BYTES_PER_UNIT[unit.toLowerCase()], 'a size such as 200B or 16KB');
}

/** `2/s`, `30/min` or `1/5s`, as an amount per second. */
export function readPerSecond(value: string | number, readAmount: (text: string) => number = readNumber): number {
  const [amount = '', period, extra] = String(value).split('/');
  if (period === undefined || extra !== undefined)
    throw new UnitError(`"${value}" is not a rate: write it as ${amount}/s`);
  return (readAmount(amount) * 1000) / readDurationMs(/\d/.test(period) ? period : `1${period.trim()}`);
}
