import type { MatchState, Reversal } from '../state.ts';

export interface Headline {
  readonly kind: 'wicket' | 'reversal';
  readonly title: string;
  readonly detail: string;
}

export function describeReversal({ player, kind, reason, scorer }: Reversal): string {
  return `${player} was given out (${kind}), and is not out. ${scorer}: ${reason}`;
}

/** The news between two pictures. A wicket count that falls must never look like a glitch, so a reversal leads. */
export function headlineOf(before: MatchState, after: MatchState): Headline | undefined {
  const reversal = after.reversals.findLast(
    ({ target, player }) => !before.reversals.some((known) => known.target === target && known.player === player),
  );
  if (reversal) return { kind: 'reversal', title: 'Wicket reversed', detail: describeReversal(reversal) };

  const innings = after.innings.at(-1);
  const fall = innings?.fallOfWickets.at(-1);
  const wicketsBefore = before.innings.find(({ number }) => number === innings?.number)?.wickets ?? 0;
  if (!innings || !fall || innings.wickets <= wicketsBefore) return undefined;
  const batter = innings.batting.find(({ name }) => name === fall.player);
  const how = batter ? `, ${batter.left} for ${batter.runs}` : '';
  return { kind: 'wicket', title: 'Wicket', detail: fall.player + how };
}
