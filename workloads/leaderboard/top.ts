import { foldedTopic } from '../folded-topic.ts';
import { weekOf } from './calendar.ts';
import { ALL_TIME, weeklyBoard } from './facts.ts';
import { byRank, type Standing } from './standing.ts';

/** The boards that can be read and watched. Topics take them in turn. */
export const VIEWS = ['weekly', 'all-time'] as const;
export type View = (typeof VIEWS)[number];

export const viewOf = (index: number): View => VIEWS[index % VIEWS.length] ?? 'weekly';

export const boardOf = (view: View, nowMs: number): string =>
  view === 'weekly' ? weeklyBoard(weekOf(nowMs)) : ALL_TIME;

/** What a spectator shows, best first. */
export type Top = readonly Standing[];

/** Ranks are not sent, since one new entry would change all those below it. */
export interface Diff {
  /** The position of the log that it brings the top to. */
  readonly through: number;
  readonly entered: readonly Standing[];
  readonly left: readonly string[];
}

export function diffOf(before: Top, after: Top, through: number): Diff {
  const old = new Map(before.map((standing) => [standing.player, standing]));
  const entered = after.filter(({ player, score, second }) => {
    const was = old.get(player);
    old.delete(player);
    return was?.score !== score || was.second !== second;
  });
  return { through, entered, left: [...old.keys()] };
}

export interface Shown {
  readonly through: number;
  readonly top: Top;
}

function advance({ top }: Shown, { through, entered, left }: Diff): Shown {
  const gone = new Set([...left, ...entered.map(({ player }) => player)]);
  return { through, top: [...top.filter(({ player }) => !gone.has(player)), ...entered].sort(byRank) };
}

export const { rules, viewer } = foldedTopic({ through: 0, top: [] }, advance);
