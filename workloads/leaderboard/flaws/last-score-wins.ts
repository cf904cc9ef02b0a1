import type { Flaw } from '../../../stack-api/workload.ts';
import type { LeaderboardDesign } from '../design.ts';

export const lastScoreWins: Flaw<LeaderboardDesign> = {
  description: "A plain ZADD, so a player's latest run replaces their best",
  caughtBy: 'leaderboard',
  design: (sound) => ({
    ...sound,
    placeLua: `
      erase(board, player)
      return redis.call('ZADD', key(board, shardOf(value)), value, player) == 1`,
  }),
};
