import { ALL_OUT } from '../dismissals.ts';
import type { Innings, MatchState } from '../state.ts';

const SUPER_OVER = { wickets: 2, balls: 6 } as const;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const wicketsLeft = ({ wickets, superOver }: Innings): number => (superOver ? SUPER_OVER.wickets : ALL_OUT) - wickets;
const runsOf = (all: readonly Innings[], team: string): number =>
  all.reduce((runs, innings) => runs + (innings.team === team ? innings.runs : 0), 0);

export function isChaseOver(innings: Innings, target: Innings['target'] = innings.target): boolean {
  if (target === null) return false;
  return innings.runs >= target.runs || innings.balls >= target.balls || wicketsLeft(innings) <= 0;
}

/** What a side needs to win. The events state it only for the chase in a match of limited overs. */
function targetOf({ target, superOver, team }: Innings, earlier: readonly Innings[]): Innings['target'] {
  const opponent = earlier.at(-1);
  if (target !== null || opponent === undefined) return target;
  if (superOver) {
    const batsSecond = earlier.filter((innings) => innings.superOver).length % 2 === 1;
    return batsSecond ? { runs: opponent.runs + 1, balls: SUPER_OVER.balls } : null;
  }
  if (earlier.length !== 3 || earlier.some((innings) => innings.target !== null)) return null;
  return { runs: runsOf(earlier, opponent.team) - runsOf(earlier, team) + 1, balls: Infinity };
}

/** In a match of two innings each, a side that is out twice and still behind has lost. */
function inningsDefeat(last: Innings, earlier: readonly Innings[]): string | undefined {
  if (earlier.length !== 2) return undefined;
  const firstThree = [...earlier, last];
  const other = firstThree.find(({ team }) => team !== last.team);
  if (other === undefined || wicketsLeft(last) > 0) return undefined;
  if (firstThree.some(({ target, superOver }) => target !== null || superOver)) return undefined;
  const lead = runsOf(firstThree, other.team) - runsOf(firstThree, last.team);
  return lead > 0 ? `${other.team} won by an innings and ${counted(lead, 'run')}` : undefined;
}

/** How the match ended, if it ended with this innings. */
function outcomeOf(innings: Innings, earlier: readonly Innings[]): string | undefined {
  const opponent = earlier.at(-1)?.team;
  const target = targetOf(innings, earlier);
  if (target === null || opponent === undefined) return inningsDefeat(innings, earlier);
  if (!isChaseOver(innings, target)) return innings.closed === 'abandoned' ? 'The match was abandoned' : undefined;
  const runsShort = target.runs - 1 - innings.runs;
  if (runsShort === 0) return innings.superOver ? 'The super over was tied' : 'The match was tied';
  if (innings.superOver) return `${runsShort < 0 ? innings.team : opponent} won the super over`;
  if (runsShort < 0) return `${innings.team} won by ${counted(wicketsLeft(innings), 'wicket')}`;
  return `${opponent} won by ${counted(runsShort, 'run')}`;
}

/** The latest result. Generated play goes straight on to another match, during which the last result stays in view. */
export function resultOf({ innings: all }: MatchState): string | undefined {
  for (const [at, innings] of [...all.entries()].reverse()) {
    const outcome = outcomeOf(innings, all.slice(0, at));
    if (outcome === undefined) continue;
    const isSameMatch = all.slice(at + 1).every(({ superOver }) => superOver);
    return isSameMatch ? outcome : `Last match: ${outcome}`;
  }
  return undefined;
}
