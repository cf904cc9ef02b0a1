import { describe } from 'vitest';
import { runAfterJoins } from './after-joins.fixture.ts';
import { runCli } from './cli.fixture.ts';
import { allDelivered, type Behaviour, type FanOutServer, test } from './fan-out-server.fixture.ts';

/** 20 viewers with 3 of 8 topics each are owed 600 deliveries. */
const THREE_EACH = { topics: { count: 8 }, viewers: [{ name: 'all', count: 20, topics: 3 }] };

const threeEach = (server: FanOutServer) => server.rooms(THREE_EACH);

const switching = (server: FanOutServer, more = {}) =>
  server.rooms({
    duration: '4s',
    drain: '10s',
    topics: { count: 8 },
    target: { unsubscribe: '{"leave":"{{topic}}"}' },
    publish: { at: 0, rate: '5/s' },
    viewers: [{ name: 'all', count: 20, topics: 3, switchEvery: '1s' }],
    ...more,
  });

const onSse = (server: FanOutServer) =>
  server.rooms({
    ...THREE_EACH,
    target: {
      protocol: 'sse',
      url: `http://${server.host}/events?viewer={{viewer}}&topic={{topics}}`,
      subscribe: undefined,
      subscribed: undefined,
    },
  });

describe.concurrent('viewers with several topics', () => {
  test('are owed the events of each', async ({ serve, expect }) => {
    const { code, result, output, server } = await runAfterJoins(serve, threeEach);
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(600));
    expect(server.counts).toMatchObject({ joins: 60, owed: 600 });
  });

  test('lose two thirds where only the first of three subscriptions works', async ({ serve, expect }) => {
    const firsts = new Map<number, string>();
    const behaviour: Behaviour = {
      join({ viewer }, topic, accept) {
        if (!firsts.has(viewer)) firsts.set(viewer, topic);
        accept();
      },
      send: (client, body) => JSON.parse(body).room === firsts.get(client.viewer) && client.write(body),
    };
    const { code, result, output } = await runAfterJoins(() => serve(behaviour), threeEach);
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ ...allDelivered(600), delivered: 200, lost: 400 });
  });

  test('name them all in the URL of an event stream', async ({ serve, expect }) => {
    const { code, result, output } = await runAfterJoins(serve, onSse);
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(600));
  });

  test('find a topic that leaks into an event stream', async ({ serve, expect }) => {
    const leaky = () => serve({ leaks: (_client, topic) => topic === 'topic-2' });
    const { code, result, output, server } = await runAfterJoins(leaky, onSse);
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ ...allDelivered(600), misrouted: server.counts.leaked });
  });
});

describe.concurrent('viewers that switch topics', () => {
  test('lose nothing, and make the switches that the server saw', async ({ serve, expect }) => {
    const server = await serve();
    const { code, result, output } = await runCli(switching(server));
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(result.deliveries.expected));
    expect(server.counts.leaves).toBeGreaterThanOrEqual(20);
    expect(result.switches).toEqual({ total: server.counts.leaves, failed: 0 });
    expect(server.counts.joins).toBe(60 + server.counts.leaves);
  });

  test('fail a server that goes on sending a topic that they left', async ({ serve, expect }) => {
    const { code, result, output } = await runCli(switching(await serve({ leave() {} }), { duration: '5s' }));
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ lost: 0, duplicated: 0 });
    expect(result.reasons).toEqual([expect.stringContaining('deliveries.misrouted')]);
  });

  test('fail a server that never confirms a switch', async ({ serve, expect }) => {
    const switched = new Set<number>();
    const server = await serve({
      leave(client, topic) {
        switched.add(client.viewer);
        client.topics.delete(topic);
      },
      join: ({ viewer }, _topic, accept) => switched.has(viewer) || accept(),
    });
    const { code, result, output } = await runCli(switching(server, { duration: '3s', joinTimeout: '3s' }));
    expect(code, output).toBe(1);
    expect(result.viewers.failed).toBe(0);
    expect(result.switches).toEqual({ total: server.counts.leaves, failed: server.counts.leaves });
    expect(result.reasons.join()).toContain('switches.failed');
  });
});
