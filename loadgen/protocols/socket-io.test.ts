import http from 'node:http';
import { Server, type ServerOptions } from 'socket.io';
import { expect, onTestFinished, test } from 'vitest';
import { checkGarbageIsContained, RecordingHost, SocketHost, until } from './host.fixture.ts';
import { listen } from './servers.fixture.ts';
import { socketIo } from './socket-io.ts';
import { frame, upgrade } from './websocket.fixture.ts';

async function serve(options: Partial<ServerOptions> = {}) {
  const server = http.createServer();
  const io = new Server(server, options);
  onTestFinished(() => void io.close());
  return { io, url: `http://${await listen(server)}` };
}

const payloads = (host: RecordingHost) => host.seen[0].messages.map((text) => host.protocol.unwrap!(JSON.parse(text)));

test.each([[['["join","{{topic}}"]']], [['join', '{{topic}}']]])(
  'joins a namespace with auth and a query, emits %j, and unwraps the wanted event',
  async (subscribe) => {
    const { io, url } = await serve();
    io.of('/scores').on('connection', (socket) => {
      socket.on('join', (topic) => {
        socket.emit('chat', 'hello');
        socket.emit('file', Buffer.from('1'), Buffer.from('44'));
        socket.emit('ball', { topic, auth: socket.handshake.auth, lang: socket.handshake.query.lang }, () => {});
      });
    });
    const target = { url: `${url}/scores?lang=en`, auth: { token: '{{token}}' }, subscribe, event: 'ball' };
    const host = new SocketHost(socketIo, target);
    const seen = await host.connect();
    await until(() => expect(seen.calls).toEqual(['opened', 'message', 'message', 'message']));
    expect(payloads(host)).toEqual([undefined, undefined, { topic: 'final', auth: { token: 'token0' }, lang: 'en' }]);
    expect(host.protocol.confirms).toBe(false);
  },
);

test('finds a server that is mounted elsewhere, answers its pings, and says goodbye', async () => {
  const { io, url } = await serve({ path: '/api/socket.io/', pingInterval: 10 });
  let pongs = 0;
  let reason = '';
  io.on('connection', (socket) => {
    socket.conn.on('heartbeat', () => pongs++);
    socket.on('disconnect', (why) => {
      reason = why;
    });
  });
  const host = new SocketHost(socketIo, { url: `${url}/api/socket.io` });
  await host.join('subscribed');
  await until(() => expect(pongs).toBeGreaterThan(2));
  host.protocol.leave!(0);
  await until(() => expect(reason).toMatch(/client namespace disconnect|transport close/));
});

test.each([
  [true, [2, 3, 4]],
  [false, [4]],
])('with resume %s, gets %j after a lost connection', async (resume, expected) => {
  const { io, url } = await serve({ connectionStateRecovery: {} });
  const host = new SocketHost(socketIo, { url, resume });
  await host.join('subscribed');
  io.emit('ball', 1);
  await until(() => expect(payloads(host)).toEqual([1]));
  host.fail(0, 'connection lost');
  await until(() => expect(io.sockets.sockets.size).toBe(0));
  io.emit('ball', 2);
  io.emit('ball', 3);
  await host.join('subscribed');
  io.emit('ball', 4);
  await until(() => expect(payloads(host)).toEqual(expected));
});

test('tells a refusal from being thrown out', async () => {
  const { io, url } = await serve();
  io.on('connection', (socket) => socket.disconnect());
  expect((await new SocketHost(socketIo, { url: `${url}/nowhere` }).join('connect refused')).isOpened).toBe(false);
  expect((await new SocketHost(socketIo, { url }).join('disconnected by server')).isOpened).toBe(true);
});

test('garbage costs only the viewer that got it', () => {
  const host = new RecordingHost(socketIo, { url: 'http://127.0.0.1/a' });
  const packets = ['0{}', '42/a,["x",1,"o1"]', '40/a,{"pid":"p"}', '2', '451-/a,["y"]', '1', '42/a,7["x",2,"o2"]'];
  const stream = Buffer.concat(packets.map((packet) => frame(0x81, packet)));
  checkGarbageIsContained(host, (viewer) => upgrade(host, '', viewer), stream);
});
