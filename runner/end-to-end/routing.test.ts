import { describe } from 'vitest';
import { runCli } from './cli.fixture.ts';
import { allDelivered, type FanOutServer, test } from './fan-out-server.fixture.ts';

/** Neither the body nor the fields name a topic, so only its stamp says whose an event is. */
const unnamed = (server: FanOutServer, more = {}) =>
  server.rooms({
    target: { fields: { sequence: 'seq', sentAt: 'ts' } },
    publish: { body: '{"seq":{{sequence}},"ts":{{sentAt}}}' },
    ...more,
  });

describe.concurrent('events that do not name their topic', () => {
  test('pass when each goes to its own room', async ({ serve, expect }) => {
    const { code, result, output } = await runCli(unnamed(await serve()));
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(200));
  });

  // The rooms' events are 50 ms apart, so with a slow answer one room's stamp falls within the other's publish.
  test.for([0, 80])(
    'are all lost and misrouted in swapped rooms, with answers after %i ms',
    async (waitMs, { serve, expect }) => {
      const server = await serve({
        route: (topic) => (topic === 'topic-1' ? 'topic-2' : 'topic-1'),
        publish(body, fanOut, response) {
          setTimeout(() => fanOut(body), 150);
          setTimeout(() => response.end(), waitMs);
        },
      });
      const { code, result, output } = await runCli(unnamed(server, { topics: { count: 2 } }));
      expect(code, output).toBe(1);
      expect(result.deliveries).toMatchObject({ expected: 200, delivered: 0, lost: 200, misrouted: 200 });
    },
  );

  test('are misrouted, and not duplicated, when one room leaks into the others', async ({ serve, expect }) => {
    const server = await serve({ leaks: (_client, topic) => topic === 'topic-1' });
    const { code, result, output } = await runCli(unnamed(server));
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ ...allDelivered(200), misrouted: 150 });
    expect(result.reasons).toEqual([expect.stringContaining('deliveries.misrouted was 150')]);
  });

  test('are not held against a server that sets its own stamps', async ({ serve, expect }) => {
    const server = await serve({
      publish(body, fanOut, response) {
        setTimeout(() => fanOut(JSON.stringify({ ...JSON.parse(body), ts: Date.now() })), 5);
        response.end();
      },
    });
    const { code, result, output } = await runCli(unnamed(server));
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject({ expected: 200, delivered: 200, lost: 0, misrouted: null });
    expect(result.notChecked.join()).toContain('deliveries.misrouted');
  });

  test('are found to be lost by their stamps when they have no sequence either', async ({ serve, expect }) => {
    const server = await serve({ send: (client, body) => client.viewer % 10 === 0 && client.write(body) });
    const scenario = server.scenario({ target: { fields: { sentAt: 'ts' } }, publish: { body: '{"ts":{{sentAt}}}' } });
    const { code, result, output } = await runCli(scenario);
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ expected: 200, delivered: 20, lost: 180 });
  });
});

describe.concurrent('a payload', () => {
  const censor = { send: (client, body) => client.write(body.replace('goal', '****')) };

  test('that is replaced is corrupted, and the failure names the key and the setting', async ({ serve, expect }) => {
    const { code, result, output } = await runCli((await serve(censor)).rooms());
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject({ ...allDelivered(200), corrupted: 200 });
    expect(result.corruptedKeys).toEqual({ text: 200 });
    expect(output).toContain('target.fields.rewritten');
  });

  test('may change in a key that is listed as rewritten', async ({ serve, expect }) => {
    const fields = { topic: 'room', sequence: 'seq', sentAt: 'ts', rewritten: ['text'] };
    const { code, result, output } = await runCli((await serve(censor)).rooms({ target: { fields } }));
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(200));
  });

  test('is whole in an envelope, with more keys and in another order', async ({ serve, expect }) => {
    const server = await serve({
      send(client, body) {
        const reversed = Object.fromEntries(Object.entries(JSON.parse(body)).reverse());
        client.write(JSON.stringify({ for: client.viewer, event: { shard: 7, ...reversed } }));
      },
    });
    const fields = { sequence: 'event.seq', sentAt: 'event.ts' };
    const { code, result, output } = await runCli(server.rooms({ target: { fields } }));
    expect(code, output).toBe(0);
    expect(result.deliveries).toMatchObject(allDelivered(200));
  });
});
