import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileTemplate } from '../template.ts';
import { DecodeCache } from './decode-cache.ts';
import { pathReader, readSequence, readTimestampMs } from './fields.ts';
import { digestOf } from './pictures.ts';

const MOMENT = Date.UTC(2027, 0, 2, 6, 30, 15, 250);

it.each([
  MOMENT,
  MOMENT / 1000,
  MOMENT * 1000,
  String(MOMENT),
  `${MOMENT}000000`,
  '2027-01-02T06:30:15.250Z',
  '2027-01-02T06:30:15.25Z',
  '2027-01-02 12:00:15.250000+05:30',
  '2027-01-02T12:00:15.250+0530',
  '2027-01-02 08:30:15.25+02',
])('reads the timestamp %s', (value) => {
  expect(readTimestampMs(value)).toBeCloseTo(MOMENT, 2);
});

it.each(['2027-01-02T06:30:15', '01/02/2027', '', null, true, 12, -MOMENT, {}])(
  'does not guess at the timestamp %s',
  (value) => {
    expect(readTimestampMs(value)).toBeNaN();
  },
);

it('reads sequences as numbers or digits of any length, and nothing else', () => {
  expect([0, '0042', '9007199254740993001', '9007199254740993002'].map(readSequence)).toEqual([
    0, 42, 199254740993001, 199254740993002,
  ]);
  for (const value of [1.5, -1, 2 ** 53, '', '1e3', '12:0', null, [1]]) expect(readSequence(value)).toBeNaN();
});

it('follows a path through lists and JSON in text, but not into prototypes', () => {
  expect(pathReader('data.items.1.seq')({ data: '{"items":[0,{"seq":5}]}' })).toBe(5);
  expect(pathReader('constructor.name')({})).toBeUndefined();
});

it('gives from the cache just what decoding would', () => {
  const message = fc.tuple(fc.stringMatching(/^[ab]{0,4}$/), fc.constantFrom(undefined, '1', '2'));
  fc.assert(
    fc.property(
      fc.array(message, { maxLength: 300, size: 'max' }),
      fc.constantFrom(1, 24, 5000),
      (messages, viewers) => {
        const cache = new DecodeCache(
          { decode: (bytes, start, end, id) => `${bytes.toString('utf8', start, end)} ${id}` },
          viewers,
        );
        const shared = Buffer.alloc(8);
        for (const [text, id] of messages)
          expect(cache.get(shared, 2, 2 + shared.write(text, 2), id)).toBe(`${text} ${id}`);
      },
    ),
    { seed: 5, numRuns: 40 },
  );
});

it('goes back to sharing once payloads are the same again', () => {
  let decodes = 0;
  const cache = new DecodeCache({ decode: () => decodes++ }, 1000);
  for (let viewer = 0; viewer < 1000; viewer++) cache.get(Buffer.from(String(viewer).padEnd(4)), 0, 4);
  for (let viewer = 0; viewer < 1000; viewer++) cache.get(Buffer.from('same'), 0, 4);
  expect(decodes).toBeLessThan(1070);
});

it('decodes a long backlog once, though each viewer reads it whole and from its own place', () => {
  let decodes = 0;
  const cache = new DecodeCache({ decode: () => decodes++ }, 1000);
  for (let viewer = 0; viewer < 50; viewer++) {
    for (let sequence = viewer; sequence < 200; sequence++) cache.get(Buffer.from(String(sequence).padEnd(4)), 0, 4);
  }
  expect(decodes).toBe(200);
});

it('compares states whatever the order of their keys, and looks inside maps and sets', () => {
  expect(digestOf({ a: 1, b: { c: 2, d: 3 } })).toBe(digestOf({ b: { d: 3, c: 2 }, a: 1 }));
  expect(digestOf(new Map([['a', 1]]))).not.toBe(digestOf(new Map([['a', 2]])));
  expect(digestOf(new Set([1]))).not.toBe(digestOf(new Set([2])));
});

it('keeps a value as text wherever it is filled in', () => {
  const fill = (text, escaping) => compileTemplate(text, escaping, { token: () => 'a"&\r\n{{token}}$&' })(0);
  expect(JSON.parse(fill('{"t":"{{token}}"}', 'json')).t).toBe('a"&\r\n{{token}}$&');
  expect(new URL(fill('ws://h/?t={{ token }}', 'url')).searchParams.get('t')).toBe('a"&\r\n{{token}}$&');
  expect(fill('{{token}}', 'header')).not.toMatch(/[\r\n]/);
});
