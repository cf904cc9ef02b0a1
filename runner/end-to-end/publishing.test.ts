import { setTimeout as sleep } from 'node:timers/promises';
import { describe, vi } from 'vitest';
import { runCli, startRun } from './cli.fixture.ts';
import { allDelivered, type Behaviour, test } from './fan-out-server.fixture.ts';

/** Viewers get each event at once, and only the publisher waits. */
const answersAfter = (waitMs: number): Behaviour => ({
  publish(body, fanOut, response) {
    fanOut(body);
    setTimeout(() => response.end(), waitMs);
  },
});

describe.concurrent("the publisher's own delays", () => {
  test('fail no age budget when the rate is above one for each round trip', async ({ serve, expect }) => {
    const server = await serve(answersAfter(200));
    const scenario = server.scenario({ drain: '30s', publish: { rate: '20/s' }, budgets: ['deliveryAge.max < 2s'] });
    const { code, result, output } = await runCli(scenario);
    expect(code, output).toBe(3);
    expect(result.deliveries).toMatchObject(allDelivered(400));
    expect(result.reasons.join()).toContain('publish.authors');
  });

  test('give way to several authors, who share the rate and each count from 1', async ({ serve, expect }) => {
    const server = await serve(answersAfter(200));
    const { code, result, output } = await runCli(
      server.scenario({
        drain: '30s',
        target: { fields: { author: 'by', sequence: 'seq', sentAt: 'ts' } },
        publish: { rate: '20/s', authors: 5, body: '{"by":"{{author}}","seq":{{sequence}},"ts":{{sentAt}}}' },
      }),
    );
    expect(code, output).toBe(0);
    expect(result).toMatchObject({ events: { planned: 20, accepted: 20 }, deliveries: allDelivered(400) });
    const events = server.published.map((body) => JSON.parse(body));
    const authors = [...new Set(events.map(({ by }) => by))];
    const sequences = authors.map((author) => events.filter(({ by }) => by === author).map(({ seq }) => seq));
    expect(sequences).toEqual(Array(5).fill([1, 2, 3, 4]));
  });

  test('fail no age budget when the controller is stopped for a while', async ({ serve, expect }) => {
    const server = await serve(answersAfter(10));
    const run = startRun(server.scenario({ duration: '4s', drain: '30s', budgets: ['deliveryAge.max < 2s'] }));
    await vi.waitFor(() => expect(server.published.length).toBeGreaterThan(1), { timeout: 60_000, interval: 10 });
    run.child.kill('SIGSTOP');
    await sleep(3000);
    run.child.kill('SIGCONT');
    const { code, result, output } = await run.finished;
    expect(code, output).toBe(3);
    expect(result.deliveries).toMatchObject(allDelivered(400));
  });

  test('leave events unsent, and not refused, when the run ends first', async ({ serve, expect }) => {
    const server = await serve(answersAfter(700));
    const { code, result, output } = await runCli(server.scenario({ drain: '1s' }));
    const sent = server.published.length;
    expect(code, output).toBe(3);
    expect(sent).toBeLessThan(10);
    expect(result.events).toEqual({ planned: 10, accepted: sent, refused: 0, unknown: 0, unsent: 10 - sent });
    expect(result.deliveries).toMatchObject(allDelivered(20 * sent));
  });
});

describe.concurrent('a target that stalls', () => {
  test('on accepting fails an age budget, for the events behind the stall too', async ({ serve, expect }) => {
    const server = await serve({
      async publish(body, fanOut, response) {
        if (JSON.parse(body).seq === 3) await sleep(3000);
        fanOut(body);
        response.end();
      },
    });
    const { code, result, output } = await runCli(server.scenario({ drain: '30s', budgets: ['deliveryAge.p50 < 1s'] }));
    expect(code, output).toBe(1);
    expect(result.deliveries).toMatchObject(allDelivered(200));
    expect(result.reasons).toEqual([expect.stringContaining('deliveryAge.p50')]);
  });

  test('has one ping of a WebSocket publisher to answer, and loses nothing', async ({ serve, expect }) => {
    let unanswered = 0;
    const server = await serve({
      // A corked socket holds its pongs back.
      written({ socket, request }, body, fanOut) {
        fanOut();
        if (JSON.parse(body).seq !== 50) return;
        const count = () => unanswered++;
        request.socket.cork();
        socket.on('ping', count);
        setTimeout(() => {
          socket.off('ping', count);
          request.socket.uncork();
        }, 500);
      },
    });
    const { code, result, output } = await runCli(
      server.rooms({ drain: '30s', topics: { count: 1 }, publish: { url: `ws://${server.host}/`, rate: '200/s' } }),
    );
    expect(code, output).toBe(0);
    expect(result).toMatchObject({ events: { accepted: 200 }, deliveries: allDelivered(4000) });
    expect(unanswered).toBeLessThanOrEqual(1);
  });
});

test('{{sequence}} beside publish.ack is refused before anything is sent', async ({ serve, expect }) => {
  const server = await serve();
  const publish = { ack: { sequence: 'id' }, body: '{"seq":{{sequence}},"ts":{{sentAt}}}' };
  const { code, output } = await runCli(server.scenario({ publish }));
  expect(code, output).toBe(2);
  expect(output).toContain('cannot have {{sequence}} beside publish.ack');
  expect(server.published).toEqual([]);
});
