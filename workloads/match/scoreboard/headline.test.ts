import { expect, test } from 'vitest';
import { seededRandom } from '../../../contract/random.ts';
import { fold } from '../fold.ts';
import { GeneratedMatch } from '../generated-match.ts';
import { headlineOf } from './headline.ts';

const match = new GeneratedMatch(seededRandom(1, 'headline'));
const log = [match.bowl(true), match.bowl(false), match.reverse()!, match.bowl(false), match.bowl(true)];
const between = (from: number, to: number) => headlineOf(fold(log.slice(0, from)), fold(log.slice(0, to)));

test('a wicket and its reversal are each news once', () => {
  const kinds = log.map((_, at) => between(at, at + 1)?.kind);
  expect(kinds).toEqual(['wicket', undefined, 'reversal', undefined, 'wicket']);
});

test('a reversal leads, though another wicket came in the same snapshot', () => {
  expect(between(2, 5)).toMatchObject({ kind: 'reversal', detail: expect.stringMatching(/^Marlow was given out/) });
});
