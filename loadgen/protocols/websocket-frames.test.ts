import { constants, deflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { checkGarbageIsContained, RecordingHost } from './host.fixture.ts';
import { frame, switching, unmasked, upgrade } from './websocket.fixture.ts';
import { websocket } from './websocket.ts';

const DEFLATE = 'Sec-WebSocket-Extensions: permessage-deflate\r\n';
const deflate = (text: string, history = '') =>
  deflateRawSync(text, {
    finishFlush: constants.Z_SYNC_FLUSH,
    dictionary: history ? Buffer.from(history).subarray(-32_768) : undefined,
  }).subarray(0, -4);

const message = fc.record({
  text: fc.oneof(
    { weight: 6, arbitrary: fc.string({ unit: 'grapheme' }) },
    {
      weight: 1,
      arbitrary: fc.constantFrom(125, 126, 65_535, 65_536).map((size) => 'wicket'.repeat(size).slice(0, size)),
    },
  ),
  cuts: fc.array(fc.nat(9), { maxLength: 3 }),
  isCompressed: fc.boolean(),
});

test('reads the same messages however they are fragmented, compressed and cut, and answers pings between', () => {
  fc.assert(
    fc.property(fc.array(message, { maxLength: 6 }), readSizes, (messages, sizes) => {
      const host = new RecordingHost(websocket, { compress: true });
      const wire = [switching(host, DEFLATE)];
      const pings: string[] = [];
      let history = '';
      for (const { text, cuts, isCompressed } of messages) {
        let rest = isCompressed ? deflate(text, history) : Buffer.from(text);
        let first = isCompressed ? 0x41 : 0x01;
        if (isCompressed) history += text;
        for (const cut of cuts) {
          pings.push(`ping ${pings.length}`);
          wire.push(frame(first, rest.subarray(0, cut)), frame(0x89, pings.at(-1)));
          [first, rest] = [0, rest.subarray(cut)];
        }
        wire.push(frame(0x80 | first, rest));
      }
      const seen = host.feed(Buffer.concat(wire), sizes);
      expect(seen.failure).toBeUndefined();
      expect(seen.messages).toEqual(messages.map(({ text }) => text));
      expect(seen.written.map((pong) => [pong[0], String(unmasked(pong))])).toEqual(pings.map((ping) => [0x8a, ping]));
    }),
    SEEDED,
  );
});

test('connects with the first frame behind the 101, cut at any byte', () => {
  const host = new RecordingHost(websocket);
  for (let cut = 0; cut < 130; cut++) {
    const wire = Buffer.concat([switching(host), frame(0x81, 'first')]);
    host.feed(wire.subarray(0, cut));
    expect(host.feed(wire.subarray(cut)).calls).toEqual(['opened', 'message']);
    host.fail(0, 'done');
  }
});

test('garbage costs only the viewer that got it', () => {
  const host = new RecordingHost(websocket, { compress: true });
  const frames = [frame(0x81, 'a'), frame(0xc1, deflate('out, out')), frame(0x01, 'b'), frame(0x89), frame(0x80, 'c')];
  checkGarbageIsContained(host, (viewer) => upgrade(host, DEFLATE, viewer), Buffer.concat(frames));
});

test('the same compressed bytes after different histories are different messages', () => {
  const host = new RecordingHost(websocket, { compress: true });
  const histories = ['abcdefghijkl', 'mnopqrstuvwx'];
  for (const [viewer, history] of histories.entries()) {
    upgrade(host, DEFLATE, viewer);
    host.feed(frame(0xc1, deflate(history)), undefined, viewer);
  }
  const again = frame(0xc1, deflate(histories[0]!, histories[0]));
  expect(host.feed(again, undefined, 0).messages[1]).toBe('abcdefghijkl');
  expect(host.feed(again, undefined, 1).messages[1]).toMatch(/opqrstuvwx$/);
});

test.each([
  ['message too large', 'an announced length', Buffer.of(0x82, 127, 0, 0, 1, 0, 0, 0, 0, 0)],
  ['message too large', 'one byte too many', frame(0x81, 'x'.repeat(1001))],
  ['message too large', 'endless fragments', Buffer.concat([frame(0x01), ...Array(1001).fill(frame(0x00, 'x'))])],
  ['message too large', 'a deflate bomb', frame(0xc1, deflate('x'.repeat(500_000)))],
  ['bad compressed data', 'noise marked as compressed', frame(0xc1, Buffer.of(0xff, 0xff))],
  ['bad frame', 'a masked frame', Buffer.of(0x81, 0x80, 0, 0, 0, 0)],
  ['bad frame', 'a reserved opcode', frame(0x83)],
  ['bad frame', 'a stray continuation', frame(0x80, 'x')],
  ['bad frame', 'a message inside another', Buffer.concat([frame(0x01, 'x'), frame(0x81, 'y')])],
  ['bad frame', 'a fragmented ping', frame(0x09)],
  ['frame length is not in its shortest form', '16 bits', Buffer.of(0x81, 126, 0, 1, 0x61)],
  ['frame length is not in its shortest form', '64 bits', Buffer.of(0x81, 127, 0, 0, 0, 0, 0, 0, 0, 200)],
  ['closed 1001', 'a close with a reason', frame(0x88, Buffer.of(0x03, 0xe9, 0x61))],
  ['closed 1005', 'a close with no code', frame(0x88)],
])('fails with "%s" for %s', (cause, _, wire) => {
  const host = new RecordingHost(websocket, { compress: true, maxMessageSize: 1000 });
  upgrade(host, DEFLATE);
  expect(host.feed(Buffer.concat([wire, frame(0x81, 'late')])).calls).toEqual(['opened', cause]);
});

test.each([
  ['HTTP 503', () => 'HTTP/1.1 503 Busy\r\n\r\n'],
  ['bad handshake', (reply: string) => reply.replace('Accept: ', 'Accept: x')],
  ['subprotocol not agreed', (reply: string) => reply.replace('\r\n', '\r\nSec-WebSocket-Protocol: v9\r\n')],
  ['subprotocol not agreed', (reply: string) => reply.replace('\r\n', '\r\nSec-WebSocket-Protocol: \r\n')],
  ['extension not offered', (reply: string) => reply.replace('\r\n', `\r\n${DEFLATE}`)],
])('fails the handshake with "%s"', (cause, spoil) => {
  const host = new RecordingHost(websocket);
  expect(host.feed(spoil(String(switching(host)))).calls).toEqual([cause]);
});

test.each(['opened', 'message'])('drops the rest of a read when the host stops the viewer inside `%s`', (call) => {
  const host = new RecordingHost(websocket);
  host.failOn = call;
  const { calls } = host.feed(Buffer.concat([switching(host), frame(0x81, 'a'), frame(0x81, 'b'), Buffer.of(0x81)]));
  expect(calls.slice(-2)).toEqual([call, 'stopped by host']);
  host.failOn = undefined;
  upgrade(host);
  expect(host.feed(frame(0x81, 'c')).messages).toEqual(['c']);
});

test('sends nothing after its close frame, though the server pings during teardown', () => {
  const host = new RecordingHost(websocket, { ping: { every: '1s', send: 'hi' } });
  const seen = upgrade(host);
  host.protocol.leave!(0);
  host.protocol.keepAlive!.send(0);
  host.feed(Buffer.concat([frame(0x89), frame(0x88, Buffer.of(0x03, 0xe8))]));
  expect(seen.written.map((sent) => [sent[0], unmasked(sent).readUInt16BE()])).toEqual([[0x88, 1000]]);
});

test('masks each frame afresh', () => {
  const host = new RecordingHost(websocket);
  upgrade(host);
  const { written } = host.feed(Buffer.concat(Array(3000).fill(frame(0x89))));
  expect(new Set(written.map((pong) => pong.readUInt32BE(2))).size).toBeGreaterThan(2990);
});
