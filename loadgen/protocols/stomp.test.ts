import { createServer } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { SocketHost, until } from './host.fixture.ts';
import { listen } from './servers.fixture.ts';
import { stomp } from './stomp.ts';

/** A viewer on a server that sends only what the test tells it to. */
async function join(target = {}) {
  const http = createServer();
  const sockets = new WebSocketServer({ server: http });
  const frames: string[] = [];
  sockets.on('connection', (socket) => {
    socket.on('message', (data) => frames.push(String(data))).send('CONNECTED\nversion:1.2\n\n\0');
  });
  const host = new SocketHost(stomp, { url: `ws://${await listen(http)}`, subscribe: '/topic/{{topic}}', ...target });
  const seen = await host.join('opened');
  const [socket] = sockets.clients;
  return { host, seen, frames, socket, send: (text: string) => socket.send(text) };
}

test('reads bodies with and without a length, however the frames are cut', async () => {
  const { host, seen } = await join();
  const stream = Buffer.from(
    '\nMESSAGE\nsubscription:0-final\n\né\n\n1\0\r\n\nMESSAGE\r\ncontent-length:3\r\ncontent-length:1\r\n\r\na\0b\0MESSAGE\n\n\0',
  );
  fc.assert(
    fc.property(readSizes, (sizes) => {
      for (let at = 0, turn = 0; at < stream.length; turn++) {
        const end = Math.min(stream.length, at + sizes[turn % sizes.length]);
        host.protocol.message(0, stream, at, end);
        at = end;
      }
      expect(seen.messages.splice(0)).toEqual(['é\n\n1', 'a\0b', '']);
    }),
    SEEDED,
  );
});

test('a topic is confirmed once all its subscriptions and all earlier topics are', async () => {
  const { host, seen, send } = await join({ subscribe: ['/topic/{{topic}}', '/user/queue/notes'] });
  host.protocol.subscribe(0, 'semi');
  send('RECEIPT\nreceipt-id:0-semi\n\n\0RECEIPT\nreceipt-id:0-final\n\n\0MESSAGE\n\n\0RECEIPT\nreceipt-id:1-\n\n\0');
  await until(() => expect(seen.calls).toEqual(['opened', 'message', 'subscribed', 'subscribed']));
});

test('keeps values inside their headers, and asks for no receipt if told so', async () => {
  const { host, frames } = await join({ auth: { login: 'a:b\nc' }, receipts: false });
  host.protocol.subscribe(0, 'a:b\nc');
  await until(() => expect(frames).toHaveLength(3));
  expect(frames[0]).toContain('\nlogin:a:b c\n');
  expect(frames[2]).toBe('SUBSCRIBE\ndestination:/topic/a\\cb\\nc\nid:0-a%3Ab%0Ac\n\n\0');
  expect(host.protocol.confirms).toBe(false);
});

test('`event` chooses messages by their type header', async () => {
  const { seen, send } = await join({ event: 'goal' });
  send('MESSAGE\ntype:card\n\n1\0MESSAGE\n\n2\0MESSAGE\ntype:goal\n\n3\0');
  await until(() =>
    expect(seen.messages.map((text) => JSON.parse(text))).toEqual([{ event: 'card' }, { event: '' }, 3]),
  );
});

test.each([
  ['MESSAGE\ncontent-length:2000000\n\n', 'message too large'],
  ['MESSAGE\ncontent-length:1\n\nab\0', 'bad packet'],
  [`MESSAGE\n${'a:b\n'.repeat(9000)}`, 'headers too large'],
])('bad frame %# ends the connection', async (frame, cause) => {
  const { seen, send } = await join();
  send(frame);
  await until(() => expect(seen.failure).toBe(cause));
});

test('after an ERROR it tries again only if the broker closes', async () => {
  const [closed, open] = [await join(), await join()];
  for (const { send } of [closed, open]) send('ERROR\nmessage:No\n\nNot today\0');
  closed.socket.close(1002);
  await until(() => {
    if (open.seen.isLive) open.host.protocol.beat(0);
    expect([closed.seen.failure, open.seen.failure]).toEqual(['server error', 'server error']);
  });
  expect([closed.seen.how, open.seen.how]).toEqual([
    { words: 'No: Not today' },
    { words: 'No: Not today', isFinal: true },
  ]);
});

test('carries on after an ERROR that refuses no subscription', async () => {
  const { host, seen, send } = await join();
  send('ERROR\nmessage:Subscription not found\n\n\0RECEIPT\nreceipt-id:0-final\n\n\0');
  await until(() => expect(seen.calls).toContain('subscribed'));
  host.protocol.beat(0);
  send('MESSAGE\n\n1\0');
  await until(() => expect(seen.messages).toEqual([expect.stringContaining('Subscription not found'), '1']));
  expect(seen.failure).toBeUndefined();
});
