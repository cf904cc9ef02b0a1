import { afterAll, expect, test } from 'vitest';
import { eventually } from '../../engine/engine.fixture.ts';
import { startService } from '../../engine/service.ts';
import { startTestNats } from '../../stack/processes/nats.fixture.ts';
import type { Log } from '../../stack-api/service.ts';
import { WEEK_MS } from './calendar.ts';
import { design } from './design.ts';
import { engine } from './engine.ts';
import { FACTS_LOG } from './facts.ts';
import { startTestRedis } from './redis.fixture.ts';
import { signTicket, ticketKeyOf } from './ticket.ts';

const [nats, redis] = await Promise.all([startTestNats(), startTestRedis()]);
let log: Log<unknown>;
const service = await startService(
  { host: '127.0.0.1', port: 0, natsUrls: [nats.url], replicas: 1, redisUrl: redis.url, report() {} },
  async (host) => {
    log = await host.log(FACTS_LOG);
    await engine(host, { seed: 1, topics: [], options: { shards: 2, shardPoints: 100 }, publishEveryMs: 50, design });
  },
);
afterAll(() => service.close().then(() => nats.close()));

async function call(path, body?) {
  const init = body && { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(`http://127.0.0.1:${service.port}/v1/${path}`, init);
  return { code: response.status, ...(await response.json()) };
}

function runOf(player, score, agoMs = 0) {
  const [runId, endedAtMs] = [`${player}-${score}`, Date.now() - agoMs];
  const ticket = signTicket({ runId, player, issuedAtMs: endedAtMs - 41_000 }, ticketKeyOf(1));
  return { runId, ticket, score, durationMs: 41_000, endedAtMs };
}

test('a bad request gets a 4xx that names the field, and logs nothing', async () => {
  const good = runOf('ann', 10);
  const before = await log.replay(0, () => {});
  for (const [path, body, code, field] of [
    ['runs', { ...good, score: 9_999_999 }, 422, 'score'],
    ['runs', { ...good, score: -1 }, 422, 'score'],
    ['runs', { ...good, durationMs: 3_600_000 }, 422, 'durationMs'],
    ['runs', { ...good, endedAtMs: good.endedAtMs + 3_600_000 }, 422, 'endedAtMs'],
    ['runs', { ...good, runId: 'other' }, 403, 'ticket'],
    ['runs', { ...good, ticket: good.ticket.replace('ann', 'bob') }, 403, 'ticket'],
    ['runs', { ...good, ticket: '' }, 403, 'ticket'],
    ['bans', { player: 'a b' }, 422, 'player'],
    ['removals', { player: 'ann' }, 422, 'runId'],
    ['boards/weekly?from=10001', undefined, 422, 'from'],
    ['boards/weekly?count=101', undefined, 422, 'count'],
    ['boards/daily', undefined, 404, 'path'],
  ])
    expect(await call(path, body), `${path} ${field}`).toMatchObject({ code, field });
  expect(await log.replay(0, () => {})).toBe(before);
});

test('runs are ranked, are accepted while Redis is lost, and come back without the cheats', async () => {
  const { ticket } = await call('tickets', { player: 'ann', runId: 'first' });
  expect(await call('runs', { runId: 'first', ticket, score: 5, durationMs: 1, endedAtMs: Date.now() })).toMatchObject({
    status: 'ranked',
    weekly: { rank: 1, score: 5, isProvisional: true },
    allTime: { rank: 1 },
  });
  expect(await call('runs', runOf('bob', 200, 2 * WEEK_MS))).toMatchObject({
    code: 200,
    status: 'season-closed',
    weekly: null,
    allTime: { rank: 1, isProvisional: false },
  });
  await call('bans', { player: 'cat' });
  expect(await call('runs', runOf('cat', 900))).toMatchObject({ status: 'excluded', allTime: null });
  const top = async () => {
    const { isStale, places } = await call('boards/all-time');
    return [isStale, ...places.map(({ player }) => player)];
  };
  await eventually(async () => expect(await top()).toEqual([false, 'bob', 'ann']));

  await redis.server.stop('SIGKILL');
  expect(await call('runs', runOf('dan', 50))).toMatchObject({ code: 200, status: 'pending', allTime: null });
  expect(await call('boards/all-time?from=101')).toMatchObject({ code: 503, field: 'board' });
  await eventually(async () => expect(await top()).toEqual([true, 'bob', 'ann']));
  const health = async () => (await fetch(`http://127.0.0.1:${service.port}/health`)).status;
  expect(await health()).toBe(503);
  await redis.server.start();
  await eventually(async () => expect(await health()).toBe(200));
  expect(await top()).toEqual([false, 'bob', 'dan', 'ann']);
});

test('a batch that reached the log and not Redis is replayed, and paging stops at rank 10,000', async () => {
  const unranked = (_, index) => ({
    kind: 'run',
    player: `p${index}`,
    runId: 'r',
    score: 1,
    second: 0,
    week: null,
    sentAt: 0,
  });
  const facts = Array.from({ length: 10_050 }, unranked);
  while (facts.length > 0) await log.append(facts.splice(0, 1000));
  expect(await call('runs', runOf('eve', 0))).toMatchObject({ status: 'pending' });
  await eventually(async () => {
    const { places } = await call('boards/all-time?from=9999');
    expect(places.map(({ rank }) => rank)).toEqual([9999, 10_000]);
  });
});
