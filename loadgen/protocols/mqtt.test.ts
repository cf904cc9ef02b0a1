import fc from 'fast-check';
import { generate } from 'mqtt-packet';
import { expect, test } from 'vitest';
import { readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { checkGarbageIsContained, RecordingHost } from './host.fixture.ts';
import { mqtt } from './mqtt.ts';

const CONNACK = generate({ cmd: 'connack', returnCode: 0, sessionPresent: false });
const GREETING = Buffer.concat([CONNACK, generate({ cmd: 'suback', messageId: 1, granted: [1] })]);
const publish = (payload: string, qos: 0 | 1, messageId = 1) =>
  generate({ cmd: 'publish', topic: 'final', payload, qos, messageId, dup: false, retain: false });

const message = fc.record({
  text: fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom(120, 121, 17_000).map((size) => 'x'.repeat(size)),
  ),
  qos: fc.constantFrom(0 as const, 1 as const),
  id: fc.integer({ min: 1, max: 65_535 }),
});

test('reads the same messages however the stream is cut, and acknowledges those at QoS 1', () => {
  fc.assert(
    fc.property(fc.array(message, { maxLength: 6 }), readSizes, (messages, sizes) => {
      const host = new RecordingHost(mqtt, { qos: 1 });
      host.start();
      const packets = messages.flatMap(({ text, qos, id }) => [publish(text, qos, id), generate({ cmd: 'pingresp' })]);
      const seen = host.feed(Buffer.concat([GREETING, ...packets]), sizes);
      expect(seen.messages).toEqual(messages.map(({ text }) => text));
      expect(seen.written.slice(2)).toEqual(
        messages.filter(({ qos }) => qos === 1).map(({ id }) => generate({ cmd: 'puback', messageId: id })),
      );
    }),
    SEEDED,
  );
});

test('garbage costs only the viewer that got it', () => {
  const host = new RecordingHost(mqtt);
  const stream = Buffer.concat([GREETING, publish('a', 0), publish('b', 1)]);
  checkGarbageIsContained(host, (viewer) => host.start(viewer), stream);
});

test('gives each viewer of each worker its own client id', () => {
  const [one, other] = [new RecordingHost(mqtt), new RecordingHost(mqtt)];
  const connects = [one.start(0), one.start(1), other.start(0)].map(({ written }) => written[0]!.toString('hex'));
  expect(new Set(connects).size).toBe(3);
});

test('sends a password that has no user name', () => {
  expect(String(new RecordingHost(mqtt, { auth: { password: '{{token}}' } }).start().written[0])).toContain('token0');
});

test('pings once in each keep-alive time, and says goodbye', () => {
  const host = new RecordingHost(mqtt);
  expect(host.start().heartbeat).toBeUndefined();
  const { written, heartbeat } = host.feed(GREETING);
  expect(heartbeat).toEqual({ sendEveryMs: 30_000 });
  for (const _ of [1, 2]) {
    host.protocol.beat!(0);
    host.protocol.beat!(0);
    host.feed(generate({ cmd: 'pingresp' }));
  }
  host.protocol.leave!(0);
  expect(written.map((packet) => packet[0])).toEqual([0x10, 0x82, 0xc0, 0xc0, 0xe0]);
});

test('takes only a PINGRESP for the answer to a ping', () => {
  const host = new RecordingHost(mqtt);
  host.start();
  host.feed(GREETING);
  host.protocol.beat!(0);
  host.protocol.beat!(0);
  const seen = host.feed(publish('a', 0));
  host.protocol.beat!(0);
  expect(seen.failure).toBe('heartbeat timed out');
});

test.each([
  ['connect refused 5', [generate({ cmd: 'connack', returnCode: 5, sessionPresent: false })]],
  ['subscription refused', [CONNACK, generate({ cmd: 'suback', messageId: 1, granted: [0x80] })]],
  ['message too large', [GREETING, Buffer.of(0x30, 0xff, 0xff, 0xff, 0x7f)]],
  ['message too large', [GREETING, publish('x'.repeat(101), 0)]],
  ['bad packet', [Buffer.from('HTTP/1.1 400')]],
  ['bad packet', [GREETING, Buffer.of(0x30, 2, 0, 9)]],
])('fails with "%s"', (cause, packets) => {
  const host = new RecordingHost(mqtt, { maxMessageSize: 100 });
  host.start();
  expect(host.feed(Buffer.concat(packets)).failure).toBe(cause);
});
