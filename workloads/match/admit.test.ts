import { expect, test } from 'vitest';
import { Rejection } from '../../stack-api/workload.ts';
import { ball, correction, score } from './balls.fixture.ts';

const out = (player: string, kind = 'bowled') => ({ wickets: [{ player, kind: kind as 'bowled' }] });
const tenDown = Array.from({ length: 10 }, (_, at) => ball(at + 1, { batter: `No ${at}`, ...out(`No ${at}`) }));
const declared = { type: 'close', innings: 1, team: 'Reds', reason: 'declared' };

function fieldAtFault(inputs: unknown[]) {
  score(inputs.slice(0, -1));
  try {
    score(inputs);
    return undefined;
  } catch (error) {
    return error instanceof Rejection ? error.field : error;
  }
}

test.each<[string, string, unknown[]]>([
  ['data that is no object', 'data', [null]],
  ['an unknown type', 'data.type', [{ type: 'toss' }]],
  ['negative runs', 'data.runs', [ball(1, { runs: -1 })]],
  ['impossible runs', 'data.runs', [ball(1, { runs: 99 })]],
  ['a misspelt extra', 'data.extras.wide', [{ ...ball(1), extras: { wide: 1 } }]],
  ['an unknown dismissal', 'data.wickets.0.kind', [ball(1, out('Ann', 'bored'))]],
  ['runs off the bat from a wide', 'data.runs', [ball(1, { runs: 1, extras: { wides: 1 } })]],
  ['a wide no-ball', 'data.extras', [ball(1, { extras: { wides: 1, noBalls: 1 } })]],
  ['byes with leg byes', 'data.extras', [ball(1, { extras: { byes: 1, legByes: 1 } })]],
  ['one batter at both ends', 'data.nonStriker', [ball(1, { nonStriker: 'Ann' })]],
  ['the non-striker bowled', 'data.wickets.0.player', [ball(1, out('Bea'))]],
  ['bowled off a no-ball', 'data.wickets.0.kind', [ball(1, { extras: { noBalls: 1 }, ...out('Ann') })]],
  ['bowled off a wide', 'data.wickets.0.kind', [ball(1, { extras: { wides: 1 }, ...out('Ann') })]],
  ['a ball bowled twice', 'data.ball', [ball(1), ball(1)]],
  ['an earlier over', 'data.over', [ball(1, { over: 1 }), ball(2)]],
  ['a batter who is out', 'data.batter', [ball(1, out('Ann')), ball(2)]],
  ['a batter out twice', 'data.wickets', [ball(1, out('Bea', 'run out')), ball(2, out('Bea', 'run out'))]],
  ['a ball after all are out', 'data.innings', [...tenDown, ball(11)]],
  ['a ball after a declaration', 'data.innings', [ball(1), declared, ball(2)]],
  ['a ball in an earlier innings', 'data.innings', [ball(1), ball(1, { innings: 2 }), ball(2)]],
  ['a skipped innings', 'data.innings', [ball(1, { innings: 2 })]],
  ["another side's ball", 'data.team', [ball(1), ball(2, { team: 'Blues' })]],
  ['correcting the future', 'data.target', [ball(1), correction(2, ball(1))]],
  ['correcting a correction', 'data.target', [ball(1), correction(1, ball(1)), correction(2, ball(1))]],
  ['correcting into another innings', 'data.ball.innings', [ball(1), correction(1, ball(1, { innings: 2 }))]],
  ['correcting to a bad ball', 'data.ball.wickets.0.player', [ball(1), correction(1, ball(1, out('Bea')))]],
  [
    'correcting to an eleventh wicket',
    'data.ball.wickets',
    [ball(1), ...tenDown.map((each) => ({ ...each, over: 1 })), correction(1, ball(1, out('Ann')))],
  ],
])('rejects %s, naming %s', (_, field, inputs) => {
  expect(fieldAtFault(inputs)).toBe(field);
});

test.each<[string, unknown[]]>([
  ['a stumping off a wide', [ball(1, { extras: { wides: 1 }, ...out('Ann', 'stumped') })]],
  ['a run out off a no-ball', [ball(1, { extras: { noBalls: 1 }, ...out('Bea', 'run out') })]],
  ['a reprieved batter', [ball(1, out('Ann')), correction(1, ball(1)), ball(2)]],
  ['a penalty for a side that has batted', [declared, { type: 'penalty', innings: 1, team: 'Reds', runs: 5 }]],
])('accepts %s', (_, inputs) => {
  expect(fieldAtFault(inputs)).toBeUndefined();
});
