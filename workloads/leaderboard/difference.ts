import { isDeepStrictEqual } from 'node:util';
import type { Fact } from './facts.ts';
import type { Standing } from './standing.ts';

interface Compared {
  readonly board: string;
  readonly found: readonly Standing[];
  readonly right: readonly Standing[];
}

const standingWords = (standing: Standing | undefined): string =>
  standing === undefined ? 'nobody' : `${standing.player} with ${standing.score}`;

/** The first rank at which a board is wrong, and when the facts that decide it were sent. */
export function firstDifference(
  { board, found, right }: Compared,
  facts: readonly Fact[],
  timeOf: (epochMs: number) => string,
): string {
  const differing = right.findIndex((standing, index) => !isDeepStrictEqual(found[index], standing));
  const at = differing === -1 ? right.length : differing;
  // A standing that the model has further down only moved up, so the one that is missing above it is the wrong one.
  const hasMovedUp = right.some((standing) => isDeepStrictEqual(standing, found[at]));
  const player = ((hasMovedUp ? undefined : found[at]) ?? right[at])?.player;
  const own = facts.filter((fact) => fact.player === player);
  const runOf = (standings: readonly Standing[], verb: string): string[] => {
    const standing = standings.find((each) => each.player === player);
    const run = own.find(
      (fact) => fact.kind === 'run' && fact.score === standing?.score && fact.second === standing.second,
    );
    if (run?.kind !== 'run') return [];
    const removal = own.find((fact) => fact.kind === 'removal' && fact.runId === run.runId);
    return [
      `${verb} ${run.score} (sent at ${timeOf(run.sentAt)}${removal ? `, removed at ${timeOf(removal.sentAt)}` : ''})`,
    ];
  };
  const ban = own.find(({ kind }) => kind === 'ban');
  const story = [
    ...runOf(found, 'is shown with'),
    ...runOf(right, 'should have'),
    ...(ban ? [`was banned at ${timeOf(ban.sentAt)}`] : []),
  ];
  const rank = `rank ${at + 1} of ${board} has ${standingWords(found[at])}, and should have ${standingWords(right[at])}`;
  return story.length === 0 ? rank : `${rank}. ${player} ${story.join(' and ')}`;
}
