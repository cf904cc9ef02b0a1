import { expect, test } from 'vitest';
import { fieldHints } from './hints.ts';

const NOW = 1_800_000_000_000;
const fields = { sequence: 'seq', sentAt: 'ts' };

test.each([
  ['a message that is read in full', { seq: 1, ts: NOW }, []],
  ['chatter', { type: 'hello' }, []],
  ['a sequence with a fraction', { seq: 1.5, ts: NOW }, ['"seq" is not a whole number of 0 or more']],
  ['a sequence past 2^53', { seq: 2 ** 60, ts: NOW }, ['"seq" is too large to be exact: send it as text']],
  ['a local time', { seq: 1, ts: '2027-01-15 08:00:00' }, ['"ts" has no time zone: it needs Z or an offset']],
  ['a time of day', { seq: 1, ts: '08:00' }, ['"ts" is neither an epoch time nor ISO text']],
  [
    'JSON inside a string',
    { body: JSON.stringify({ n: 5e9, time: NOW / 1000 }) },
    ['for fields.sequence, try "body.n"', 'for fields.sentAt, try "body.time"'],
  ],
  [
    'a batch with one timestamp',
    { at: NOW, items: [{ id: 1 }, { id: 2 }] },
    ['for fields.events, try "items"', 'for fields.sequence, try "id"', 'for fields.sentAt, try "at"'],
  ],
])('hints for %s', (_name, message, hints) => {
  expect(fieldHints(fields, message, NOW)).toEqual(hints);
});

test("an SSE event's id is offered as the sequence", () => {
  expect(fieldHints(fields, { ts: NOW }, NOW, '41')).toEqual(['for fields.sequence, try "@id"']);
});

test('a filter that does not match shows what is there', () => {
  const hints = fieldHints({ ...fields, where: { type: 'score' } }, { type: 'Score', seq: 1 }, NOW);
  expect(hints).toEqual(['"type" is "Score", not "score"']);
});
