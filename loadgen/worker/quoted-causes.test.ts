import { expect, test } from 'vitest';
import { QuotedCauses } from './quoted-causes.ts';

test.each([
  ['token\r\n has \u001b expired ', 'closed: token has expired'],
  [' \n', 'closed'],
  [`bad ${'secret'.repeat(50)}`, 'closed: bad …'],
])('quotes %j on one line, and cuts no word short', (words, cause) => {
  expect(new QuotedCauses().cause('closed', words)).toBe(cause);
});

test('makes few causes of words that differ for each viewer', () => {
  const quoted = new QuotedCauses();
  expect(new Set(Array.from({ length: 100 }, (_, id) => quoted.cause('closed', `no user ${id}`))).size).toBe(6);
});
