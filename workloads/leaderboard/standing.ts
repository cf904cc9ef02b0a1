import { secondOf } from './calendar.ts';

/** 17 years of seconds. With 24 bits of score that is 53 bits, which a double holds exactly. */
export const SECONDS = 2 ** 29;
export const MAX_SCORE = 2 ** 24 - 1;
export const TOP = 100;

const PROVISIONAL_RANKS = 1000;
const PROVISIONAL_SECONDS = 15 * 60;

/** A player's best run on a board. */
export interface Standing {
  readonly player: string;
  readonly score: number;
  readonly second: number;
}

/** Higher for a higher score, and among equal scores for the earlier run. */
export function memberScoreOf({ score, second }: Omit<Standing, 'player'>): number {
  return score * SECONDS + (SECONDS - 1 - second);
}

export function standingOf(player: string, memberScore: number): Standing {
  return { player, score: Math.floor(memberScore / SECONDS), second: SECONDS - 1 - (memberScore % SECONDS) };
}

/** Best first. Within one second the later name leads, as in Redis. */
export function byRank(a: Standing, b: Standing): number {
  return b.score - a.score || a.second - b.second || (a.player < b.player ? 1 : -1);
}

export interface Place extends Standing {
  /** From 1. */
  readonly rank: number;
  /** Whether it is high and new enough that a moderator may still be looking at it. */
  readonly isProvisional: boolean;
}

/** This is called 100 times for each page, so it copies fields by name, which costs far less than a spread. */
export function placeOf({ player, score, second }: Standing, rank: number, nowMs: number): Place {
  const isProvisional = rank <= PROVISIONAL_RANKS && secondOf(nowMs) - second < PROVISIONAL_SECONDS;
  return { player, score, second, rank, isProvisional };
}
