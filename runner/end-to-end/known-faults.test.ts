import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { runCli, scratchDir } from './cli.fixture.ts';
import { startFanOutServer } from './fan-out-server.fixture.ts';

const test = it.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern.
  serve: async ({}, use) => {
    const servers = [];
    await use(async (behaviour) => {
      servers.push(await startFanOutServer(behaviour));
      return servers.at(-1);
    });
    for (const server of servers) server.close();
  },
});

const CLEAN = {
  expected: 200,
  delivered: 200,
  recovered: 0,
  superseded: 0,
  lost: 0,
  duplicated: 0,
  reordered: 0,
  misrouted: 0,
  corrupted: 0,
};

describe.concurrent('against a server with known faults', () => {
  test('counts lost, duplicated and reordered events exactly', async ({ serve, expect }) => {
    const held = new Map();
    const server = await serve({
      send({ socket, viewer }, body, sequence) {
        if (viewer < 3 && (sequence === 4 || sequence === 10)) return;
        if (viewer >= 15 && sequence === 6) return void held.set(viewer, body);
        socket.send(body);
        if (viewer === 7 && sequence % 5 === 0) socket.send(body);
        if (viewer >= 15 && sequence === 8) socket.send(held.get(viewer));
      },
    });
    const { code, result } = await runCli(server.scenario({ generator: { workers: 3, maxLag: '30s' } }));
    expect(result.deliveries).toEqual({ ...CLEAN, delivered: 194, lost: 6, duplicated: 2, reordered: 5 });
    const having = (wrong) => result.examples.filter(({ wrongs }) => wrongs[wrong]).sort((a, b) => a.viewer - b.viewer);
    expect(['lost', 'duplicated', 'reordered'].map((wrong) => having(wrong).map(({ viewer }) => viewer))).toEqual([
      [0, 1, 2],
      [7],
      [15, 16, 17, 18, 19],
    ]);
    expect(having('lost')[0].missed).toEqual([
      [4, 4],
      [10, 10],
    ]);
    expect(code).toBe(1);
  });

  test('fails one that delivers nothing, with ages that show it', async ({ serve, expect }) => {
    const { result } = await runCli((await serve({ send() {} })).scenario());
    expect(result).toMatchObject({
      verdict: 'fail',
      deliveries: { expected: 200, lost: 200 },
      deliveryAge: { count: 200 },
    });
    expect(result.deliveryAge.p50).toBeGreaterThan(2000);
  });

  test('finds the one viewer in a hundred that goes quiet', async ({ serve, expect }) => {
    const server = await serve({
      send: ({ socket, viewer }, body, sequence) => (viewer === 42 && sequence > 3) || socket.send(body),
    });
    const { result } = await runCli(server.scenario(), ['--viewers', '100']);
    expect(result).toMatchObject({
      verdict: 'fail',
      deliveries: { expected: 1000, lost: 7 },
      examples: [{ viewer: 42, missed: [[4, 10]] }],
    });
  });

  test('sees no loss when it numbers events itself and fans out before it answers', async ({ serve, expect }) => {
    let id = 7_000_000;
    const server = await serve({
      publish(_body, fanOut, response) {
        id += 3;
        fanOut(`{"seq":"${id}"}`);
        setTimeout((answer) => response.end(answer), 60, JSON.stringify({ id }));
      },
    });
    const scenario = server.scenario({
      target: { fields: { sequence: 'seq' } },
      publish: { body: '{}', ack: { sequence: 'id' } },
    });
    const deliveries = { ...CLEAN, misrouted: null, corrupted: null };
    expect((await runCli(scenario)).result).toMatchObject({ verdict: 'pass', deliveries });
  });

  test('never reads a delay of 200 ms as less', async ({ serve, expect }) => {
    const server = await serve({ send: ({ socket }, body) => setTimeout(() => socket.send(body), 201) });
    const { result } = await runCli(server.scenario());
    expect(result.deliveries).toEqual(CLEAN);
    expect(result.deliveryAge.p50).toBeGreaterThanOrEqual(200);
  });

  test('shows a freeze in the percentiles, since the schedule runs on', async ({ serve, expect }) => {
    let thawed: Promise<unknown>;
    const server = await serve({
      async publish(body, fanOut, response) {
        if (body.includes('"seq":3,')) thawed = new Promise((thaw) => setTimeout(thaw, 1500));
        await thawed;
        fanOut(body);
        response.end();
      },
    });
    const { result } = await runCli(server.scenario({ drain: '10s' }));
    expect(result.deliveries).toEqual(CLEAN);
    expect(result.deliveryAge.p50).toBeGreaterThan(900);
    expect(result.publishWait.p50).toBeGreaterThan(900);
  });

  test('owes a refused publish to nobody, and leaves no gap', async ({ serve, expect }) => {
    let calls = 0;
    const server = await serve({
      publish(body, fanOut, response) {
        if (++calls % 5 === 2) return void response.writeHead(429).end();
        fanOut(body);
        response.end();
      },
    });
    const { result } = await runCli(server.scenario());
    expect(result).toMatchObject({
      verdict: 'fail',
      events: { planned: 10, accepted: 8, refused: 2 },
      causes: { publishFailures: { 'HTTP 429': 2 } },
    });
    expect(result.deliveries).toEqual({ ...CLEAN, expected: 160, delivered: 160 });
    expect(server.published.map((body) => JSON.parse(body).seq)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  });

  test('reports publishes of unknown fate as that, and owes only the one that was seen', async ({ serve, expect }) => {
    const server = await serve({
      publish(body, fanOut, response) {
        if (!body.includes('"seq":6,')) fanOut(body);
        if (/"seq":[36],/.test(body)) response.destroy();
        else response.end();
      },
    });
    const { result } = await runCli(server.scenario());
    expect(result).toMatchObject({ verdict: 'inconclusive', events: { accepted: 8, unknown: 2 } });
    expect(result.deliveries).toEqual({ ...CLEAN, expected: 180, delivered: 180 });
  });

  test('keeps the schedule when joins are refused or ignored, and counts them by cause', async ({ serve, expect }) => {
    const server = await serve({ admit: (viewer) => (viewer < 4 ? 503 : viewer < 6 ? 0 : undefined) });
    const { result } = await runCli(
      server.scenario({ joinTimeout: '2s', viewers: [{ name: 'all', count: 20, reconnect: false }] }),
    );
    expect(result).toMatchObject({
      verdict: 'fail',
      viewers: { planned: 20, joined: 14, failed: 6 },
      joinTime: { count: 20 },
    });
    expect(result.causes.connectFailures).toEqual({ 'HTTP 503': 4, 'timed out': 2 });
    expect(result.joinTime.p90).toBeGreaterThanOrEqual(2000);
  });

  test('times a join out when its snapshot is headers only', async ({ serve, expect }) => {
    let requests = 0;
    const server = await serve({
      snapshot: (response) =>
        requests++ === 0 ? response.end('{"through":0}') : response.writeHead(200).flushHeaders(),
    });
    const snapshot = { url: `http://${server.host}/`, sequence: 'through' };
    const { result } = await runCli(server.scenario({ target: { snapshot }, joinTimeout: '1s' }));
    expect(result).toMatchObject({ verdict: 'fail', viewers: { joined: 0, failed: 20 } });
  });

  test('counts one abnormal close when TCP just ends, and recovers by snapshot', async ({ serve, expect }) => {
    const server = await serve({
      send: ({ socket, viewer }, body, sequence) =>
        viewer === 3 && sequence === 5 ? socket.terminate() : socket.send(body),
    });
    const snapshot = { url: `http://${server.host}/`, sequence: 'through' };
    const { result } = await runCli(server.scenario({ target: { snapshot }, drain: '10s' }));
    expect(result).toMatchObject({
      verdict: 'fail',
      disconnects: 1,
      resyncs: { reconnect: 1, gap: 0 },
      deliveries: { expected: 200, lost: 0 },
    });
    expect(result.deliveries.recovered).toBeGreaterThan(0);
    expect(result.snapshots).toMatchObject({ requests: 21, hitRate: 1 });
  });

  test('answers pings, and ends although they go on through the teardown', async ({ serve, expect }) => {
    const answered = new Set();
    const server = await serve({
      connected({ socket, viewer }) {
        const timer = setInterval(() => socket.ping(), 20);
        socket.on('pong', () => answered.add(viewer)).on('close', () => clearInterval(timer));
      },
    });
    expect((await runCli(server.scenario())).result).toMatchObject({ verdict: 'pass', disconnects: 0 });
    expect(answered.size).toBe(20);
  });

  test('loses only the viewers that get garbage or an endless frame', async ({ serve, expect }) => {
    const server = await serve({
      send({ socket, viewer, request }, body) {
        if (viewer === 0) request.socket.write(Buffer.from('ff7f0102030405060708', 'hex'));
        else if (viewer === 1) request.socket.write(Buffer.from('827f000000ffffffffff', 'hex'));
        else socket.send(body);
      },
    });
    const { result } = await runCli(server.scenario({ viewers: [{ name: 'all', count: 20, reconnect: false }] }));
    expect(result.deliveries).toEqual({ ...CLEAN, delivered: 180, lost: 20 });
    expect(result.causes.disconnects).toEqual({ 'bad frame': 1, 'message too large': 1 });
  });
});

describe.concurrent('against a sound server', () => {
  test('is as right the second time, though the first run is replayed to each joiner', async ({ serve, expect }) => {
    const server = await serve({ connected: ({ socket }) => server.published.map((body) => socket.send(body)) });
    for (const chatter of [0, 200]) {
      expect((await runCli(server.scenario())).result).toMatchObject({ verdict: 'pass', deliveries: CLEAN, chatter });
    }
  });

  test('reads batches in an envelope, with ISO times and padding, past other chatter', async ({ serve, expect }) => {
    let batch = [];
    const server = await serve({
      publish(body, fanOut, response) {
        const { seq, ts } = JSON.parse(body);
        expect(body).toHaveLength(500);
        batch.push({ meta: { id: String(seq), at: new Date(ts).toISOString() } });
        fanOut('keep-alive');
        if (seq % 2 === 0) fanOut(JSON.stringify({ data: { items: batch } }));
        if (seq % 2 === 0) batch = [];
        response.end();
      },
    });
    const fields = { events: 'data.items', sequence: 'meta.id', sentAt: 'meta.at' };
    const { result } = await runCli(server.scenario({ target: { fields }, publish: { size: '500B' } }));
    expect(result).toMatchObject({ verdict: 'pass', deliveries: CLEAN, chatter: 200 });
  });

  test('measures age with no sequence and its own stamps, and says that loss was not checked', async ({
    serve,
    expect,
  }) => {
    const server = await serve({ send: ({ socket }) => socket.send(`{"ts":${Date.now() - 0.5}}`) });
    const { result } = await runCli(server.scenario({ target: { fields: { sentAt: 'ts' } } }));
    expect(result).toMatchObject({
      verdict: 'pass',
      deliveries: { delivered: 200, lost: null },
      deliveryAge: { count: 200 },
    });
    expect(result.notChecked.join()).toContain('deliveries.lost');
  });

  test('keeps topics apart, and counts skipped values as superseded where only the latest matters', async ({
    serve,
    expect,
  }) => {
    const server = await serve({ send: ({ socket }, body, sequence) => sequence % 2 === 1 || socket.send(body) });
    const { result } = await runCli(
      server.scenario({
        topics: { count: 4, spread: 'zipf', latestOnly: true },
        target: { url: `ws://${server.host}/?topic={{topic}}` },
        publish: { url: `http://${server.host}/?topic={{topic}}` },
      }),
    );
    expect(result).toMatchObject({
      verdict: 'pass',
      events: { accepted: 40 },
      deliveries: { ...CLEAN, delivered: 100, superseded: 100 },
    });
  });

  test('loses nothing to churn, since a viewer drains before it leaves', async ({ serve, expect }) => {
    const server = await serve({ send: ({ socket }, body) => setTimeout(() => socket.send(body), 150) });
    const viewers = [{ name: 'fickle', count: 20, churn: '700ms' }];
    const { result } = await runCli(server.scenario({ viewers, publish: { at: 0 }, drain: '10s' }));
    expect(result).toMatchObject({ verdict: 'pass', disconnects: 0, deliveries: { lost: 0 } });
    expect(result.viewers.joined).toBe(result.viewers.planned);
    expect(result.viewers.planned).toBeGreaterThan(60);
  });

  test.for([
    ['goes on', Infinity, { verdict: 'pass', silences: 0 }],
    ['dies for everyone', 5, { verdict: 'fail', silences: 20 }],
  ])(
    'watches a target that publishes by itself and %s',
    async ([, limit, expected], { serve, expect, onTestFinished }) => {
      const server = await serve();
      let sent = 0;
      const timer = setInterval(
        () =>
          server.clients.size > 0 &&
          sent < limit &&
          server.fanOut(`{"seq":${9000 + sent++},"ts":${Date.now() * 1000}}`),
        50,
      );
      onTestFinished(() => clearInterval(timer));
      const { result } = await runCli(server.scenario({ duration: '5s', publish: null, target: { maxSilence: '3s' } }));
      expect(result).toMatchObject({ ...expected, deliveries: { lost: 0 }, events: { planned: null } });
    },
  );

  test("uses a module's own decoder, tokens and state check, and finds the viewer with a wrong picture", async ({
    serve,
    expect,
  }) => {
    const server = await serve({
      admit: (viewer, request) => (request.headers['x-token'] === `for-${viewer}` ? undefined : 401),
      send: ({ socket, viewer }, body, sequence) =>
        socket.send(`${sequence};${JSON.parse(body).ts};${viewer === 9 && sequence === 2 ? 5 : 1}`),
    });
    const file = join(scratchDir(), 'scenario.ts');
    writeFileSync(
      file,
      `import { defineScenario } from 'grandstand';
      const base = ${JSON.stringify(server.scenario({ target: { fields: undefined, headers: { 'x-token': '{{token}}' } } }))};
      export default defineScenario({ ...base, target: { ...base.target,
        tokens: async (viewer: number) => 'for-' + viewer,
        decode(message: Buffer) {
          const [sequence, sentAt, data] = message.toString().split(';').map(Number);
          return [{ sequence, sentAt, data }];
        },
        state: { initial: 0, apply: (total: number, data: number) => total + data, expected: () => 10 },
      } });`,
    );
    const { result } = await runCli(file);
    expect(result).toMatchObject({
      verdict: 'fail',
      deliveries: { ...CLEAN, corrupted: null },
      wrongState: 1,
      examples: [{ viewer: 9, wrongState: true }],
    });
  });

  test('does not pass a watched target that dies, where the run is too short for a silence to show it', async ({
    serve,
    expect,
  }) => {
    const server = await serve({
      connected: ({ socket }) => setTimeout(() => socket.send(`{"seq":1,"ts":${Date.now()}}`), 100),
    });
    const { result } = await runCli(server.scenario({ publish: null, drain: '1s', target: { maxSilence: '1m' } }));
    expect(result.verdict).not.toBe('pass');
    expect(result.reasons.join()).toContain('alive at the end');
  });

  test('is not blamed for joins that waited on too small a pool of ours', async ({ serve, expect }) => {
    const server = await serve({
      snapshot: (response, through) => setTimeout(() => response.end(JSON.stringify({ through })), 300),
    });
    const snapshot = { url: `http://${server.host}/`, sequence: 'through', connections: 1 };
    const { result } = await runCli(server.scenario({ target: { snapshot }, joinTimeout: '3s', generator: {} }));
    expect(result.viewers.failed).toBeGreaterThan(0);
    expect(result.verdict).toBe('inconclusive');
  });

  test('keeps values from the environment out of every output', async ({ serve, expect }) => {
    const server = await serve({
      admit: (_viewer, request) => (request.headers.authorization === 'Bearer hunter2-secret' ? undefined : 401),
    });
    const variable = (name) => `$\{${name}}`;
    const scenario = server.scenario({
      target: {
        url: `ws://${variable('HOST')}/?key=${variable('KEY')}`,
        headers: { authorization: `Bearer ${variable('KEY')}` },
      },
      publish: { url: `http://${variable('HOST')}/` },
    });
    const { code, output, outDir } = await runCli(scenario, [], { KEY: 'hunter2-secret', HOST: server.host });
    const files = readdirSync(outDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const everything = output + files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')).join();
    expect(code).toBe(0);
    expect(everything).not.toContain('hunter2');
    expect(everything).not.toContain(server.host);
  });
});
