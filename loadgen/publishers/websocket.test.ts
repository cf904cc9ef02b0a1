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
