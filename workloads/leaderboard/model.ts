import { ALL_TIME, type Fact, weeklyBoard } from './facts.ts';
import { byRank, type Standing } from './standing.ts';

/** Each board that any run was meant for, best first. The authority: it knows nothing of Redis or member scores. */
export function boardsOf(facts: readonly Fact[]): Map<string, Standing[]> {
  const banned = new Set<string>();
  const removed = new Set<string>();
  for (const fact of facts) {
    if (fact.kind === 'ban') banned.add(fact.player);
    if (fact.kind === 'removal') removed.add(`${fact.player} ${fact.runId}`);
  }
  const boards = new Map<string, Map<string, Standing>>();
  for (const fact of facts) {
    if (fact.kind !== 'run') continue;
    const { player, runId, score, second, week } = fact;
    const counts = !banned.has(player) && !removed.has(`${player} ${runId}`);
    for (const board of week === null ? [ALL_TIME] : [ALL_TIME, weeklyBoard(week)]) {
      const bests = boards.get(board) ?? new Map<string, Standing>();
      boards.set(board, bests);
      const [run, best] = [{ player, score, second }, bests.get(player)];
      if (counts && (best === undefined || byRank(run, best) < 0)) bests.set(player, run);
    }
  }
  return new Map([...boards].map(([board, bests]) => [board, [...bests.values()].sort(byRank)]));
}
