import type { Random } from '../../contract/random.ts';
import { ALL_OUT, type WicketKind } from './dismissals.ts';
import type { Ball, Correction, MatchEvent } from './events.ts';
import { advance } from './fold.ts';
import { isLegal } from './score-ball.ts';
import { BEFORE_PLAY, type Innings, type MatchState, newInnings } from './state.ts';

interface Side {
  readonly team: string;
  /** In batting order. The last five bowl. */
  readonly players: readonly string[];
}

const HOME: Side = {
  team: 'Northbridge',
  players: [
    'Marlow',
    'Desai',
    'Okafor',
    'Whitlock',
    'Perera',
    'Kessler',
    'Rahimi',
    'Thorne',
    'Naidoo',
    'Gale',
    'Batiste',
  ],
};
const AWAY: Side = {
  team: 'Southhaven',
  players: [
    'Ashdown',
    'Menon',
    'Tuala',
    'Fairlie',
    'Hasan',
    'Botha',
    'Qureshi',
    'Lindo',
    'Mutasa',
    'Delany',
    'Harcourt',
  ],
};

const BALLS_PER_OVER = 6;
const BALLS_PER_INNINGS = 50 * BALLS_PER_OVER;
const BOWLERS = 5;

type Outcome = Pick<Ball, 'runs' | 'extras' | 'wickets'>;

/** Each outcome, as many times as it comes in a hundred balls. */
const OUTCOMES: readonly Outcome[] = (
  [
    [45, { runs: 0 }],
    [31, { runs: 1 }],
    [7, { runs: 2 }],
    [1, { runs: 3 }],
    [8, { runs: 4 }],
    [2, { runs: 6 }],
    [3, { runs: 0, extras: { wides: 1 } }],
    [1, { runs: 1, extras: { noBalls: 1 } }],
    [1, { runs: 0, extras: { byes: 4 } }],
    [1, { runs: 0, extras: { legByes: 1 } }],
  ] satisfies [number, Outcome][]
).flatMap(([times, outcome]) => Array<Outcome>(times).fill(outcome));

const DISMISSALS: readonly WicketKind[] = ['caught', 'caught', 'caught', 'bowled', 'lbw', 'stumped', 'run out'];

function cycle<Item>(items: readonly Item[], index: number): Item {
  return items[index % items.length] as Item;
}

function isOver({ wickets, balls, runs, target }: Innings): boolean {
  return wickets >= ALL_OUT || balls >= BALLS_PER_INNINGS || (target !== null && runs >= target.runs);
}

/**
 * Fifty-over innings, a total and then a chase, for as long as balls are asked for. Who bats is read from the score,
 * as the first two in the order who are not out, so a reprieved batter comes back and their stand-in waits again.
 */
export class GeneratedMatch {
  readonly #random: Random;
  readonly #history: MatchEvent[] = [];
  readonly #standingWickets: { sequence: number; ball: Ball }[] = [];
  #state: MatchState = BEFORE_PLAY;
  #changesOfEnd = 0;

  constructor(random: Random) {
    this.#random = random;
  }

  bowl(takesWicket: boolean): Ball {
    const innings = this.#inningsInPlay();
    const [batting, fielding] = innings.number % 2 === 1 ? [HOME, AWAY] : [AWAY, HOME];
    const pair = batting.players
      .filter((name) => !innings.fallOfWickets.some(({ player }) => player === name))
      .slice(0, 2);
    const over = Math.floor(innings.balls / BALLS_PER_OVER);
    const batter = cycle(pair, this.#changesOfEnd);
    const ball: Ball = {
      type: 'ball',
      innings: innings.number,
      team: innings.team,
      over,
      ball: (innings.balls % BALLS_PER_OVER) + 1,
      batter,
      nonStriker: cycle(pair, this.#changesOfEnd + 1),
      bowler: cycle(fielding.players.slice(-BOWLERS), over),
      ...(takesWicket ? this.#dismissal(batter, innings.freeHit) : this.#pick(OUTCOMES)),
      ...(innings.target && !innings.lastBall && { target: innings.target }),
    };
    this.#record(ball);
    if (takesWicket) this.#standingWickets.push({ sequence: this.#history.length, ball });
    this.#changesOfEnd +=
      ball.runs + (ball.extras?.legByes ?? 0) + Number(isLegal(ball) && ball.ball === BALLS_PER_OVER);
    return ball;
  }

  /** Reverses the latest wicket that still stands, if there is one. */
  reverse(): Correction | undefined {
    const wicket = this.#standingWickets.pop();
    if (!wicket) return undefined;
    const { wickets: _reversed, ...ball } = wicket.ball;
    const correction: Correction = {
      type: 'correction',
      target: wicket.sequence,
      ball,
      reason: 'Not out on review',
      scorer: 'Third umpire',
    };
    this.#record(correction);
    return correction;
  }

  #inningsInPlay(): Innings {
    const last = this.#state.innings.at(-1);
    if (last && !isOver(last)) return last;
    const number = this.#state.innings.length + 1;
    if (!last || number % 2 === 1) return newInnings(number, HOME.team);
    return { ...newInnings(number, AWAY.team), target: { runs: last.runs + 1, balls: BALLS_PER_INNINGS } };
  }

  #dismissal(player: string, freeHit: boolean): Outcome {
    return { runs: 0, wickets: [{ player, kind: freeHit ? 'run out' : this.#pick(DISMISSALS) }] };
  }

  #pick<Item>(items: readonly Item[]): Item {
    return cycle(items, Math.floor(this.#random() * items.length));
  }

  #record(event: MatchEvent): void {
    this.#history.push(event);
    this.#state = advance(this.#state, event, this.#history);
  }
}
