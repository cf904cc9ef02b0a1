/** Ways of getting out that count in the bowler's figures. Only the striker can be out in these ways. */
const BOWLERS_KINDS = ['bowled', 'caught', 'caught and bowled', 'lbw', 'stumped', 'hit wicket'] as const;

/** Recorded as wickets are, but the batter is not out and may come back. */
const NOT_OUT_KINDS = ['retired hurt', 'retired not out'] as const;

export const WICKET_KINDS = [
  ...BOWLERS_KINDS,
  'run out',
  'obstructing the field',
  'handled the ball',
  'hit the ball twice',
  'timed out',
  'retired out',
  ...NOT_OUT_KINDS,
] as const;

export type WicketKind = (typeof WICKET_KINDS)[number];

export const ALL_OUT = 10;

export function isDismissal(wicket: { readonly kind: WicketKind }): boolean {
  return !NOT_OUT_KINDS.some((kind) => kind === wicket.kind);
}

export function isBowlersWicket(wicket: { readonly kind: WicketKind }): boolean {
  return BOWLERS_KINDS.some((kind) => kind === wicket.kind);
}
