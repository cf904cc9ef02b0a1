import type { Play } from './events.ts';
import { scoreBall } from './score-ball.ts';
import { type Innings, type MatchState, newInnings } from './state.ts';

/** More than any real match has. A long generated one keeps only the totals of older innings, so snapshots stay small. */
const INNINGS_WITH_CARDS = 12;

function perSixBalls(runs: number, balls: number): number | null {
  return balls > 0 ? Math.round((runs * 600) / balls) / 100 : null;
}

function withRates(innings: Innings): Innings {
  const { runs, balls, target } = innings;
  return {
    ...innings,
    runRate: perSixBalls(runs, balls),
    requiredRate: target && target.runs > runs ? perSixBalls(target.runs - runs, target.balls - balls) : null,
  };
}

function inningsAfter(innings: Innings, play: Play): Innings {
  switch (play.type) {
    case 'ball':
      return scoreBall(innings, play);
    case 'penalty':
      return {
        ...innings,
        runs: innings.runs + play.runs,
        extras: { ...innings.extras, penalty: innings.extras.penalty + play.runs },
      };
    case 'close':
      return { ...innings, closed: play.reason };
  }
}

function withNewInnings(all: readonly Innings[], play: Play): readonly Innings[] {
  const aged = all.length - INNINGS_WITH_CARDS;
  return [
    ...all.map((innings, at) => (at === aged ? { ...innings, batting: [], bowling: [], fallOfWickets: [] } : innings)),
    newInnings(play.innings, play.team),
  ];
}

/** The match after one more play. It validates nothing: a viewer that skips or repeats a play just gets another state. */
export function step(state: MatchState, play: Play): MatchState {
  const isPlayed = (innings: Innings): boolean => innings.number === play.innings;
  const all = state.innings.some(isPlayed) ? state.innings : withNewInnings(state.innings, play);
  return {
    ...state,
    innings: all.map((innings) => (isPlayed(innings) ? withRates(inningsAfter(innings, play)) : innings)),
  };
}
