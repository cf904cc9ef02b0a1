import { describe } from 'vitest';
import { startAgent, startControlNats } from '../agents/agents.fixture.ts';
import { runCli, runWithCode } from './cli.fixture.ts';
import { allDelivered, CHAT_MESSAGE, test } from './fan-out-server.fixture.ts';

describe.concurrent('viewers that write', () => {
  test('owe each message to their whole room, and claim no latency for a socket write', async ({ serve, expect }) => {
    const { code, result, output } = await runCli((await serve()).chat());
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(144));
    expect(result.requests.chat).toMatchObject({ count: 24, failed: 0, latency: { p50: null, max: null } });
  });

  test("lose exactly what stays on its author's node", async ({ serve, expect }) => {
    const server = await serve({
      send: (client, body, _sequence, author) => client.viewer % 2 === author.viewer % 2 && client.write(body),
    });
    const { code, result, output } = await runCli(server.chat());
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ ...allDelivered(144), delivered: 72, lost: 72 });
  });

  test('are not owed their own messages where there is no echo', async ({ serve, expect }) => {
    const server = await serve({ send: (client, body, _sequence, author) => client === author || client.write(body) });
    const { code, result, output } = await runCli(server.chat({ target: { echo: false } }));
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(120));
  });

  test('do not take an error that quotes an id for the write itself', async ({ serve, expect }) => {
    const server = await serve({ written: (client, body) => client.write(`{"type":"error","about":${body}}`) });
    const writes = [
      { name: 'say', at: '2s', every: '500ms', timeout: '1s', send: '{"room":"{{topic}}","id":"{{id}}"}' },
    ];
    const { code, result, output } = await runCli(server.rooms({ viewers: [{ name: 'all', count: 8, writes }] }));
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject(allDelivered(80));
    expect(result.requests.say.ownWrites).toMatchObject({ checked: 16, missed: 16 });
  });

  test('do not take an error that repeats the keys of a message for its delivery', async ({ serve, expect }) => {
    const server = await serve({
      written: (client, body) => client.write(JSON.stringify({ ...JSON.parse(body), error: 'muted' })),
    });
    const { code, result, output } = await runCli(server.chat());
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ expected: 144, delivered: 0, lost: 144 });
  });

  test('come and go, each with a token and a sequence of its own', async ({ serve, expect }) => {
    const admitted = new Set<number>();
    const server = await serve({
      admit: (viewer, { headers }) => (headers['x-token'] === `for-${viewer}` ? undefined : 401),
      connected: ({ viewer }) => admitted.add(viewer),
    });
    const writes = [{ name: 'chat', every: '200ms', send: CHAT_MESSAGE }];
    const scenario = server.chat({
      drain: '10s',
      target: { headers: { 'x-token': '{{token}}' } },
      viewers: [{ name: 'fickle', count: 12, churn: '1s', writes }],
    });
    const { code, result, output } = await runWithCode(scenario, `tokens: async (viewer) => 'for-' + viewer`);
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(result.deliveries.expected));
    expect(result.viewers).toMatchObject({ planned: admitted.size, joined: admitted.size });
    expect(admitted.size).toBeGreaterThan(24);

    const lastOf = new Map<string, number>();
    for (const { from, seq } of server.published.map((body) => JSON.parse(body))) {
      expect(seq).toBe((lastOf.get(from) ?? 0) + 1);
      lastOf.set(from, seq);
    }
    expect(lastOf.size).toBeGreaterThan(12);
  });
});

describe.concurrent('a chat that is shared out', () => {
  // Each room has 8 messages. Viewer 0 gets those of the other two rooms as well.
  const faulty = {
    leaks: ({ viewer }) => viewer === 0,
    send(client, body, sequence) {
      if (client.viewer === 4 && sequence === 2) return;
      client.write(client.viewer === 5 ? body.replace('goal', 'foul') : body);
    },
  };
  const FOUND = { ...allDelivered(144), delivered: 142, lost: 2, misrouted: 16, corrupted: 8 };

  test('among workers has every loss, leak and change counted', async ({ serve, expect }) => {
    const scenario = (await serve(faulty)).chat({ generator: { workers: 2, maxLag: '30s' } });
    const { code, result, output } = await runCli(scenario);
    expect(code, output).toBe(1);
    expect(result).toMatchObject({ deliveries: FOUND, corruptedKeys: { text: 8 }, generator: { workers: 2 } });
  });

  test('among agents has the same counts', async ({ serve, expect, onTestFinished }) => {
    const context = { onTestFinished };
    const { url } = await startControlNats(context);
    for (const name of ['east', 'west']) startAgent(context, url, ['--once', '--name', name]);
    const { code, result, output } = await runCli((await serve(faulty)).chat(), ['--agents', '2', '--nats', url]);
    expect(code, output).toBe(1);
    expect(result).toMatchObject({ deliveries: FOUND, corruptedKeys: { text: 8 } });
    expect(result.agents).toHaveLength(2);
  });
});
