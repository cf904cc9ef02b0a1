import type { Flaw } from '../../../stack-api/workload.ts';
import type { LeaderboardDesign } from '../design.ts';

export const replayRevivesCheater: Flaw<LeaderboardDesign> = {
  description: 'Bans and removals act only on the live board, so a rebuild from the log brings cheats back',
  caughtBy: 'leaderboard',
  design: (sound) => ({ ...sound, replayed: (facts) => facts.filter(({ kind }) => kind === 'run') }),
};
