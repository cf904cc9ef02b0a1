import { expect, test } from 'vitest';
import { checkGarbageIsContained, RecordingHost, SocketHost, until } from './host.fixture.ts';
import { serveSocketIo as serve } from './socket-io.fixture.ts';
import { socketIo } from './socket-io.ts';
import { frame, upgrade } from './websocket.fixture.ts';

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
  expect(host.seen[0].resumes).toEqual(resume ? [true] : []);
});

test('reports a recovery that the server could not make', async () => {
  const { io, url } = await serve({ connectionStateRecovery: {} });
  const host = new SocketHost(socketIo, { url });
  await host.join('subscribed');
  io.emit('ball', 1);
  await until(() => expect(payloads(host)).toEqual([1]));
  io.disconnectSockets();
  await until(() => expect(host.seen[0].isLive).toBe(false));
  expect((await host.join('subscribed')).resumes).toEqual([false]);
});

test("stays away after a refusal or being thrown out, and keeps the server's words", async () => {
  const { io, url } = await serve();
  io.of('/club').use((_socket, next) => next(new Error('members only')));
  io.of('/bar').on('connection', (socket) => socket.disconnect());
  io.on('connection', (socket) => socket.on('join', (_room, done) => done({ error: 'room is full' })));
  const howOf = async (target, cause) => (await new SocketHost(socketIo, target).join(cause)).how;
  expect(await howOf({ url: `${url}/club` }, 'connect refused')).toEqual({ isFinal: true, words: 'members only' });
  expect(await howOf({ url: `${url}/bar` }, 'disconnected by server')).toEqual({ isFinal: true });
  expect((await howOf({ url, subscribe: ['join', 'a'] }, 'subscription refused')).words).toContain('room is full');
});

test.each([
  [true, ['string', 'function']],
  [false, ['string']],
])('with acks %s, a handler is given %j', async (acks, expected) => {
  const { io, url } = await serve();
  const given = [];
  io.on('connection', (socket) => socket.onAny((_name, ...args) => given.push(args.map((arg) => typeof arg))));
  const host = new SocketHost(socketIo, { url, acks, subscribe: ['join', 'a'] });
  await host.join('opened');
  host.protocol.sendMessage!(0, '["chat","hi"]', 'a');
  await until(() => expect(given).toEqual([expected, expected]));
});

test('answers a request for an acknowledgement, and never takes an answer for an event', async () => {
  const { io, url } = await serve();
  const asked = new Promise((resolve) =>
    io.of('/a').on('connection', (socket) => {
      socket.on('chat', (message, done) => message.seq < 3 && done(null, message));
      socket.emit('ready', 1, resolve);
    }),
  );
  const host = new SocketHost(socketIo, { url: `${url}/a` });
  await host.join('subscribed');
  await asked;
  const answers = [];
  host.protocol.sendMessage!(0, '["chat",{"seq":1}]', 'a');
  for (const seq of [2, 3]) host.protocol.sendMessage!(0, `["chat",{"seq":${seq}}]`, 'a', (text) => answers.push(text));
  await until(() => expect(answers).toHaveLength(1));
  host.fail(0, 'connection lost');
  expect(answers).toEqual(['{"seq":2}', undefined]);
  expect(payloads(host)).toEqual([1, { ack: { seq: 1 } }]);
});

test.each([
  [{}, ['ball', 'room', { seq: 1 }, 'offset'], { seq: 1 }],
  [{}, ['ball', '{"seq":1}', { seq: 2 }], '{"seq":1}'],
  [{}, ['ball', { _placeholder: true, num: 0 }, { seq: 1 }], { seq: 1 }],
  [{ allArguments: true }, ['ball', 'room', 7], { args: ['room', 7] }],
])('with %j, reads %j as %j', (target, event, expected) => {
  expect(new RecordingHost(socketIo, target).protocol.unwrap!(event)).toEqual(expected);
});

test('names a version 2 server, which connects a client unasked', () => {
  const host = new RecordingHost(socketIo, { url: 'http://127.0.0.1' });
  upgrade(host, '', 0);
  const seen = host.feed(Buffer.concat([frame(0x81, '0{"pingInterval":25000,"pingTimeout":5000}'), frame(0x81, '40')]));
  expect(seen).toMatchObject({ calls: ['Socket.IO version 2 server'], heartbeat: { silenceMs: 30_000 } });
});

test('waits as the standard client does: 1 s, doubling, give or take half, and at most 5 s', () => {
  const { protocol } = new RecordingHost(socketIo);
  const waits = (random) => [0, 1, 2, 3, 32].map((failures) => protocol.retryMs!(0, failures, random));
  expect(waits(0)).toEqual([500, 1000, 2000, 4000, 5000]);
  expect(waits(0.75)).toEqual([1250, 2500, 5000, 5000, 5000]);
});

test('garbage costs only the viewer that got it', () => {
  const host = new RecordingHost(socketIo, { url: 'http://127.0.0.1/a' });
  const packets = [
    '0{}',
    '42/a,["x",1,"o1"]',
    '40/a,{"sid":"s","pid":"p"}',
    '2',
    '451-/a,["y"]',
    '1',
    '42/a,7["x",2,"o2"]',
  ];
  const stream = Buffer.concat(packets.map((packet) => frame(0x81, packet)));
  checkGarbageIsContained(host, (viewer) => upgrade(host, '', viewer), stream);
});
