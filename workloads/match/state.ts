import type { WicketKind } from './dismissals.ts';
import type { Close } from './events.ts';

// States are compared as JSON text. So every key is always present, null standing for "none", and players are listed
// in arrays, in order of appearance, since an object would reorder a name like "11" and lose one like "__proto__".

export interface Batter {
  readonly name: string;
  readonly runs: number;
  readonly balls: number;
  readonly fours: number;
  readonly sixes: number;
  /** How the batter left the field, which for `retired hurt` is not out. */
  readonly left: WicketKind | null;
}

export interface Bowler {
  readonly name: string;
  readonly balls: number;
  readonly runs: number;
  readonly wickets: number;
}

export interface Extras {
  readonly wides: number;
  readonly noBalls: number;
  readonly byes: number;
  readonly legByes: number;
  readonly penalty: number;
}

export interface FallOfWicket {
  readonly player: string;
  readonly runs: number;
  readonly over: number;
  readonly ball: number;
}

export interface Innings {
  readonly number: number;
  readonly team: string;
  readonly runs: number;
  readonly wickets: number;
  /** Legal balls. */
  readonly balls: number;
  /** Both rates are runs per six legal balls. */
  readonly runRate: number | null;
  readonly requiredRate: number | null;
  readonly target: { readonly runs: number; readonly balls: number } | null;
  readonly extras: Extras;
  readonly partnership: { readonly runs: number; readonly balls: number };
  readonly lastBall: { readonly over: number; readonly ball: number; readonly legal: boolean } | null;
  /** Whether the next ball is one. */
  readonly freeHit: boolean;
  readonly superOver: boolean;
  readonly closed: Close['reason'] | null;
  readonly batting: readonly Batter[];
  readonly bowling: readonly Bowler[];
  readonly fallOfWickets: readonly FallOfWicket[];
}

/** A wicket that a correction took away. */
export interface Reversal {
  /** The ball's sequence. */
  readonly target: number;
  readonly innings: number;
  readonly player: string;
  readonly kind: WicketKind;
  readonly reason: string;
  readonly scorer: string;
}

export interface MatchState {
  readonly innings: readonly Innings[];
  readonly corrections: number;
  readonly reversals: readonly Reversal[];
}

export const BEFORE_PLAY: MatchState = { innings: [], corrections: 0, reversals: [] };

export function newInnings(number: number, team: string): Innings {
  return {
    number,
    team,
    runs: 0,
    wickets: 0,
    balls: 0,
    runRate: null,
    requiredRate: null,
    target: null,
    extras: { wides: 0, noBalls: 0, byes: 0, legByes: 0, penalty: 0 },
    partnership: { runs: 0, balls: 0 },
    lastBall: null,
    freeHit: false,
    superOver: false,
    closed: null,
    batting: [],
    bowling: [],
    fallOfWickets: [],
  };
}
