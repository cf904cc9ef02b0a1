import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../../engine/engine.fixture.ts';
import { startService } from '../../engine/service.ts';
import { runCli } from '../../runner/end-to-end/cli.fixture.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { Graph } from '../../workloads/feed/graph.ts';
import { DAY_MS } from '../../workloads/feed/page.ts';
import { feed } from '../../workloads/feed/workload.ts';
import { startTestNats } from '../processes/nats.fixture.ts';
import { PortClaims } from '../processes/ports.ts';
import { prepareRedis } from '../processes/redis-server.ts';

const scenario = {
  duration: '2s',
  drain: '60s',
  target: { stack: 'feed', gateways: 1, readers: 401 },
  requests: [
    { name: 'open', rate: '30/s' },
    { name: 'post', rate: '5/s' },
    { name: 'famousPost', rate: '1/s', at: '900ms' },
    { name: 'coldOpen', rate: '90/s' },
  ].map((load) => ({ ...load, timeout: '60s' })),
  viewers: [{ name: 'all', count: 4 }],
  generator: { maxLag: '30s' },
  budgets: ['checks.writesPerPost.mean <= 402', 'checks.slowPages.share < 8%'],
};

test.concurrent('the sound design repeats nothing, shows authors their posts and logs each page', async ({
  expect,
}) => {
  const { result, output } = await runCli(scenario);
  expect(result?.verdict, output).toBe('pass');
  expect(result).toMatchObject({
    finalState: { posts: 2 },
    requests: { post: { ownWrites: { checked: 10, missed: 0 } } },
    checks: {
      noRepeats: { count: 250 * 30, failed: 0 },
      impressionsLogged: { count: 250, failed: 0 },
      listsComplete: { count: 401, failed: 0 },
      slowPages: { count: 120 },
      slowPagesUnhedged: { count: 60 },
    },
  });
});

test.concurrent.for([
  ['push-to-celebrities', 'checks.writesPerPost.mean'],
  ['per-device-dedup', 'checks.noRepeats.failed'],
  ['no-hedge', 'checks.slowPages.share'],
])('%s fails on %s alone', async ([flaw, figure], { expect }) => {
  const { result, output } = await runCli(scenario, ['--flaw', flaw]);
  expect(result?.reasons, output).toEqual([expect.stringContaining(figure)]);
  expect(result.verdict).toBe('fail');
});

describe('the engine, with no fan-out running', () => {
  const supervisor = new Supervisor();
  const ports = new PortClaims();
  const graph = new Graph(1, 401);
  let [nats, service, redis] = [];

  beforeAll(async () => {
    const { url, server } = await prepareRedis({ supervisor, ports, logDir: supervisor.scratchDir(), onCrash() {} });
    [nats] = await Promise.all([startTestNats(), server.start()]);
    const options = { host: '127.0.0.1', port: 0, natsUrls: [nats.url], replicas: 1, redisUrl: url, report() {} };
    service = await startService(options, async (host) => {
      redis = await host.redis();
      await feed.services.engine(host, { seed: 1, options: { readers: 401 }, design: feed.design });
    });
  }, 60_000);

  afterAll(async () => {
    await service?.close();
    await Promise.all([nats?.close(), supervisor.close()]);
    ports.release();
  });

  async function send(path, body) {
    const init = { method: 'POST', body: JSON.stringify(body) };
    const reply = await fetch(`http://127.0.0.1:${service.port}/v1/${path}`, init);
    return { status: reply.status, ...(await reply.json()) };
  }
  const open = async (reader, more = {}) =>
    (await send('opens', { reader, device: 0, ...more })).items.map(({ post }) => post.id);

  test('shows the author their own post, and followers a famous one, once and at once', async () => {
    const own = await send('posts', { author: 2, text: 'mine' });
    const famous = await send('posts', { author: 0, text: 'hello all' });
    expect((await open(2)).slice(0, 2)).toEqual([own.id, famous.id]);
    const later = await open(2, { device: 1 });
    expect(later.filter((id) => id === own.id || id === famous.id)).toEqual([]);
  });

  test('gives devices that open together different posts', async () => {
    const pages = await Promise.all([0, 1, 2].map((device) => open(3, { device })));
    expect(new Set(pages.flat()).size).toBe(90);
  });

  test('raises a liked post', async () => {
    const { id } = await send('posts', { author: 0, text: 'old', at: Date.now() - DAY_MS });
    expect(await open(10)).not.toContain(id);
    await Promise.all(Array.from({ length: 100 }, () => send('likes', { post: id })));
    let tries = 0;
    await eventually(async () => expect((await open(100 + (tries++ % 300)))[0]).toBe(id));
  });

  test('scans for a reader who was away over seven days, and empties a list of older posts', async () => {
    const at = Date.now();
    await Promise.all([open(4, { at }), open(5, { at })]);
    const author = graph.followedBy(4).find((user) => user > 5);
    const { id } = await send('posts', { author, text: 'missed', at: at + DAY_MS });
    expect(await open(4, { at: at + 9 * DAY_MS })).toEqual([id]);
    expect(await open(4, { at: at + 9 * DAY_MS })).toEqual([]);
    expect(await redis.strlen('list:4')).toBe(0);
    expect(await open(5, { at: at + 7 * DAY_MS })).not.toContain(id);
  });

  test.each([
    ['posts', { author: 402, text: 'x' }, 404, 'author'],
    ['posts', { author: 1, text: '' }, 422, 'text'],
    ['posts', { author: 1, text: 'x'.repeat(281) }, 422, 'text'],
    ['opens', { reader: 402, device: 0 }, 404, 'reader'],
    ['opens', { reader: 1, device: 3 }, 422, 'device'],
    ['opens', { reader: 1, device: 0, at: -1 }, 422, 'at'],
    ['likes', { post: 1e9 }, 404, 'post'],
  ])('refuses bad %s (%#) by naming the field, and writes nothing', async (path, body, status, field) => {
    const writes = async () => /rdb_changes_since_last_save:(\d+)/.exec(await redis.info('persistence'))[1];
    const before = await writes();
    expect(await send(path, body)).toMatchObject({ status, field });
    expect(await writes()).toBe(before);
  });
});
