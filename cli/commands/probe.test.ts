import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { runCli, scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';

const closers: (() => void)[] = [];
afterAll(() => {
  for (const close of closers) close();
});

/** Relays each POST to /publish, and greets a joiner with all that it has relayed so far. */
async function relay(
  options: { greeting?: () => (string | Buffer)[]; status?: number; mute?: boolean; isLive?: boolean } = {},
) {
  const history: string[] = [];
  const server = createServer(async (request, response) => {
    if (request.url === '/state') {
      response.writeHead(200, { 'X-Cache': 'HIT' }).end(JSON.stringify({ through: history.length }));
      return;
    }
    const body = await text(request);
    if (options.status === undefined && !options.mute) {
      history.push(body);
      for (const client of sockets.clients) client.send(body);
    }
    response.writeHead(options.status ?? 200).end(JSON.stringify({ offset: history.length }));
  });
  const sockets = new WebSocketServer({ server }).on('connection', (socket) => {
    for (const message of options.greeting?.() ?? history) socket.send(message);
    let sequence = 0;
    const events = options.isLive ? setInterval(() => socket.send(event(++sequence)), 200) : undefined;
    socket.on('close', () => clearInterval(events));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const target = { protocol: 'websocket', url: `ws://${host}/live`, fields: { sequence: 'seq', sentAt: 'ts' } };
  const scenario = { duration: '1s', target, viewers: [{ name: 'all', count: 5 }] };
  const published = { ...scenario, publish: { url: `http://${host}/publish`, rate: '10/s' } };
  return { server, host, target, published, watched: { ...scenario, target: { ...target, maxSilence: '5s' } } };
}

function probe(scenario: object, args: string[] = ['--timeout', '60s'], env = {}) {
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'scenario.json'), JSON.stringify(scenario));
  return startCli(['probe', 'scenario.json', ...args], { cwd, env }).finished;
}

const BRIEFLY = ['--timeout', '2s', '--messages', '1'];
const event = (seq: number) => JSON.stringify({ seq, ts: Date.now() });

describe.concurrent('probe', () => {
  test('follows its events through a server, twice, and leaves a later run right', async () => {
    const { published } = await relay();
    for (const round of [1, 2]) {
      const { code, output } = await probe(published);
      expect(output).toMatch(/will publish 3 real events.*connected.*subscribed.*publish 1/s);
      expect(output).toMatch(/sequence 3 from "seq", sent .+ from "ts", age/);
      expect(output.match(/came back after/g)).toHaveLength(3);
      expect(output.includes('from before the join')).toBe(round === 2);
      expect(code).toBe(0);
    }
    const { result } = await runCli({ ...published, generator: { maxLag: '60s' } });
    expect(result.deliveries).toMatchObject({ lost: 0, duplicated: 0, reordered: 0 });
  });

  test('reads the bundled system and its snapshot', async () => {
    const { code, output } = await startCli(['probe', 'steady', '--timeout', '60s']).finished;
    expect(output).toMatch(/confirmed, at sequence 0.*sequence 0 from "throughSequence"\s+.*x-cache reads as a miss/s);
    expect(code).toBe(0);
  });

  test.for(['counter', 'leaderboard', 'feed', 'playback'])('makes the requests that %s publishes for', async (name) => {
    const { code, output } = await startCli(['probe', name, '--messages', '2', '--timeout', '60s']).finished;
    expect(output).toMatch(/request +POST \/v1\/.*HTTP 200.*OK: Read \d+ events/s);
    expect(code).toBe(0);
  });

  test('says so when nothing in the scenario would make the bundled system publish', async () => {
    const idle = { duration: '1s', target: { stack: 'counter' }, topics: { latestOnly: true } };
    const { code, output } = await probe({ ...idle, viewers: [{ name: 'all', count: 1 }] });
    expect(output).toContain('NOT READY: The scenario makes no request');
    expect(code).toBe(1);
  });

  test('suggests the right paths for wrong ones', async () => {
    const greeting = () => [JSON.stringify({ data: { runs: 4, offset: '17', at: new Date() } })];
    const { code, output } = await probe((await relay({ greeting })).watched, BRIEFLY);
    expect(output).toContain('passed over: it has no readable sequence at "seq"');
    expect(output).toContain('for fields.sequence, try "data.offset" or "data.runs"');
    expect(output).toContain('for fields.sentAt, try "data.at"');
    expect(code).toBe(1);
  });

  test('shows a snapshot that keeps publishing from starting', async () => {
    const { published, target, host } = await relay();
    const snapshot = { url: `http://${host}/state`, sequence: 'upTo' };
    const { code, output } = await probe({ ...published, target: { ...target, snapshot } });
    expect(output).toContain('for snapshot.sequence, try "through"');
    expect(code).toBe(1);
  });

  test('suggests the path in the reply to a publish', async () => {
    const { published } = await relay();
    const { code, output } = await probe({ ...published, publish: { ...published.publish, ack: { sequence: 'id' } } });
    expect(output).toContain('for publish.ack.sequence, try "offset"');
    expect(code).toBe(1);
  });

  test('says that a publish was refused', async () => {
    const { code, output } = await probe((await relay({ status: 403 })).published);
    expect(output).toMatch(/refused +HTTP 403\s+\{"offset":0\}/);
    expect(output).toContain('NOT READY: A publish was not accepted (HTTP 403)');
    expect(code).toBe(1);
  });

  test('fails a server that accepts events and delivers none', async () => {
    const { code, output } = await probe((await relay({ mute: true })).published, BRIEFLY);
    expect(output).toContain('did not come back');
    expect(code).toBe(1);
  });

  test('prints no secret and no control character', async () => {
    const greeting = () => ['\x1b[2J hello', `${'x'.repeat(230)} s3cr3t-of-the-env ${'y'.repeat(500)}`];
    const { watched } = await relay({ greeting, isLive: true });
    const scenario = { ...watched, target: { ...watched.target, headers: { 'x-key': `\${FEED_KEY}` } } };
    const args = ['--messages', '1', '--timeout', '60s'];
    const { code, output } = await probe(scenario, args, { FEED_KEY: 's3cr3t-of-the-env' });
    expect(output).toContain('\\u{1b}[2J hello');
    expect(output).toContain('more characters');
    expect(output).not.toContain('s3cr3t');
    expect(code).toBe(0);
  });

  test('shows what was sent and binary as hex, less secrets, and names the keys to set', async () => {
    const secret = 's3cr3t-of-the-env';
    const binary = Buffer.concat([Buffer.of(0x81, 0xa1, 0x6b, 0xb1), Buffer.from(secret)]);
    const greeting = () => [gzipSync(secret), binary, '{}\n{}', '0{"sid":"a"}'];
    const { watched, server } = await relay({ greeting });
    server.on('upgrade', (_, socket) =>
      socket.once('data', () => socket.write(Buffer.from('\x88\x06\x11\x31late', 'latin1'))),
    );
    const target = { ...watched.target, subscribe: `join \${FEED_KEY}` };
    const { code, output } = await probe({ ...watched, target }, undefined, { FEED_KEY: secret });
    expect(output).toMatch(/sent +GET \/live\n.*sent +join \$\{FEED_KEY\}/s);
    expect(output).toMatch(/\(37 bytes\) 1f 8b( \w\w){8} ….*81 a1 6b b1 \$\{FEED_KEY\}.*closed 4401.*late/s);
    expect(output).toMatch(/NOT READY.*encoding to gzip.*encoding to msgpack.*target\.split.*protocol to socket\.io/);
    expect(output).not.toContain('s3cr3t');
    expect(code).toBe(1);
  });

  test('exits with 4 when nothing listens', async () => {
    const { server, published } = await relay();
    await once(server.close(), 'close');
    const { code, output } = await probe(published);
    expect(output).toContain('Could not connect: ECONNREFUSED');
    expect(code).toBe(4);
  });
});
