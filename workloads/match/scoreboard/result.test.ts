import { expect, test } from 'vitest';
import { BEFORE_PLAY, type Innings, newInnings } from '../state.ts';
import { resultOf } from './result.ts';

const target = { runs: 151, balls: 120 };
const side =
  (team: string) =>
  (runs: number, wickets: number, more: Partial<Innings> = {}) => ({ team, runs, wickets, ...more });
const [a, b] = [side('A'), side('B')];
const tie = [a(150, 5), b(150, 10, { target })];
const superOver = true;

test.each([
  [undefined, [a(150, 10)]],
  [undefined, [a(150, 5), b(150, 9, { target, balls: 119 })]],
  ['B won by 7 wickets', [a(150, 5), b(152, 3, { target })]],
  ['B won by 1 wicket', [a(150, 5), b(151, 9, { target, balls: 120 })]],
  ['A won by 1 run', [a(150, 5), b(149, 2, { target, balls: 120 })]],
  ['A won by 60 runs', [a(150, 5), b(90, 10, { target })]],
  ['A won by 9 runs', [a(300, 5), b(141, 10, { target })]],
  ['The match was abandoned', [a(150, 5), b(20, 0, { target, closed: 'abandoned' })]],
  ['The match was tied', tie],
  ['The match was tied', [...tie, b(12, 2, { superOver, balls: 6 })]],
  ['B won the super over', [...tie, b(12, 0, { superOver }), a(3, 2, { superOver })]],
  ['A won the super over', [...tie, b(12, 0, { superOver }), a(13, 0, { superOver })]],
  ['Last match: B won by 7 wickets', [a(150, 5), b(152, 3, { target }), a(10, 10)]],
  [undefined, [a(400, 10), b(200, 10), b(200, 10)]],
  [undefined, [a(400, 10), b(200, 10), a(50, 10), b(250, 9, { balls: 900 })]],
  ['A won by an innings and 50 runs', [a(400, 10), b(200, 10), b(150, 10)]],
  ['B won by 6 wickets', [a(400, 10), b(200, 10), a(50, 10), b(251, 4)]],
  ['A won by 150 runs', [a(400, 10), b(200, 10), a(50, 10), b(100, 10)]],
  ['A won by 10 wickets', [a(400, 10), b(200, 10), b(210, 10), a(11, 0)]],
])('the result is: %s', (expected, played) => {
  const innings = played.map((each, at) => ({ ...newInnings(at + 1, each.team), ...each }));
  expect(resultOf({ ...BEFORE_PLAY, innings })).toBe(expected);
});
