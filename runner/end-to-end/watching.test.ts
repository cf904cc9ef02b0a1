import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { runCli } from './cli.fixture.ts';
import { type FanOutServer, test } from './fan-out-server.fixture.ts';

const DAY_MS = 86_400_000;
const event = (sequence: number | bigint, stampMs = Date.now()) => `{"seq":${sequence},"ts":${stampMs}}`;

/** Watches a server that calls `tick` ten times a second, counting from 1 once it has a viewer. */
async function watch(server: FanOutServer, tick: (count: number) => unknown, { target = {}, ...more } = {}) {
  let count = 0;
  const timer = setInterval(() => (count > 0 || server.clients.size > 0) && tick(++count), 100);
  try {
    return await runCli(
      server.scenario({ duration: '4s', publish: null, target: { maxSilence: '3s', ...target }, ...more }),
    );
  } finally {
    clearInterval(timer);
  }
}

describe.concurrent('a watched feed that is sound', () => {
  test.for([
    ['from 1', 0n],
    ['past 2^53', 2n ** 53n - 10n],
  ])('passes when it counts %s', async ([, base], { serve, expect }) => {
    const server = await serve();
    const { code, result, output } = await watch(server, (count) => server.fanOut(event(base + BigInt(count))));
    expect(code, output).toBe(0);
    expect(result).toMatchObject({ silences: 0, deliveries: { lost: 0, duplicated: 0, reordered: 0 } });
    expect(result.deliveries.delivered).toBeGreaterThan(200);
  });

  test('loses nothing by numbering two topics from one counter', async ({ serve, expect }) => {
    const server = await serve();
    const { code, result, output } = await watch(
      server,
      (count) => server.fanOut(event(count), `topic-${1 + (count % 2)}`),
      { topics: { count: 2 }, target: { url: `ws://${server.host}/?topic={{topic}}` } },
    );
    expect([0, 3], output).toContain(code);
    expect(result.deliveries.lost).toBe(0);
    expect(result.deliveries.delivered).toBeGreaterThan(0);
  });
});

describe.concurrent('a watched feed that stops', () => {
  test.for([
    ['are behind a slow link', { link: { latency: '20ms' } }],
    ['each stay for less than the silence allowed', { over: '4s', stay: '1s' }],
  ])('does not pass, though its viewers %s', async ([, group], { serve, expect }) => {
    const server = await serve();
    const { code, result, output } = await watch(server, (count) => count <= 8 && server.fanOut(event(count)), {
      duration: '5s',
      target: { maxSilence: '2s' },
      viewers: [{ name: 'all', count: 20, ...group }],
    });
    expect([1, 3], output).toContain(code);
    expect(result.reasons.join()).toMatch(/silence/i);
  });

  test('does not pass by repeating an old event', async ({ serve, expect }) => {
    const server = await serve();
    const old = event(0, Date.now() - 5000);
    const { code, result, output } = await watch(server, (count) => server.fanOut(count <= 8 ? event(count) : old), {
      target: { maxSilence: '1s' },
    });
    expect(code, output).toBe(1);
    expect(result.silences).toBeGreaterThan(0);
  });
});

describe.concurrent("a watched feed's clock", () => {
  test('hides no loss by stepping back', async ({ serve, expect }) => {
    let dropped = 0;
    const server = await serve({
      send: (client, body, sequence) =>
        sequence > 15 && sequence <= 20 && (client.viewer + sequence) % 2 === 0 ? dropped++ : client.write(body),
    });
    const { code, result, output } = await watch(server, (count) =>
      server.fanOut(event(count, Date.now() - (count > 15 ? 60_000 : 0))),
    );
    expect(code, output).toBe(1);
    expect(result.deliveries.lost).toBe(dropped);
  });

  test.for([1, 30])('does not grow the result with one stamp ahead by %i d', async (days, { serve, expect }) => {
    const server = await serve();
    const { result, output, outDir } = await watch(server, (count) =>
      server.fanOut(event(count, Date.now() + (count === 15 ? days * DAY_MS : 0))),
    );
    expect(result?.deliveries, output).toMatchObject({ lost: 0, duplicated: 0 });
    expect(result.deliveries.delivered).toBeGreaterThan(200);
    expect(statSync(join(outDir, 'result.json')).size).toBeLessThan(200_000);
  });
});
