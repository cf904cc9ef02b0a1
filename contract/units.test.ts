import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  readBytes,
  readBytesPerSecond,
  readDurationMs,
  readNumber,
  readPerSecond,
  readShare,
  UnitError,
} from './units.ts';

const READERS = {
  time: readDurationMs,
  number: readNumber,
  share: readShare,
  size: readBytes,
  rate: readPerSecond,
  bandwidth: readBytesPerSecond,
};
type Kind = keyof typeof READERS;

test.each<[Kind, string | number, number]>([
  ['time', '1m 30s', 90_000],
  ['time', '1m30s', 90_000],
  ['time', '1 minute and 30 Seconds', 90_000],
  ['time', '1.1\u00a0s', 1100],
  ['time', '1,500 ms', 1500],
  ['time', '250\u00b5s', 0.25],
  ['time', '1e3ms', 1000],
  ['time', 0, 0],
  ['number', '10k', 10_000],
  ['number', '1.5M', 1_500_000],
  ['number', '10 000', 10_000],
  ['number', '1,00,000', 100_000],
  ['number', 1.125, 1.125],
  ['number', String(Number.MAX_SAFE_INTEGER), Number.MAX_SAFE_INTEGER],
  ['share', '99.9 %', 0.999],
  ['share', '0.999', 0.999],
  ['size', '16 kb', 16_000],
  ['size', '1KiB', 1024],
  ['rate', '30 per minute', 0.5],
  ['rate', '1/5s', 0.2],
  ['bandwidth', '20KB/s', 20_000],
  ['bandwidth', '8 Mbps', 1e6],
])('the %s %s is %d', (kind, text, value) => {
  expect(READERS[kind](text)).toBe(value);
});

test.each<[Kind, string | number, string]>([
  ['time', 30, 'no unit'],
  ['time', '1m30', 'no unit'],
  ['time', '1:30', 'no units'],
  ['time', '0,500s', 'decimal comma'],
  ['time', '1.500ms', 'ambiguous'],
  ['time', '30s 1m', 'largest first'],
  ['time', '-5s', 'negative'],
  ['time', '5 constructor', 'not a time'],
  ['number', '10.000', 'ambiguous'],
  ['number', '10m', '10M'],
  ['number', '010', 'octal'],
  ['number', '1e999', 'too large'],
  ['share', '99', 'more than 100%'],
  ['rate', '5', 'not a rate'],
  ['rate', '1.000/s', 'ambiguous'],
  ['rate', '1/0s', 'zero'],
  ['bandwidth', '1Mb/s', 'bits or bytes'],
])('the %s %s is refused: %s', (kind, text, cause) => {
  expect(() => READERS[kind](text)).toThrow(cause);
});

test('a time in several units is their sum', () => {
  const parts = fc.tuple(fc.nat(99), fc.nat(59), fc.nat(59), fc.nat(999), fc.constantFrom('', ' '));
  fc.assert(
    fc.property(parts, ([h, m, s, ms, gap]) => {
      expect(readDurationMs([`${h}h`, `${m}m`, `${s}s`, `${ms}ms`].join(gap))).toBe(
        ((h * 60 + m) * 60 + s) * 1000 + ms,
      );
    }),
    { seed: 1 },
  );
});

test("a whole number in any locale's digit groups is read rightly or refused, never misread", () => {
  const locale = fc.constantFrom('en-US', 'en-IN', 'fr-FR', 'de-CH', 'de-DE');
  fc.assert(
    fc.property(fc.oneof(fc.nat(999_999), fc.maxSafeNat()), locale, (value, name) => {
      const read = () => readNumber(value.toLocaleString(name));
      if (name === 'de-DE' && value >= 1000) expect(read).toThrow(UnitError);
      else expect(read()).toBe(value);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('any text gives a finite number that is not negative, or a UnitError', () => {
  const text = fc.string({ unit: fc.constantFrom(...'0019.,_ -/%emskMBh'), maxLength: 8 });
  fc.assert(
    fc.property(text, fc.constantFrom(...Object.values(READERS)), (typed, read) => {
      try {
        const value = read(typed);
        return value >= 0 && Number.isFinite(value);
      } catch (error) {
        return error instanceof UnitError;
      }
    }),
    { seed: 1, numRuns: 5000 },
  );
});
