import http from 'node:http';
import { constants, createGzip, gzipSync } from 'node:zlib';
import { encode } from '@msgpack/msgpack';
import { connect } from '@nats-io/transport-node';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { until } from './host.fixture.ts';
import { startViewer } from './parity.fixture.ts';
import { LOGIN, listen, startBroker } from './servers.fixture.ts';
import { serveSocketIo } from './socket-io.fixture.ts';

const events = () => [1, 2].map((seq) => ({ seq, ts: Date.now() }));
const lines = () => events().map((event) => JSON.stringify(event));

test('NATS and MQTT payloads are unpacked', async () => {
  const { urls } = await startBroker();
  const [nats, mqtt] = [
    await startViewer({ protocol: 'nats', url: urls.nats.tcp, auth: LOGIN, encoding: 'gzip', split: '\n' }),
    await startViewer({ protocol: 'mqtt', url: urls.mqtt.tcp, auth: LOGIN, encoding: 'msgpack', subscribe: 'packed' }),
  ];
  const publisher = await connect({ servers: urls.nats.tcp, ...LOGIN });
  onTestFinished(() => publisher.close());
  for (const { steps } of [nats, mqtt])
    await until(() => expect(steps.map(({ type }) => type)).toContain('subscribed'));
  publisher.publish('final', gzipSync(lines().join('\n')));
  publisher.publish('packed', Buffer.concat(events().map((event) => encode(event))));
  for (const viewer of [nats, mqtt]) await until(() => expect(viewer.events).toEqual([1, 2]));
});

test('STOMP bodies are unpacked', async () => {
  const server = http.createServer();
  const body = gzipSync(lines().join('\n'));
  const head = Buffer.from(`MESSAGE\nsubscription:0-final\ncontent-length:${body.length}\n\n`);
  new WebSocketServer({ server }).on('connection', (socket) => {
    socket.send('CONNECTED\nversion:1.2\n\n\0');
    socket.send(Buffer.concat([head, body, Buffer.of(0)]));
  });
  const url = `ws://${await listen(server)}`;
  const viewer = await startViewer({ protocol: 'stomp', url, subscribe: '{{topic}}', encoding: 'gzip', split: '\n' });
  await until(() => expect(viewer.events).toEqual([1, 2]));
});

test("a gzipped event stream is split, and an event's name can confirm it", async () => {
  const server = http.createServer((_, response) => {
    const gzip = createGzip({ flush: constants.Z_SYNC_FLUSH });
    gzip.pipe(response.writeHead(200, { 'content-type': 'text/event-stream', 'content-encoding': 'gzip' }));
    gzip.write(`event: ready\ndata:\n\nevent: news\ndata: ${lines().join('\ndata: ')}\n\n`);
  });
  const target = { protocol: 'sse', event: 'news', split: '\n', subscribed: { where: { event: 'ready' } } };
  const { steps, ...viewer } = await startViewer({ ...target, url: `http://${await listen(server)}` });
  await until(() => expect(viewer.events).toEqual([1, 2]));
  expect(steps).toContainEqual(expect.objectContaining({ type: 'subscribed', isConfirmed: true }));
  expect(steps).toContainEqual(expect.objectContaining({ latin1: 'HTTP 200, compressed by gzip' }));
});

test('a Socket.IO event that is only a binary attachment is unreadable', async () => {
  const { io, url } = await serveSocketIo();
  io.on('connection', (socket) => socket.emit('news', Buffer.from(lines()[0])));
  const { steps } = await startViewer({ protocol: 'socket.io', url });
  await until(() => expect(steps.map(({ unreadable }) => unreadable).join()).toContain('binary attachment'));
});
