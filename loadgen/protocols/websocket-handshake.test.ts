import { isUtf8 } from 'node:buffer';
import { deflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '../http/pieces.fixture.ts';
import { RecordingHost } from './host.fixture.ts';
import { isValidText } from './utf8.ts';
import { frame, switching, upgrade } from './websocket.fixture.ts';
import { websocket } from './websocket.ts';

const newHost = (target = {}) => new RecordingHost(websocket, { url: 'ws://127.0.0.1/', compress: true, ...target });

test('each connection has a key of its own, even where the scenario gives one', () => {
  const host = newHost({ headers: { 'sec-websocket-key': 'copied' } });
  const keys = Array.from({ length: 600 }, () => /key: (.*)\r/i.exec(String(host.start().written[0]))![1]);
  expect(new Set(keys).size).toBe(600);
  expect(new Set(keys.map((key) => Buffer.from(key, 'base64').length))).toEqual(new Set([16]));
});

test("sends a User-Agent and the viewer's own cookies", () => {
  const host = newHost();
  upgrade(host, 'Set-Cookie: node=a\r\n');
  host.fail(0, 'connection lost');
  expect(String(host.start(0).written[0])).toMatch(/User-Agent: Grandstand\r\nCookie: node=a\r\n/);
  expect(String(host.start(1).written[0])).not.toContain('Cookie');
});

test('refuses a reply with no Connection: Upgrade', () => {
  const host = newHost();
  expect(host.feed(String(switching(host)).replace(', Upgrade', '')).failure).toBe('no Connection: Upgrade');
});

test("keeps a refusal's words", () => {
  const host = newHost();
  host.start();
  const seen = host.feed('HTTP/1.1 401 No\r\nContent-Length: 7\r\n\r\nexpired');
  expect(seen).toMatchObject({ failure: 'HTTP 401', how: { words: 'expired' } });
});

test.each([
  ['server_max_window_bits=15; client_max_window_bits="8"; client_no_context_takeover', undefined],
  ['client_max_window_bits', 'bad deflate parameters'],
  ['server_max_window_bits=16', 'bad deflate parameters'],
  ['server_no_context_takeover=1', 'bad deflate parameters'],
  ['server_no_context_takeover; server_no_context_takeover', 'bad deflate parameters'],
  ['level=9', 'bad deflate parameters'],
])('answers the deflate parameters %s with %s', (parameters, failure) => {
  expect(upgrade(newHost(), `Sec-WebSocket-Extensions: permessage-deflate; ${parameters}\r\n`).failure).toBe(failure);
});

const LATIN = Buffer.from('José', 'latin1');
test.each([
  ['text', [frame(0x81, LATIN)], 'text is not UTF-8'],
  ['fragments', [frame(0x01, 'a'), frame(0x80, LATIN)], 'text is not UTF-8'],
  ['compressed text', [frame(0xc1, deflateRawSync(LATIN))], 'text is not UTF-8'],
  ['binary', [frame(0x82, LATIN)], undefined],
  ['a character that spans fragments', [frame(0x01, Buffer.of(0xc3)), frame(0x80, Buffer.of(0xa9))], undefined],
])('checks the encoding of %s', (_, frames, failure) => {
  const host = newHost();
  upgrade(host, 'Sec-WebSocket-Extensions: permessage-deflate\r\n');
  const seen = host.feed(Buffer.concat(frames));
  expect([seen.failure, seen.messages.length]).toEqual([failure, failure ? 0 : 1]);
});

test('finds one bad byte wherever it is', () => {
  fc.assert(
    fc.property(fc.nat(80), fc.nat(80), fc.oneof(fc.nat(80), fc.nat(700)), (at, start, length) => {
      const bytes = Buffer.alloc(803, 'a').subarray(3);
      bytes[at] = 0xe9;
      expect(isValidText(bytes, start, start + length)).toBe(isUtf8(bytes.subarray(start, start + length)));
    }),
    SEEDED,
  );
});
