import { expect, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { causeShower, commonestCauses } from './causes.ts';
import { QuotedCauses, shownCause } from './quoted-causes.ts';

const shown = (words: string, secret = '\0none') =>
  shownCause(new QuotedCauses().cause('closed', words), (text) => text.replaceAll(secret, '[hidden]'));
const causesOf = (counts: [string, number][], kind = 'disconnects') =>
  commonestCauses(
    new Map(counts.map(([cause, count]) => [`cause:${kind}:${cause}`, count])),
    kind,
    causeShower((text) => text.replaceAll('hunter2', '[hidden]')),
  );

test.each([
  ['token\r\n has \u001b expired ', 'closed: token has expired'],
  [' \n', 'closed'],
  [`{"a":"${'b'.repeat(500)}"}`, `closed: {"a":"${'b'.repeat(226)}…`],
  ['<p>bad</p> '.repeat(5000), `closed: ${'<p>bad</p> '.repeat(22).slice(0, 232)}…`],
])('quotes words on one short line: %#', (words, cause) => {
  expect(shown(words)).toBe(cause);
});

test('no part of a secret is shown, wherever it lies and however long it is', () => {
  const random = seededRandom(1, 'secrets');
  const upTo = (most: number) => Math.floor(random() * most);
  for (let trial = 0; trial < 500; trial++) {
    const secret = trial % 2 ? `ZZ ${'Z\t Z '.repeat(upTo(190))}Z` : 'Z'.repeat(8 + upTo(5000));
    // Earlier copies shrink as they are hidden, which draws the cut one towards the part that is shown.
    const words = `${'x '.repeat(upTo(130))}${`"${secret}" `.repeat(1 + upTo(6))}${'y '.repeat(upTo(1200))}`;
    expect(shown(words, secret)).not.toContain('Z');
  }
});

test('makes few causes of words that differ for each viewer', () => {
  const quoted = new QuotedCauses();
  expect(new Set(Array.from({ length: 100 }, (_, id) => quoted.cause('closed', `no user ${id}`))).size).toBe(6);
});

test("many workers' rare quotes count with their cause, and none is dropped", () => {
  const rare = Array.from({ length: 50 }, (_, id): [string, number] => [`closed: no user ${id}`, 1]);
  const causes = causesOf([['closed', 100], ...rare, ['reset', 1]]);
  expect(Object.keys(causes)).toHaveLength(21);
  expect(causes).toMatchObject({ closed: 131, 'other causes': 1 });
});

test("workers' samples of messages that are alike become one", () => {
  const samples: [string, number][] = [
    ['it is odd: {"beat":1}', 2],
    ['it is odd: {"beat":77}', 3],
  ];
  expect(causesOf(samples, 'passedOver')).toEqual({ 'it is odd: {"beat":1}': 5 });
});

test('a changed copy of a secret is not shown', () => {
  expect(causesOf([['pin: wrote {"pin":"hunter2"}, got {"pin":"hunter3"}', 2]], 'corruptions')).toEqual({ pin: 2 });
});
