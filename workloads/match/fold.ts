import { isDismissal } from './dismissals.ts';
import type { Ball, Correction, MatchEvent } from './events.ts';
import { BEFORE_PLAY, type MatchState, type Reversal } from './state.ts';
import { step } from './step.ts';

function dismisses(ball: Ball, player: string): boolean {
  return (ball.wickets ?? []).some((wicket) => wicket.player === player && isDismissal(wicket));
}

/** A correction adds a reversal for each wicket that it takes away, and withdraws one for each that it puts back. */
function reversalsAfter(before: readonly Reversal[], replaced: Ball, correction: Correction): readonly Reversal[] {
  const { target, ball, reason, scorer } = correction;
  const kept = before.filter((reversal) => reversal.target !== target || !dismisses(ball, reversal.player));
  const added = (replaced.wickets ?? [])
    .filter((wicket) => isDismissal(wicket) && !dismisses(ball, wicket.player))
    .map(({ player, kind }) => ({ target, innings: replaced.innings, player, kind, reason, scorer }));
  return [...kept, ...added];
}

/** The authority: puts each ball's latest version in its place, then plays the match from the start. */
export function fold(history: readonly MatchEvent[], earlier: MatchState = BEFORE_PLAY): MatchState {
  const resolved = [...history];
  let { corrections, reversals } = earlier;
  for (const event of history) {
    if (event.type !== 'correction') continue;
    const replaced = resolved[event.target - 1];
    if (replaced?.type !== 'ball') throw new Error(`The log corrects sequence ${event.target}, which is not a ball.`);
    resolved[event.target - 1] = event.ball;
    reversals = reversalsAfter(reversals, replaced, event);
    corrections++;
  }
  return resolved.filter((event) => event.type !== 'correction').reduce(step, { ...earlier, corrections, reversals });
}

export function needsHistory(input: unknown): boolean {
  return typeof input === 'object' && input !== null && 'type' in input && input.type === 'correction';
}

/** A correction can change every partnership and fall of wicket after it, so it alone costs a full fold. */
export function advance(state: MatchState, event: MatchEvent, history: readonly MatchEvent[]): MatchState {
  return event.type === 'correction' ? fold(history) : step(state, event);
}
