import { isBowlersWicket, isDismissal } from './dismissals.ts';
import type { Ball } from './events.ts';
import type { Batter, Bowler, Innings } from './state.ts';

/** Whether the ball counts towards the over. */
export function isLegal(ball: Ball): boolean {
  return !ball.extras?.wides && !ball.extras?.noBalls;
}

/** A copy of a card with one player's line changed. A player who has no line yet starts from `blank`. */
function withLine<Line extends { readonly name: string }>(
  card: readonly Line[],
  blank: Line,
  change: (line: Line) => Line,
): readonly Line[] {
  if (!card.some((line) => line.name === blank.name)) return [...card, change(blank)];
  return card.map((line) => (line.name === blank.name ? change(line) : line));
}

function newBatter(name: string): Batter {
  return { name, runs: 0, balls: 0, fours: 0, sixes: 0, left: null };
}

/** A batter who had retired and is seen at the crease has come back. */
function atCrease(batter: Batter): Batter {
  return batter.left && !isDismissal({ kind: batter.left }) ? { ...batter, left: null } : batter;
}

function battingAfter(before: readonly Batter[], ball: Ball): readonly Batter[] {
  const boundary = ball.nonBoundary ? 0 : ball.runs;
  let card = withLine(before, newBatter(ball.batter), (batter) => ({
    ...atCrease(batter),
    runs: batter.runs + ball.runs,
    balls: batter.balls + (ball.extras?.wides ? 0 : 1),
    fours: batter.fours + Number(boundary === 4),
    sixes: batter.sixes + Number(boundary === 6),
  }));
  card = withLine(card, newBatter(ball.nonStriker), atCrease);
  for (const { player, kind } of ball.wickets ?? []) {
    card = withLine(card, newBatter(player), (batter) => ({ ...batter, left: kind }));
  }
  return card;
}

/** Byes, leg byes and penalties are not the bowler's fault. */
function bowlingAfter(before: readonly Bowler[], ball: Ball): readonly Bowler[] {
  return withLine(before, { name: ball.bowler, balls: 0, runs: 0, wickets: 0 }, (bowler) => ({
    name: bowler.name,
    balls: bowler.balls + Number(isLegal(ball)),
    runs: bowler.runs + ball.runs + (ball.extras?.wides ?? 0) + (ball.extras?.noBalls ?? 0),
    wickets: bowler.wickets + (ball.wickets ?? []).filter(isBowlersWicket).length,
  }));
}

/** The innings after one more ball, but for its run rates. */
export function scoreBall(innings: Innings, ball: Ball): Innings {
  const { wides = 0, noBalls = 0, byes = 0, legByes = 0, penalty = 0 } = ball.extras ?? {};
  const scored = ball.runs + wides + noBalls + byes + legByes + penalty;
  const runs = innings.runs + scored;
  const legal = isLegal(ball);
  const fallen = (ball.wickets ?? [])
    .filter(isDismissal)
    .map(({ player }) => ({ player, runs, over: ball.over, ball: ball.ball }));
  const { extras, partnership } = innings;
  return {
    ...innings,
    runs,
    wickets: innings.wickets + fallen.length,
    balls: innings.balls + Number(legal),
    target: ball.target ? { runs: ball.target.runs, balls: ball.target.balls } : innings.target,
    extras: {
      wides: extras.wides + wides,
      noBalls: extras.noBalls + noBalls,
      byes: extras.byes + byes,
      legByes: extras.legByes + legByes,
      penalty: extras.penalty + penalty,
    },
    partnership: ball.wickets?.length
      ? { runs: 0, balls: 0 }
      : { runs: partnership.runs + scored, balls: partnership.balls + Number(legal) },
    lastBall: { over: ball.over, ball: ball.ball, legal },
    // A wide does not use up a free hit.
    freeHit: noBalls > 0 ? !ball.noFreeHit : innings.freeHit && !legal,
    superOver: innings.superOver || ball.superOver === true,
    batting: battingAfter(innings.batting, ball),
    bowling: bowlingAfter(innings.bowling, ball),
    fallOfWickets: [...innings.fallOfWickets, ...fallen],
  };
}
