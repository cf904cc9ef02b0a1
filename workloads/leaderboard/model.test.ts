import { expect, test } from 'vitest';
import { ORIGIN_EPOCH_MS } from './calendar.ts';
import { reorderedWithRetries, someFacts } from './facts.fixture.ts';
import { boardsOf } from './model.ts';
import { MAX_SCORE, memberScoreOf, placeOf, SECONDS, standingOf } from './standing.ts';
import { diffOf, rules } from './top.ts';

const run = (player, runId, score, second, week = 1) => ({ kind: 'run', player, runId, score, second, week });

test('any order and any retries give one set of boards', () => {
  for (let seed = 1; seed <= 50; seed++) {
    const facts = someFacts(seed);
    expect(boardsOf(reorderedWithRetries(facts, seed)), `seed ${seed}`).toEqual(boardsOf(facts));
  }
});

test('the best run counts, the earlier wins a tie, a removal uncovers the next best and a ban takes all', () => {
  const boards = boardsOf([
    ...[run('ann', 'a1', 50, 1), run('ann', 'a2', 10, 2), run('bob', 'b1', 50, 3), run('bob', 'b2', 99, 4)],
    ...[run('cat', 'c1', 70, 5), run('dan', 'd1', 60, 6, null)],
    { kind: 'removal', player: 'bob', runId: 'b2' },
    { kind: 'ban', player: 'cat' },
  ]);
  const listed = (board) => boards.get(board).map(({ player, score }) => `${player} ${score}`);
  expect(listed('week-1')).toEqual(['ann 50', 'bob 50']);
  expect(listed('all-time')).toEqual(['dan 60', 'ann 50', 'bob 50']);
});

test('member scores are exact and ordered at the limits of score and time', () => {
  const worstFirst = [0, 1, MAX_SCORE - 1, MAX_SCORE].flatMap((score) =>
    [SECONDS - 1, SECONDS - 2, 1, 0].map((second) => ({ player: 'ann', score, second })),
  );
  const values = worstFirst.map(memberScoreOf);
  expect(values.map((value) => standingOf('ann', value))).toEqual(worstFirst);
  expect(values.toSorted((a, b) => a - b)).toEqual(values);
  expect([values[0], values.at(-1)]).toEqual([0, Number.MAX_SAFE_INTEGER]);
});

test.each([
  [1000, 899, true],
  [1000, 900, false],
  [1001, 0, false],
])('rank %i after %i s is provisional: %s', (rank, seconds, isProvisional) => {
  expect(placeOf({ second: 0 }, rank, ORIGIN_EPOCH_MS + seconds * 1000)).toMatchObject({ isProvisional });
});

test('a spectator who applies each diff has the top, and no change is an empty diff', () => {
  const facts = someFacts(1);
  let shown = rules.fold([]);
  for (let through = 10; through <= facts.length; through += 10) {
    const top = boardsOf(facts.slice(0, through)).get('all-time').slice(0, 10);
    shown = rules.advance(shown, diffOf(shown.top, top, through), []);
    expect(shown).toEqual({ through, top });
    expect(diffOf(shown.top, top, through)).toEqual({ through, entered: [], left: [] });
  }
});
