import { parseOrReject } from '../../stack-api/requests.ts';
import { Rejection } from '../../stack-api/workload.ts';
import { ALL_OUT, isBowlersWicket } from './dismissals.ts';
import { type Ball, type Correction, type MatchEvent, matchEventSchema, type Play } from './events.ts';
import { fold } from './fold.ts';
import type { Innings, MatchState } from './state.ts';
import { step } from './step.ts';

/** The rules that hold for a ball wherever it comes. `path` is where it lies in the submission. */
function validateBallAlone(ball: Ball, path: string): void {
  const { wides, noBalls, byes, legByes } = ball.extras ?? {};
  if (ball.batter === ball.nonStriker) throw new Rejection(`${path}.nonStriker`, 'A batter cannot be at both ends.');
  if (wides && ball.runs) throw new Rejection(`${path}.runs`, 'A wide has no runs off the bat.');
  if (wides && noBalls) throw new Rejection(`${path}.extras`, 'A ball cannot be both a wide and a no-ball.');
  if (byes && legByes) throw new Rejection(`${path}.extras`, 'A ball cannot have both byes and leg byes.');
  for (const [at, wicket] of (ball.wickets ?? []).entries()) {
    if (!isBowlersWicket(wicket)) continue;
    if (wicket.player !== ball.batter) {
      throw new Rejection(`${path}.wickets.${at}.player`, `Only the striker can be out ${wicket.kind}.`);
    }
    if (noBalls || (wides && wicket.kind !== 'stumped' && wicket.kind !== 'hit wicket')) {
      const delivery = noBalls ? 'no-ball' : 'wide';
      throw new Rejection(`${path}.wickets.${at}.kind`, `A batter cannot be out ${wicket.kind} off a ${delivery}.`);
    }
  }
}

/** Validates the match as it would be after the ball, which serves for a new ball and for a corrected one. */
function validateWickets(after: MatchState, ball: Ball, path: string): void {
  const { wickets = 0, fallOfWickets = [] } = after.innings[ball.innings - 1] ?? {};
  if (wickets > ALL_OUT) throw new Rejection(`${path}.wickets`, `An innings has at most ${ALL_OUT} wickets.`);
  const players = fallOfWickets.map(({ player }) => player);
  const twice = players.find((player, at) => players.indexOf(player) !== at);
  if (twice !== undefined) throw new Rejection(`${path}.wickets`, `${twice} cannot be out twice in one innings.`);
}

function validateBallFollows(innings: Innings, ball: Ball): void {
  if (innings.wickets >= ALL_OUT) throw new Rejection('data.innings', `${innings.team} are all out.`);
  if (innings.fallOfWickets.some(({ player }) => player === ball.batter)) {
    throw new Rejection('data.batter', `${ball.batter} is already out.`);
  }
  const last = innings.lastBall;
  if (!last) return;
  if (ball.over < last.over) throw new Rejection('data.over', `The innings has reached over ${last.over}.`);
  if (ball.over === last.over && ball.ball < last.ball + Number(last.legal)) {
    throw new Rejection('data.ball', `Ball ${last.over}.${last.ball} has been bowled. Send a correction to change it.`);
  }
}

function validatePlay(play: Play, state: MatchState): void {
  const current = state.innings.length;
  const innings = state.innings[play.innings - 1];
  if (play.innings > current + 1) throw new Rejection('data.innings', `The next innings is number ${current + 1}.`);
  if (innings && innings.team !== play.team) {
    throw new Rejection('data.team', `Innings ${innings.number} belongs to ${innings.team}.`);
  }
  // Penalty runs may be awarded to a side that has finished batting.
  if (play.type === 'penalty') return;
  if (play.innings < current || innings?.closed) {
    throw new Rejection('data.innings', `Innings ${play.innings} is over.`);
  }
  if (play.type === 'close') return;
  validateBallAlone(play, 'data');
  if (innings) validateBallFollows(innings, play);
  if (play.wickets) validateWickets(step(state, play), play, 'data');
}

function validateCorrection(correction: Correction, history: readonly MatchEvent[]): void {
  const { target, ball } = correction;
  const original = history[target - 1];
  if (!original) throw new Rejection('data.target', `The log ends at sequence ${history.length}.`);
  if (original.type !== 'ball') {
    throw new Rejection('data.target', `Sequence ${target} is a ${original.type}. Only a ball can be corrected.`);
  }
  for (const key of ['innings', 'team'] as const) {
    if (ball[key] !== original[key]) {
      throw new Rejection(`data.ball.${key}`, `A correction cannot change the ${key}, which is ${original[key]}.`);
    }
  }
  validateBallAlone(ball, 'data.ball');
  validateWickets(fold([...history, correction]), ball, 'data.ball');
}

/** Free hits, over lengths and bowlers' quotas differ between forms of the game, so they are not validated. */
export function admit(input: unknown, state: MatchState, history: readonly MatchEvent[]): MatchEvent {
  const event = parseOrReject(matchEventSchema, input, 'data');
  if (event.type === 'correction') validateCorrection(event, history);
  else validatePlay(event, state);
  return event;
}
