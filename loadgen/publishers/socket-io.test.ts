import { expect, test } from 'vitest';
import { until } from '../protocols/host.fixture.ts';
import { serveSocketIo } from '../protocols/socket-io.fixture.ts';
import { ACCEPTED, open } from './publisher.fixture.ts';

const OPTIONS = { emit: ['chat', '{{topic}}'], acks: true };

test('logs in to a namespace, emits in order with a callback, and answers pings and requests', async () => {
  const { io, url } = await serveSocketIo({ pingInterval: 10 });
  const got = [];
  const answered = new Set();
  io.of('/rooms').on('connection', (socket) => {
    socket.emit('hello', () => answered.add('request'));
    socket.conn.on('heartbeat', () => answered.add('ping'));
    socket.on('chat', (room, body, done) => got.push([socket.handshake.auth.key, room, body, typeof done]));
  });
  const publisher = await open('socket.io', `${url}/rooms`, { ...OPTIONS, auth: { key: 'k' } });
  const outcomes = await Promise.all([publisher.send('a"', '{"seq":1}'), publisher.send('b', 'plain')]);
  expect(outcomes).toEqual([ACCEPTED, ACCEPTED]);
  await until(() => expect([got.length, answered.size]).toEqual([2, 2]));
  expect(got).toEqual([
    ['k', 'a"', { seq: 1 }, 'function'],
    ['k', 'b', 'plain', 'function'],
  ]);
});

test('takes each acknowledgement as the reply to its own emit, and is unsure when thrown out first', async () => {
  const { io, url } = await serveSocketIo();
  io.on('connection', (socket) => {
    const held = [];
    socket.on('chat', (room, body, done) => {
      if (room === 'out') socket.disconnect();
      else if (held.unshift(() => done(null, body)) === 2) for (const answer of held) answer();
    });
  });
  const publisher = await open('socket.io', url, { ...OPTIONS, wantsReply: true });
  const bodies = ['{"n":1}', '{"n":2}'];
  const outcomes = await Promise.all(bodies.map((body) => publisher.send('a', body)));
  expect(outcomes).toEqual(bodies.map((reply) => ({ ...ACCEPTED, reply })));
  expect(await publisher.send('out', '{}')).toEqual({ fate: 'unknown', cause: 'connection lost' });
});

test('does not start when the server refuses it', async () => {
  const { url } = await serveSocketIo();
  await expect(open('socket.io', `${url}/nowhere`, OPTIONS)).rejects.toThrow('connect refused');
});
