import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { runCli } from './cli.fixture.ts';
import { test } from './fan-out-server.fixture.ts';

const FILES = ['summary.md', 'junit.xml', 'report.html', 'result.json', 'misses.csv'];
const outputsOf = ({ output, outDir }) => ({
  terminal: output,
  ...Object.fromEntries(FILES.map((name) => [name, readFileSync(join(outDir, name), 'utf8')])),
});

describe.concurrent('a failed run keeps evidence', () => {
  test('of errors in place of events, changed values and cuts, by viewer and topic', async ({ serve, expect }) => {
    const server = await serve({
      send(client, body, sequence) {
        const { viewer, topics } = client;
        if (viewer === 5 && sequence === 9) return client.socket.close(4008, '=quota used up');
        if (viewer === 5 && sequence > 9) return;
        if ([...topics].some((topic) => topic.endsWith('3')) && sequence >= 4 && sequence <= 6)
          return client.write(JSON.stringify({ error: 'shard is full', attempt: sequence * 100 + viewer }));
        client.write(viewer === 0 && sequence === 2 ? body.replace('goal', 'gaol') : body);
      },
    });
    const run = await runCli(
      server.rooms({ drain: '1s', budgets: ['deliveryAge.p99 < 900ms'], generator: { maxLag: '30s', workers: 2 } }),
    );
    const { result } = run;
    const { 'misses.csv': csv, ...documents } = outputsOf(run);

    expect(result.deliveries).toMatchObject({ lost: 17, corrupted: 1 });
    expect(result.reasons[0]).toContain('deliveries.lost was 17');
    expect(result.causes.corruptions).toEqual({ 'text: wrote {"text":"goal"}, got {"text":"gaol"}': 1 });
    expect(Object.entries(result.causes.passedOver)).toContainEqual([
      expect.stringMatching(/^it reads like an error: \{"error":"shard is full","attempt":\d+\}$/),
      15,
    ]);
    for (const [name, text] of Object.entries(documents))
      for (const words of ['shard is full', 'gaol', 'quota used up']) expect(text, name).toContain(words);

    expect(result.topics).toMatchObject({ count: 4, wronged: 3 });
    expect(result.topics.worst[0]).toMatchObject({ name: expect.stringMatching(/3$/), expected: 50, lost: 15 });
    expect(result.topics.worst.reduce((sum, { expected }) => sum + expected, 0)).toBe(result.deliveries.expected);
    expect(result.moments['deliveries.lost']).toEqual({ from: 2300, until: 3000 });

    expect(result.examples).toHaveLength(7);
    expect(result.examples.find(({ viewer }) => viewer === 5)).toMatchObject({
      missed: [[9, 10]],
      joined: { gateway: server.host },
      cuts: [{ cause: 'closed 4008: =quota used up' }],
    });
    expect(csv.trim().split('\r\n')).toHaveLength(8);
  });

  test('of refusals, less any part of a secret', async ({ serve, expect }) => {
    const secret = 'correct horse  battery staple';
    // The secret lies across the end of the part that is shown, and only the controller knows it.
    const long = (words: string) => `${words} ${'.'.repeat(215 - words.length)} ${secret}`;
    const server = await serve({
      admit: (viewer) => (viewer < 4 ? [401, '{"error":"token expired"}'] : undefined),
      // The run asks for one itself, before the load.
      snapshot: (response) =>
        void (server.clients.size === 0
          ? response.end('{"through":0}')
          : response.writeHead(503).end(long('cache is warming'))),
      publish: (_body, _fanOut, response) => void response.writeHead(403).end(long('not a publisher')),
    });
    const scenario = server.scenario({
      duration: '1500ms',
      joinTimeout: '1s',
      drain: '200ms',
      target: { snapshot: { url: `http://${server.host}/state`, sequence: 'through' } },
      publish: { at: '0s', headers: { 'x-note': `\${NOTE}` } },
      requests: [{ name: 'post', url: `http://${server.host}/post`, method: 'POST', body: '{}', rate: '5/s' }],
    });
    const run = await runCli(scenario, [], { NOTE: secret });
    const { 'misses.csv': csv, ...documents } = outputsOf(run);

    for (const [name, text] of Object.entries(documents)) {
      for (const words of ['token expired', 'cache is warming', 'not a publisher']) expect(text, name).toContain(words);
      expect(text, name).not.toMatch(/correct h|horse/);
    }
    expect(Object.keys(run.result.causes.requestFailures)).toContainEqual(
      expect.stringMatching(/^post: HTTP 403: not a/),
    );
    expect(run.output.slice(run.output.indexOf('FAIL: '))).toContain('HTTP 401: {"error":"token expired"}');
    expect(run.result.examples.filter(({ failedToJoin }) => failedToJoin)).toHaveLength(20);
    expect(csv).toContain('token expired');
  });
});
