import { Redis } from 'ioredis';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { receiptOf } from './api.ts';
import { Boards } from './boards.ts';
import { design } from './design.ts';
import { reorderedWithRetries, someFacts } from './facts.fixture.ts';
import { boardsOf } from './model.ts';
import { startTestRedis } from './redis.fixture.ts';

const redis = new Redis((await startTestRedis()).url);
afterAll(() => redis.disconnect());
beforeEach(() => redis.flushall());

const boardsWith = (shards) => new Boards(redis, { shards, shardPoints: 100 }, design.placeLua);
const run = (player, score, sentAt) => ({
  kind: 'run',
  player,
  runId: `r${sentAt}`,
  score,
  second: 0,
  week: 1,
  sentAt,
});

test.each([1, 2, 5])("any order and any retries give the model's boards and pages, on %i shards", async (shards) => {
  const boards = boardsWith(shards);
  for (let seed = 1; seed <= 10; seed++) {
    await redis.flushall();
    const facts = reorderedWithRetries(someFacts(seed), seed + shards);
    for (let position = 1; facts.length > 0; position++)
      await boards[position % 2 ? 'apply' : 'reapply'](position, facts.splice(0, 100));
    for (const [board, standings] of boardsOf(someFacts(seed)))
      for (const [from, count] of [
        [1, 100],
        [5, 30],
        [33, 1],
        [90, 5],
      ]) {
        const page = await boards.read({ board, from, count }, 0);
        expect(page.standings, `seed ${seed}, ${board}`).toEqual(standings.slice(from - 1, from - 1 + count));
      }
  }
});

test.each([1, 5])("each run is answered with the model's ranks at that moment, on %i shards", async (shards) => {
  const facts = someFacts(1);
  const outcomes = await boardsWith(shards).apply(1, facts);
  for (const [index, fact] of facts.entries()) {
    if (fact.kind !== 'run') continue;
    const model = boardsOf(facts.slice(0, index + 1));
    function placeOn(board) {
      const at = model.get(board)?.findIndex(({ player }) => player === fact.player) ?? -1;
      return at < 0 ? null : { ...model.get(board)[at], rank: at + 1 };
    }
    expect(receiptOf(fact, outcomes[index], 0)).toMatchObject({
      weekly: placeOn(`week-${fact.week}`),
      allTime: placeOn('all-time'),
    });
  }
});

test('boards that lack a part of the log take no later part, and give no page', async () => {
  const boards = boardsWith(1);
  await expect(boards.apply(2, [run('ann', 1, 1)])).rejects.toThrow('through position 1');
  await expect(boards.read({ board: 'all-time', from: 1, count: 1 }, 1)).rejects.toThrow('through position 1');
  expect(await redis.dbsize()).toBe(0);
});

test('a change of the top dates from the oldest request that changed it', async () => {
  const boards = boardsWith(1);
  const changedAfter = async (position) =>
    (await boards.read({ board: 'week-1', from: 1, count: 100, changedAfter: position }, 0)).changedAtMs;
  await boards.apply(
    1,
    Array.from({ length: 100 }, (_, index) => run(`p${index}`, 50, 1000 + index)),
  );
  await boards.apply(2, [run('low', 1, 2000), run('p0', 2, 2001), run('p1', 60, 2003), run('new', 70, 2002.5)]);
  await boards.apply(3, [{ kind: 'ban', player: 'new', sentAt: 3000 }]);
  expect(await Promise.all([0, 1, 2, 3].map(changedAfter))).toEqual([1000, 2002.5, 3000, Infinity]);
});
