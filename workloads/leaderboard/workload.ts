import { count } from '../../contract/quantity-schemas.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import { audit } from './audit.ts';
import { design, type LeaderboardDesign, type LeaderboardOptions } from './design.ts';
import { driver, type Sent } from './driver.ts';
import { engine } from './engine.ts';
import { lastScoreWins } from './flaws/last-score-wins.ts';
import { replayRevivesCheater } from './flaws/replay-revives-cheater.ts';
import { type Diff, rules, type Shown, viewer } from './top.ts';

const MAX_SHARDS = 64;

const target = {
  players: count.default(20_000).describe('How many players the runs are drawn from. Default 20000.'),
  shards: count
    .refine((shards) => shards <= MAX_SHARDS, `the limit is ${MAX_SHARDS}`)
    .default(1)
    .describe('How many sorted sets each board is split into, by score. Default 1.'),
  shardPoints: count.default(250_000).describe('The range of scores of each shard but the highest. Default 250000.'),
};

export const leaderboard: ServedWorkload<Shown, Diff, LeaderboardOptions, LeaderboardDesign, Sent> = {
  description: 'Weekly and all-time best scores in Redis, with spectators of the top 100',
  // The design gives a rate of runs and no audience, so reports compare the spectators with nothing.
  designViewers: 0,
  keys: { target },
  services: { engine },
  design,
  needsRedis: true,
  holdsChanges: true,
  latestOnly: false,
  rules,
  viewer,
  requests: ['runs', 'cheats', 'top', 'pages'],
  driver,
  audit,
  checks: {
    boardEqualsModel: { kind: 'rule', description: "Each board in Redis is the model's, rank for rank" },
    topEqualsModel: { kind: 'rule', description: "Each topic's last top 100 is the model's" },
    acceptedLogged: { kind: 'rule', description: 'The log has each accepted run, ban and removal' },
    impossibleNotLogged: { kind: 'rule', description: 'The log has no impossible run' },
    rightReceipt: { kind: 'rule', description: 'A receipt has the right status, and a best no lower than its run' },
    pageInOrder: { kind: 'rule', description: 'A page of a board has consecutive ranks, best first' },
    freshTop: { kind: 'share', description: 'Reads of the top 100 that were neither stale nor empty' },
    ranked: { kind: 'share', description: 'Accepted runs that were answered from the boards, and not left pending' },
    rebuildMs: { kind: 'amount', description: 'From an empty Redis to boards that are level with the log, in ms' },
    outageMs: { kind: 'amount', description: 'From the first failed call to Redis until ranks are given again, in ms' },
  },
  flaws: { 'last-score-wins': lastScoreWins, 'replay-revives-cheater': replayRevivesCheater },
};
