import http from 'node:http';
import { expect, test } from 'vitest';
import { type ServerOptions, type WebSocket, WebSocketServer } from 'ws';
import { until } from '../protocols/host.fixture.ts';
import { listen } from '../protocols/servers.fixture.ts';
import { ACCEPTED, open } from './publisher.fixture.ts';

async function serve(onMessage: (body: string, socket: WebSocket, path: string) => void, options: ServerOptions = {}) {
  const server = http.createServer();
  new WebSocketServer({ server, ...options }).on('connection', (socket, request) => {
    socket.send('welcome');
    socket.on('message', (data) => onMessage(String(data), socket, request.url!));
  });
  return `ws://${await listen(server)}`;
}

test('keeps order without waiting, on a connection for each URL, and accepts only what the server has read', async () => {
  const read: Record<string, string[]> = { '/a': [], '/b': [] };
  const url = await serve((body, socket, path) => {
    read[path]!.push(body);
    socket.send(body);
  });
  const publisher = await open('websocket', `${url}/{{topic}}`, { topics: ['a'] });
  const bodies = Array.from({ length: 50 }, (_, index) => String(index));
  const outcomes = await Promise.all(bodies.flatMap((body) => [publisher.send('a', body), publisher.send('b', body)]));
  expect(read).toEqual({ '/a': bodies, '/b': bodies });
  expect(outcomes).toEqual(Array(100).fill(ACCEPTED));
  expect(publisher.serial).toBe(false);
  expect(await publisher.roundTripMs()).toBeGreaterThan(0);
});

/** A server that answers each ping as `onPing` says, after the one that opens the connection. */
function servePongs(onPing: (pong: () => void) => void, read: string[]) {
  const server = http.createServer();
  new WebSocketServer({ server, autoPong: false }).on('connection', (socket) => {
    socket.on('message', (data) => read.push(String(data)));
    socket.once('ping', (first) => {
      socket.pong(first);
      socket.on('ping', (data) => onPing(() => socket.pong(data)));
    });
  });
  return listen(server).then((host) => `ws://${host}`);
}

test('has one ping in flight, whose pong accepts only what was sent before it', async () => {
  const [read, pongs, accepted]: [string[], (() => void)[], number[]] = [[], [], []];
  const publisher = await open('websocket', await servePongs((pong) => pongs.push(pong), read), { timeoutMs: 60_000 });
  const sends = Array.from({ length: 100 }, (_, index) => publisher.send('a', 'x').then(() => accepted.push(index)));
  await until(() => expect(read).toHaveLength(100));
  expect([pongs.length, accepted]).toEqual([1, []]);
  pongs[0]!();
  await until(() => expect(pongs).toHaveLength(2));
  expect(accepted).toEqual([0]);
  pongs[1]!();
  await Promise.all(sends);
  expect([pongs.length, accepted.length]).toEqual([2, 100]);
});

test('pings again after a ping that was never answered', async () => {
  let pings = 0;
  const url = await servePongs((pong) => ++pings > 1 && pong(), []);
  const publisher = await open('websocket', url, { timeoutMs: 1000 });
  expect(await publisher.send('a', '1')).toEqual({ fate: 'unknown', cause: 'timeout' });
  await until(async () => expect(await publisher.send('a', '2')).toEqual(ACCEPTED));
});

test('takes neither a greeting nor a late reply for the reply', async () => {
  let owed: WebSocket | undefined;
  const url = await serve((body, socket) => {
    if (owed === socket) socket.send('re: slow');
    if (body === 'slow') owed = socket;
    else socket.send(`re: ${body}`);
  });
  const publisher = await open('websocket', url, { wantsReply: true, timeoutMs: 1000 });
  expect(await publisher.send('a', '1')).toEqual({ fate: 'accepted', reply: 're: 1' });
  expect(await publisher.send('a', 'slow')).toEqual({ fate: 'unknown', cause: 'timeout' });
  await until(async () => expect((await publisher.send('a', '2')).fate).toBe('accepted'));
  expect(await publisher.send('a', '3')).toEqual({ fate: 'accepted', reply: 're: 3' });
});

test('a lost connection leaves a publish unknown, then refuses until it is back', async () => {
  const read: string[] = [];
  const url = await serve((body, socket) => (body === 'last' ? socket.terminate() : read.push(body)));
  const publisher = await open('websocket', url);
  expect(await publisher.send('a', 'last')).toEqual({ fate: 'unknown', cause: 'connection lost' });
  let accepted = 0;
  await until(async () => {
    const outcome = await publisher.send('a', 'next');
    expect([ACCEPTED, { fate: 'refused', cause: 'not connected' }]).toContainEqual(outcome);
    if (outcome.fate === 'accepted') accepted++;
    expect(accepted).toBe(1);
  });
  expect(read).toEqual(['next']);
});

test.each([
  ['HTTP 401', { verifyClient: () => false }],
  ['no pong', { autoPong: false }],
])('does not start on "%s"', async (cause, options) => {
  await expect(open('websocket', await serve(() => {}, options), { timeoutMs: 1000 })).rejects.toThrow(cause);
});
