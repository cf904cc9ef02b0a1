import fc from 'fast-check';
import { expect, test } from 'vitest';
import { natsFrameReader } from './nats-frames.ts';

const FRAMES = [
  ['INFO {"server_name":"MSG a 1 5"}\r\n', undefined],
  ['MSG live.final 1 16\r\n\r\nMSG a 1 2\r\n--\r\r\n', 'live.final'],
  ['PING\r\n', undefined],
  ['MSG snapshot.final 2 _INBOX.7 0\r\n\r\n', 'snapshot.final'],
  ['HMSG _INBOX.a 3 16 18\r\nNATS/1.0 503\r\n\r\n{}\r\n', '_INBOX.a'],
];

test('frames come out whole wherever the bytes are cut, also when a body looks like a frame', () => {
  const stream = Buffer.from(FRAMES.map(([text]) => text).join(''));
  fc.assert(
    fc.property(fc.array(fc.nat(stream.length)), (cuts) => {
      const framesIn = natsFrameReader();
      const ends = [...cuts.sort((a, b) => a - b), stream.length];
      const read = ends.flatMap((end, index) => framesIn(stream.subarray(ends[index - 1] ?? 0, end)));
      expect(read.map(({ bytes, subject }) => [String(bytes), subject])).toEqual(FRAMES);
    }),
  );
});
