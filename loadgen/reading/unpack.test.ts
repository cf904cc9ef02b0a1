import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { encode } from '@msgpack/msgpack';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { readTimestampMs } from './fields.ts';
import { type Packing, sharedUnpacker, unpacker } from './unpack.ts';
import { whyNotJson } from './unreadable.ts';

function unpack(packing: Partial<Packing>, frame: Uint8Array | string) {
  const padded = Buffer.concat([Buffer.from('<<'), Buffer.from(frame), Buffer.from('>>')]);
  const { messages, failure } = unpacker({ maxMessageSize: 1000, ...packing })!(padded, 2, padded.length - 2);
  padded.fill(0);
  return failure ?? messages.map(String);
}

test('splitting gives back the messages that were joined, inflated or not', () => {
  const messages = fc.array(fc.record({ text: fc.string({ unit: 'binary', maxLength: 8 }) }), { maxLength: 5 });
  fc.assert(
    fc.property(messages, fc.constantFrom('\n', '\r\n', '\x1e'), fc.boolean(), (values, split, isClosed) => {
      const texts = values.map((value) => JSON.stringify(value));
      const frame = texts.join(split) + (isClosed ? split : '');
      expect(unpack({ split }, frame)).toEqual(texts);
      expect(unpack({ split, encoding: 'gzip' }, gzipSync(frame))).toEqual(texts);
    }),
    { seed: 1 },
  );
});

test('gzip is bounded once inflated, and damage is named', () => {
  expect(unpack({ encoding: 'gzip' }, gzipSync('1'.repeat(1000)))).toHaveLength(1);
  expect(unpack({ encoding: 'gzip' }, gzipSync('1'.repeat(1001)))).toContain('target.maxMessageSize');
  expect(unpack({ encoding: 'gzip' }, gzipSync('{}').subarray(0, 14))).toContain('target.encoding');
});

test('MessagePack keeps every digit of 64-bit numbers, and may hold several messages', () => {
  const event = { seq: 2n ** 63n + 1n, small: 7n, at: new Date(1_700_000_000_123), raw: Uint8Array.of(1) };
  const frame = Buffer.concat([encode(event, { useBigInt64: true }), encode([1])]);
  expect(unpack({ encoding: 'msgpack' }, frame)).toEqual([
    '{"seq":"9223372036854775809","small":7,"at":"2023-11-14T22:13:20.123Z","raw":"AQ=="}',
    '[1]',
  ]);
  expect(unpack({ encoding: 'msgpack' }, frame.subarray(0, 9))).toContain('target.encoding');
});

test('protobuf is read with its own field names, enums by name, and timestamps as times', () => {
  const folder = mkdtempSync(join(tmpdir(), 'proto-'));
  writeFileSync(
    join(folder, 'feed.proto'),
    `syntax = "proto3"; package feed; import "google/protobuf/timestamp.proto";
     message Tick { enum Kind { PRICE = 0; } Kind kind = 1; uint64 seq_no = 2; google.protobuf.Timestamp at = 3; }`,
  );
  const root = new protobuf.Root().loadSync(join(folder, 'feed.proto'), { keepCase: true });
  rmSync(folder, { recursive: true });
  const type = root.lookupType('Tick');
  const tick = type.fromObject({ seq_no: '18446744073709551615', at: { seconds: 1_700_000_000, nanos: 5e6 } });
  const encoding = { descriptor: root.toJSON(), type: 'feed.Tick' };
  const read = JSON.parse(unpack({ encoding }, type.encode(tick).finish())[0]!);
  expect(read).toMatchObject({ kind: 'PRICE', seq_no: '18446744073709551615' });
  expect(readTimestampMs(read.at)).toBeCloseTo(1_700_000_000_005);
  expect(unpack({ encoding }, '{"type":"welcome"}')).toEqual(['{"type":"welcome"}']);
  expect(unpack({ encoding }, Uint8Array.of(0x1a, 0x7f))).toContain('target.encoding');
});

test.each(['gzip', 'msgpack'] as const)('%s lets plain text through, and unpacks equal frames once', (encoding) => {
  expect(unpack({ encoding }, '{"type":"welcome"}')).toEqual(['{"type":"welcome"}']);
  const shared = sharedUnpacker({ encoding, maxMessageSize: 1000 }, 100)!;
  expect(shared(Buffer.from('{}'), 0, 2)).toBe(shared(Buffer.from(' {}'), 1, 3));
});

test.each([
  [gzipSync('{}'), 'target.encoding to gzip'],
  [encode({ seq: 1 }), 'target.encoding to msgpack'],
  [Uint8Array.of(8, 1), 'protobuf'],
  ['{"a":"\\n"}\r\n{"b":1}', 'target.split to "\\n"'],
  ['{"a":1}\x1e', 'target.split to "\\x1e"'],
  ['{"a":1}|{"a":2}', 'target.split to what'],
  ['pong', 'it is not JSON'],
])('a message that is not JSON is named for what it is: %#', (frame, words) => {
  expect(whyNotJson(Buffer.from(frame))).toContain(words);
});
