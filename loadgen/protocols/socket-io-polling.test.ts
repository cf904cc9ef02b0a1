import { expect, test } from 'vitest';
import { until } from './host.fixture.ts';
import { startViewer } from './parity.fixture.ts';
import { serveSocketIo } from './socket-io.fixture.ts';

const transports = ['polling', 'websocket'];

test('loses nothing across the upgrade, and brings a sticky cookie and its headers to every request', async () => {
  const { io, url } = await serveSocketIo({ cookie: { name: 'node' } });
  const requests = [];
  io.engine.use(({ method, headers }, _response, next) => {
    requests.push([headers.upgrade ?? method, headers.cookie?.split('=')[0], headers['x-app']].join());
    next();
  });
  let sent = 0;
  io.of('/scores').on('connection', async (socket) => {
    for (let after = 0; after < 5 && socket.connected; after += Number(socket.conn.upgraded)) {
      socket.emit('ball', { seq: ++sent, ts: Date.now() });
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
    socket.emit('ball', { seq: 0, ts: Date.now() });
  });
  const target = { protocol: 'socket.io', url: `${url}/scores`, transports, headers: { 'X-App': 'a' } };
  const viewer = await startViewer(target);
  await until(() => expect(viewer.events.at(-1)).toBe(0));
  expect(viewer.events).toEqual([...Array.from({ length: sent }, (_, index) => index + 1), 0]);
  expect(requests[0]).toBe('GET,,a');
  expect(new Set(requests.slice(1))).toEqual(new Set(['GET,node,a', 'POST,node,a', 'websocket,node,a']));
  expect(viewer.causes).toEqual([]);
});

test.each([
  ['drops it', (socket) => socket.destroy()],
  ['answers 400', (socket) => socket.end('HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n')],
])('goes on polling behind a proxy that takes no upgrade and %s', async (_, refuse) => {
  const { io, server, url } = await serveSocketIo();
  let isRefused = false;
  server.removeAllListeners('upgrade').on('upgrade', (_request, socket) => {
    refuse(socket.resume().on('close', () => (isRefused = true)));
  });
  const viewer = await startViewer({ protocol: 'socket.io', url, transports });
  await until(() => expect([isRefused, io.sockets.sockets.size]).toEqual([true, 1]));
  for (const seq of [1, 2]) {
    io.emit('ball', { seq, ts: Date.now() });
    await until(() => expect(viewer.events.at(-1)).toBe(seq));
  }
  expect(viewer.causes).toEqual([]);
});

test.each([
  [200, '85:0{"sid":"s","upgrades":["websocket"],"pingInterval":25000,"pingTimeout":5000}2:40', 'version 2'],
  [400, '{"code":0,"message":"Transport unknown"}', 'HTTP 400'],
  [200, '<html>', 'bad packet'],
])('names the cause of a greeting with status %i and the body %s', async (status, body, cause) => {
  const { server, url } = await serveSocketIo();
  server.removeAllListeners('request').on('request', (_request, response) => response.writeHead(status).end(body));
  const viewer = await startViewer({ protocol: 'socket.io', url, transports });
  await until(() => expect(viewer.causes[0]).toContain(cause));
});
