import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { checkGarbageIsContained, RecordingHost } from './host.fixture.ts';
import { nats } from './nats.ts';
import { frame, upgrade } from './websocket.fixture.ts';

const GREETING = 'INFO {"headers":true}\r\nPONG\r\n';
const HEADERS = 'NATS/1.0\r\nA: b\r\n\r\n';

const packet = fc
  .tuple(
    fc.string({ unit: fc.constantFrom('é', '\r\n', 'MSG a 1 1', 'x') }),
    fc.boolean(),
    fc.constantFrom('', 'inbox.7 '),
  )
  .map(([text, hasHeaders, reply]) => {
    const size = Buffer.byteLength(text);
    const head = hasHeaders
      ? `HMSG final 1 ${reply}${HEADERS.length} ${HEADERS.length + size}\r\n${HEADERS}`
      : `PING\r\n+OK\r\nINFO {}\r\nMSG final 1 ${reply}${size}\r\n`;
    return { text, wire: `${head}${text}\r\n` };
  });

test('reads the same messages however the stream is cut, on TCP or across WebSocket frames', () => {
  fc.assert(
    fc.property(fc.array(packet), readSizes, fc.nat(150), (packets, sizes, frameSize) => {
      const stream = Buffer.from(GREETING + packets.map(({ wire }) => wire).join(''));
      const frames: Buffer[] = [];
      for (let at = 0; frameSize && at < stream.length; at += frameSize) {
        frames.push(frame(0x82, stream.subarray(at, at + frameSize)));
      }
      const [direct, framed] = [new RecordingHost(nats), new RecordingHost(nats, { url: 'ws://127.0.0.1' })];
      direct.start();
      upgrade(framed);
      for (const seen of [
        direct.feed(stream, sizes),
        framed.feed(frameSize ? Buffer.concat(frames) : frame(0x82, stream), sizes),
      ]) {
        expect(seen.calls).toEqual(['opened', 'subscribed', ...packets.map(() => 'message')]);
        expect(seen.messages).toEqual(packets.map(({ text }) => text));
      }
    }),
    SEEDED,
  );
});

test('limits each message, and not the frame that a server batches them into', () => {
  const host = new RecordingHost(nats, { url: 'ws://127.0.0.1', maxMessageSize: 100 });
  upgrade(host);
  expect(host.feed(frame(0x82, GREETING + 'MSG a 1 1\r\nx\r\n'.repeat(500)), [999]).messages).toHaveLength(500);
});

test('garbage costs only the viewer that got it', () => {
  const host = new RecordingHost(nats);
  const stream = `${GREETING}MSG a 1 2\r\nhi\r\nPING\r\nHMSG a 1 18 20\r\n${HEADERS}ho\r\n`;
  checkGarbageIsContained(host, (viewer) => host.start(viewer), Buffer.from(stream));
});

test('answers a PING', () => {
  const host = new RecordingHost(nats);
  host.start();
  expect(String(host.feed(`${GREETING}PING\r\n`).written.at(-1))).toBe('PONG\r\n');
});

test("does not take the answer to a heartbeat for a subscription's confirmation", () => {
  const host = new RecordingHost(nats);
  host.start();
  host.feed(GREETING);
  host.protocol.beat!(0);
  host.protocol.subscribe!(0, 'other');
  expect(host.feed('PONG\r\n').calls).toEqual(['opened', 'subscribed']);
  expect(host.feed('PONG\r\n').calls).toEqual(['opened', 'subscribed', 'subscribed']);
});

test('goes round the announced servers with its login, ten times, and forgets one that is no longer announced', async () => {
  const host = new RecordingHost(nats, { url: 'nats://me:word@127.0.0.1' });
  const next = async () => (await host.protocol.prepare!(0))?.href;
  expect([await next(), host.protocol.retryMs!(0, 0, 0)]).toEqual([undefined, undefined]);
  host.start();
  host.feed('INFO {"connect_urls":["127.0.0.1:4222","[::1]:5","127.0.0.2:6","a/b@c:7"]}\r\nPONG\r\n');
  expect([await next(), await next(), await next()]).toEqual([
    'nats://me:word@127.0.0.2:6',
    'nats://me:word@[::1]:5',
    undefined,
  ]);
  const waits = [0, 1, 2, 3, 29, 30].map((failures) => host.protocol.retryMs!(0, failures, 0));
  expect(waits.map((waitMs) => waitMs && 'later')).toEqual([0, 0, 0, 'later', 0, undefined]);
  host.feed('INFO {"ldm":true}\r\n');
  expect(await next()).toBeUndefined();
});

test('gives up when its login is refused for the second time', () => {
  const host = new RecordingHost(nats);
  const refuse = () => host.start() && host.feed("INFO {}\r\n-ERR 'Authorization Violation'\r\n").how;
  expect([refuse(), refuse()]).toEqual([{ isFinal: false }, { isFinal: true }]);
});

test.each([
  ['slow consumer', "-ERR 'Slow Consumer'\r\n"],
  ['server error', "-ERR 'user hunter2 is odd'\r\n"],
  ['message too large', 'MSG a 1 99999999999\r\n'],
  ['control line too large', 'x'.repeat(40_000)],
  ['bad packet', 'MSG a 1 1\r\nxyz\r\n'],
])('fails with "%s"', (cause, wire) => {
  const host = new RecordingHost(nats);
  host.start();
  expect(host.feed(GREETING + wire).failure).toBe(cause);
});

test.each([
  ['invalid subject', 'nats://127.0.0.1', 'a 1\r\nPUB b'],
  ['TLS not available', 'tls://me:secret@127.0.0.1', 'a'],
])('sends nothing at all for "%s"', (failure, url, topic) => {
  const host = new RecordingHost(nats, { url });
  host.topic = topic;
  host.start();
  expect(host.feed(GREETING)).toMatchObject({ failure, written: [] });
});

test('takes a lone user in the URL for a token', () => {
  const host = new RecordingHost(nats, { url: 'nats://{{token}}@127.0.0.1' });
  host.start();
  expect(String(host.feed(GREETING).written[0])).toContain('"auth_token":"token0"');
});
