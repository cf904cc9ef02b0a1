import { once } from 'node:events';
import http, { type RequestListener } from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { listen, makeCertificate } from '../protocols/servers.fixture.ts';
import { ACCEPTED, open } from './publisher.fixture.ts';

const serve = async (handler: RequestListener) => `http://${await listen(http.createServer(handler))}`;

test('posts on one kept-alive connection, and nothing but the publishes', async () => {
  const requests: string[] = [];
  const ports = new Set();
  const url = await serve(async (request, response) => {
    ports.add(request.socket.remotePort);
    requests.push(`${request.method} ${request.url} ${request.headers['content-type']} ${await text(request)}`);
    response.end('{"id":7}');
  });
  const headers = (topic: string) =>
    topic === 'b' ? { 'Content-Type': 'text/plain' } : ({} as Record<string, string>);
  const publisher = await open('http', `${url}/{{topic}}`, { wantsReply: true, headers });
  expect(await publisher.roundTripMs()).toBeGreaterThan(0);
  expect(await publisher.send('a', 'é')).toEqual({ fate: 'accepted', reply: '{"id":7}' });
  await publisher.send('b', '2');
  expect(requests).toEqual(['POST /a application/json é', 'POST /b text/plain 2']);
  expect(ports.size).toBe(1);
});

test.each([
  [307, 'refused'],
  [429, 'refused'],
  [500, 'refused'],
  [503, 'refused'],
  [502, 'unknown'],
  [504, 'unknown'],
])('a %i is %s', async (status, fate) => {
  const url = await serve((_, response) => response.writeHead(status, { location: '/' }).end());
  expect(await (await open('http', url)).send('a', '1')).toEqual({ fate, cause: `HTTP ${status}` });
});

test('a reset on a reused connection is unknown, and is not sent again', async () => {
  let requests = 0;
  const url = await serve((request, response) => (++requests === 1 ? response.end() : request.socket.destroy()));
  const publisher = await open('http', url);
  await publisher.send('a', '1');
  expect(await publisher.send('a', '2')).toEqual({ fate: 'unknown', cause: 'ECONNRESET' });
  expect(requests).toBe(2);
});

test('carries on when the server has closed an idle connection, and is refused once it is gone', async () => {
  let socket!: Socket;
  const server = http.createServer((request, response) => {
    socket = request.socket;
    response.end();
  });
  const publisher = await open('http', `http://${await listen(server)}`);
  for (const body of ['1', '2']) {
    expect(await publisher.send('a', body)).toEqual(ACCEPTED);
    await once(socket.end(), 'close');
  }
  await once(server.close(), 'close');
  expect(await publisher.send('a', '3')).toEqual({ fate: 'refused', cause: 'ECONNREFUSED' });
});

test('no answer is unknown', async () => {
  const publisher = await open('http', await serve(() => {}), { timeoutMs: 1000 });
  expect(await publisher.send('a', '1')).toEqual({ fate: 'unknown', cause: 'timeout' });
});

test('an endless reply is cut off, and the publish still counts', async () => {
  const url = await serve((_, response) => response.write('x'.repeat(2e6)));
  expect(await (await open('http', url, { wantsReply: true })).send('a', '1')).toEqual(ACCEPTED);
});

test('a header that cannot be sent is a refusal', async () => {
  const publisher = await open('http', await serve(() => {}), { headers: () => ({ a: 'b\nc' }) });
  expect(await publisher.send('a', '1')).toEqual({ fate: 'refused', cause: 'ERR_INVALID_CHAR' });
});

test('trusts a private authority only when given it', async () => {
  const { key, cert } = makeCertificate();
  const url = `https://${await listen(https.createServer({ key, cert }, (_, response) => response.end()))}`;
  await expect(open('http', url)).rejects.toThrow('SELF_SIGNED');
  expect(await (await open('http', url, { tls: { ca: cert } })).send('a', '1')).toEqual(ACCEPTED);
});

/** A server that gives each request these bytes, and then closes if it is told to. */
async function serveBytes(response: string, closes = false) {
  const sockets: Socket[] = [];
  const server = net.createServer((socket) => {
    sockets.push(socket);
    socket.on('error', () => {}).on('data', () => (closes ? socket.end(response) : socket.write(response)));
  });
  return { sockets, publisher: await open('http', `http://${await listen(server)}`, { wantsReply: true }) };
}

test.each([
  ['HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n7\r\n0\r\n\r\n', 1],
  ['HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 1\r\n\r\n7', 1],
  ['HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\n7', 2],
  ['HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 1\r\n\r\n7', 2],
  ['HTTP/1.1 200 OK\r\nKeep-Alive: timeout=1\r\nContent-Length: 1\r\n\r\n7', 2],
  ['HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n7HTTP/1.1 500 Again\r\n\r\n', 2],
])('after %j, two publishes take %i connections', async (response, connections) => {
  const { sockets, publisher } = await serveBytes(response);
  for (const body of ['1', '2']) expect(await publisher.send('a', body)).toEqual({ ...ACCEPTED, reply: '7' });
  expect(sockets.filter(({ bytesRead }) => bytesRead > 0)).toHaveLength(connections);
});

test.each([
  ['HTTP/1.1 200 OK\r\n\r\n7', { ...ACCEPTED, reply: '7' }],
  ['HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n7', ACCEPTED],
  ['HTTP/1.1 200', { fate: 'unknown', cause: 'ECONNRESET' }],
  ['SSH-2.0', { fate: 'unknown', cause: 'not HTTP' }],
])('%j and then a close is %j', async (response, outcome) => {
  expect(await (await serveBytes(response, true)).publisher.send('a', '1')).toEqual(outcome);
});
