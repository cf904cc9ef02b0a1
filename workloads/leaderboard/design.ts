import type { Fact } from './facts.ts';

export interface LeaderboardOptions {
  readonly players: number;
  readonly shards: number;
  readonly shardPoints: number;
}

/** The applier's choices. */
export interface LeaderboardDesign {
  /** The body of the Lua function `place(board, player, value)`, which says whether the board changed. */
  readonly placeLua: string;
  /** What the applier is given of a batch that is read back from the log. */
  replayed(facts: readonly Fact[]): readonly Fact[];
}

export const design: LeaderboardDesign = {
  placeLua: `
    local to = shardOf(value)
    for shard = shards - 1, 0, -1 do
      if shard > to and redis.call('ZSCORE', key(board, shard), player) then return false end
      if shard < to then redis.call('ZREM', key(board, shard), player) end
    end
    return redis.call('ZADD', key(board, to), 'GT', 'CH', value, player) == 1`,
  replayed: (facts) => facts,
};
