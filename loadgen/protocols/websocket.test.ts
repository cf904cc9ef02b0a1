import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import { expect, test } from 'vitest';
import { type ServerOptions, type WebSocket, WebSocketServer } from 'ws';
import { SocketHost, until } from './host.fixture.ts';
import { listen } from './servers.fixture.ts';
import { loadProtocol } from './table.ts';

async function join(target: object = {}, options: ServerOptions = {}) {
  const server = http.createServer();
  const sockets = new WebSocketServer({ server, ...options });
  const url = `ws://${await listen(server)}/live/{{topic}}`;
  const host = new SocketHost((await loadProtocol('websocket')).create, { url, ...target });
  host.topic = 'a "b"\r\nX: y';
  const accepted = once(sockets, 'connection');
  const seen = await host.connect();
  const [socket, request] = (await accepted) as [WebSocket, IncomingMessage];
  const received: string[] = [];
  socket.on('message', (data) => received.push(String(data)));
  await until(() => expect(seen.calls).toEqual(['opened']));
  return { host, seen, socket, request, received };
}

test('sends headers, subprotocols, subscriptions and pings, with values escaped for where they land', async () => {
  const long = ['é'.repeat(100), 'x'.repeat(70_000)];
  const { host, socket, request, received } = await join({
    headers: { 'X-Topic': '{{topic}}' },
    subprotocols: ['v2', 'v1'],
    subscribe: [{ join: '{{topic}}' }, ...long],
    ping: { every: '5s', send: 'ping {{viewer}}' },
  });
  host.protocol.keepAlive!.send(0);
  await until(() => expect(received).toEqual([JSON.stringify({ join: host.topic }), ...long, 'ping 0']));
  expect([socket.protocol, request.headers['x-topic'], request.headers.x]).toEqual(['v2', 'a "b"  X: y', undefined]);
});

test.each([
  ['context takeover', {}],
  ['no context takeover', { serverNoContextTakeover: true }],
  ['a small window', { serverMaxWindowBits: 9 }],
])('inflates what a real server compresses with %s', async (_, options) => {
  const { seen, socket } = await join({ compress: true }, { perMessageDeflate: { threshold: 0, ...options } });
  const sent = Array.from({ length: 120 }, (_, seq) => `{"seq":${seq}}`.repeat(seq === 50 ? 9000 : seq));
  for (const text of sent) socket.send(text);
  await until(() => expect(seen.messages).toHaveLength(sent.length));
  expect(socket.extensions).toBe('permessage-deflate');
  expect(seen.messages).toEqual(sent);
});

test("answers a real server's ping, and its close", async () => {
  const { seen, socket } = await join();
  socket.ping('1234');
  expect(String((await once(socket, 'pong'))[0])).toBe('1234');
  socket.close(4001, 'too slow');
  expect((await once(socket, 'close'))[0]).toBe(4001);
  expect(seen.calls).toEqual(['opened', 'closed 4001']);
});

test('leaves with a normal close', async () => {
  const { host, socket } = await join();
  host.protocol.leave!(0);
  expect((await once(socket, 'close'))[0]).toBe(1000);
});

test('starts clean after TCP ends in the middle of a message', async () => {
  const { host, seen, socket } = await join();
  socket.send('half', { fin: false }, () => socket.terminate());
  await until(() => expect(seen.calls).toEqual(['opened', 'connection lost']));
  expect((await host.join('opened')).calls).toEqual(['opened']);
});
