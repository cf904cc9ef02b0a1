import type { Redis } from 'ioredis';
import type { LeaderboardOptions } from './design.ts';
import { type Fact, weeklyBoard } from './facts.ts';
import { applyScript, READ_SCRIPT, THROUGH_KEY } from './scripts.ts';
import { memberScoreOf, type Standing, standingOf } from './standing.ts';

type Sharding = Pick<LeaderboardOptions, 'shards' | 'shardPoints'>;

/** What the script says of a run. A rank of 0 is no place. */
export type Outcome = readonly [
  counts: 0 | 1,
  allTimeRank: number,
  allTime: string,
  weeklyRank: number,
  weekly: string,
];

export interface Range {
  readonly board: string;
  /** The first rank to read. */
  readonly from: number;
  readonly count: number;
  /** A position of the log, for `changedAtMs`. */
  readonly changedAfter?: number;
}

export interface Page {
  /** The position of the log that it shows. */
  readonly through: number;
  readonly standings: readonly Standing[];
  /** When the oldest request was due that changed the top after `changedAfter`. Infinity if none did. */
  readonly changedAtMs: number;
}

function argumentsOf(fact: Fact): string[] {
  const ofAny = [fact.player, `${fact.sentAt}`];
  if (fact.kind === 'ban') return ofAny;
  if (fact.kind === 'removal') return [...ofAny, fact.runId];
  return [...ofAny, fact.runId, `${memberScoreOf(fact)}`, fact.week === null ? '' : weeklyBoard(fact.week)];
}

/** The boards in Redis. Each call is one atomic script, which rejects if Redis lacks a part of the log that it needs. */
export class Boards {
  readonly #redis: Redis;
  readonly #sharding: Sharding;
  readonly #applyScript: string;

  constructor(redis: Redis, sharding: Sharding, placeLua: string) {
    this.#redis = redis;
    this.#sharding = sharding;
    this.#applyScript = applyScript(placeLua);
  }

  async through(): Promise<number> {
    return Number(await this.#redis.get(THROUGH_KEY));
  }

  /** Only the outcomes of runs mean anything. */
  async apply(position: number, facts: readonly Fact[]): Promise<Outcome[]> {
    return JSON.parse(await this.#apply(position, facts, 'answers'));
  }

  /** Applies a batch from a replay, whose outcomes nobody needs. */
  async reapply(position: number, facts: readonly Fact[]): Promise<void> {
    await this.#apply(position, facts, 'silence');
  }

  async read({ board, from, count, changedAfter }: Range, atLeast: number): Promise<Page> {
    const range = [board, from - 1, count, changedAfter ?? '+inf'];
    const [through, rows, causes] = await this.#call<[number, string[], string[]]>(READ_SCRIPT, atLeast, range);
    const standings: Standing[] = [];
    for (let at = 0; at < rows.length; at += 2) standings.push(standingOf(rows[at] ?? '', Number(rows[at + 1])));
    const changedAtMs = causes.reduce((oldest, cause) => Math.min(oldest, Number.parseFloat(cause)), Infinity);
    return { through, standings, changedAtMs };
  }

  /** Live writes and replays both go through this one script. */
  #apply(position: number, facts: readonly Fact[], reply: 'answers' | 'silence'): Promise<string> {
    return this.#call(this.#applyScript, position - 1, [position, JSON.stringify(facts.map(argumentsOf)), reply]);
  }

  async #call<Reply>(script: string, atLeast: number, rest: readonly (string | number)[]): Promise<Reply> {
    const { shards, shardPoints } = this.#sharding;
    const reply = await this.#redis.eval(script, 0, shards, shardPoints, atLeast, ...rest);
    if (reply === null) throw new Error(`Redis does not have the log through position ${atLeast}.`);
    return reply as Reply;
  }
}
