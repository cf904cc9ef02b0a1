import { Rejection } from '../../stack-api/workload.ts';
import type { Outcome } from './boards.ts';
import type { RunFact } from './facts.ts';
import { type Place, placeOf, standingOf, TOP } from './standing.ts';

export const PATHS = {
  tickets: '/v1/tickets',
  runs: '/v1/runs',
  bans: '/v1/bans',
  removals: '/v1/removals',
  board: (view: string): string => `/v1/boards/${view}`,
} as const;

export const LAST_RANK = 10_000;

export interface Receipt {
  /** A `pending` run is in the log, and is ranked once the boards are rebuilt. */
  readonly status: 'ranked' | 'season-closed' | 'excluded' | 'pending';
  /** The player's best, which need not be this run. */
  readonly weekly: Place | null;
  readonly allTime: Place | null;
}

export interface BoardPage {
  /** Whether the page may be out of date. Only the cached top can be, while the boards are behind the log. */
  readonly isStale: boolean;
  readonly places: readonly Place[];
}

export function receiptOf({ player, week }: RunFact, outcome: Outcome | undefined, nowMs: number): Receipt {
  if (outcome === undefined) return { status: 'pending', weekly: null, allTime: null };
  const [counts, allTimeRank, allTime, weeklyRank, weekly] = outcome;
  const place = (rank: number, memberScore: string): Place | null =>
    rank === 0 ? null : placeOf(standingOf(player, Number(memberScore)), rank, nowMs);
  const counted = week === null ? 'season-closed' : 'ranked';
  return {
    status: counts ? counted : 'excluded',
    weekly: place(weeklyRank, weekly),
    allTime: place(allTimeRank, allTime),
  };
}

/** A page that would pass the last rank is cut short there. */
export function pagingOf(query: URLSearchParams): { from: number; count: number } {
  function read(field: string, fallback: number, most: number): number {
    const text = query.get(field) ?? `${fallback}`;
    if (!/^[1-9]\d*$/.test(text) || Number(text) > most)
      throw new Rejection(field, `It must be a whole number from 1 to ${most}.`);
    return Number(text);
  }
  const from = read('from', 1, LAST_RANK);
  return { from, count: Math.min(read('count', TOP, TOP), LAST_RANK - from + 1) };
}
