import fc from 'fast-check';
import { expect, test } from 'vitest';
import { corrupted, inPieces, readSizes, SEEDED } from './pieces.fixture.ts';
import { ProtocolError } from './protocol-error.ts';
import { type ResponseHead, ResponseReader } from './response-reader.ts';

function read(stream: string | Buffer, sizes = [60_000]) {
  const responses: { status: number; body: string; ended: boolean }[] = [];
  const heads: ResponseHead[] = [];
  let rest = '';
  const reader = new ResponseReader({
    head(head) {
      heads.push(head);
      responses.push({ status: head.status, body: '', ended: false });
    },
    body(bytes, start, end) {
      responses.at(-1)!.body += bytes.toString('latin1', start, end);
    },
    end() {
      responses.at(-1)!.ended = true;
    },
  });
  inPieces(stream, sizes, (bytes, start, end) => {
    rest += bytes.toString('latin1', reader.read(bytes, start, end), end);
  });
  return { responses, heads, rest, reader };
}

const CHUNKED = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n';
const text = fc.string({ unit: fc.constantFrom('a', '0', '\r', '\n', ';'), minLength: 1, maxLength: 40, size: 'max' });
const response = fc.oneof(
  fc.oneof(text, fc.constant('')).map((body) => ({
    wire: `HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 404 \r\ncontent-LENGTH:${body.length} \r\n\r\n${body}`,
    status: 404,
    body,
  })),
  fc
    .tuple(fc.array(text), fc.constantFrom('', ';a=b'), fc.constantFrom('', 'X-Sum: 1\r\n'))
    .map(([chunks, extension, trailer]) => ({
      wire: `${CHUNKED}${chunks.map((c) => `${c.length.toString(16)}${extension}\r\n${c}\r\n`).join('')}0\r\n${trailer}\r\n`,
      status: 200,
      body: chunks.join(''),
    })),
  fc
    .constantFrom(204, 304)
    .map((status) => ({ wire: `HTTP/1.1 ${status}\r\nContent-Length: 9\r\n\r\n`, status, body: '' })),
);

test('reads the same responses from a kept-alive connection however it is cut', () => {
  fc.assert(
    fc.property(fc.array(response), readSizes, (sent, sizes) => {
      const { responses } = read(sent.map(({ wire }) => wire).join(''), sizes);
      expect(responses).toEqual(sent.map(({ status, body }) => ({ status, body, ended: true })));
    }),
    SEEDED,
  );
});

test('throws nothing but a ProtocolError for garbage', () => {
  const valid = `${CHUNKED}3\r\nabc\r\n0\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi`;
  fc.assert(
    fc.property(corrupted(valid), readSizes, (stream, sizes) => {
      try {
        read(stream, sizes);
      } catch (error) {
        expect(error).toBeInstanceOf(ProtocolError);
      }
    }),
    SEEDED,
  );
});

test('passes on a chunk without waiting for the CRLF that ends it', () => {
  expect(read(`${CHUNKED}A\r\n0123456789`).responses).toEqual([{ status: 200, body: '0123456789', ended: false }]);
});

test('leaves what follows a 101 to the caller', () => {
  const { responses, rest } = read('HTTP/1.1 101 Switching\r\n\r\nHTTP/1.1 frames', [5]);
  expect(responses).toEqual([{ status: 101, body: '', ended: false }]);
  expect(rest).toBe('HTTP/1.1 frames');
});

test.each([
  ['HTTP/1.0 200 OK\r\n\r\nabc', true],
  ['HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nabc', false],
  [`${CHUNKED}3\r\nabc\r\n`, false],
])('a close ends only a body that has no length: %j', (stream, ended) => {
  const { reader, responses } = read(stream);
  reader.closed();
  expect(responses).toEqual([{ status: 200, body: 'abc', ended }]);
});

test('finds headers by whole name in any case, and joins repeats', () => {
  const [head] = read('HTTP/1.1 204 OK\r\nX-Cache-Hits: 3\r\nX-Cache: MISS\r\nx-cache:  HIT\r\n\r\n').heads;
  expect([head!.header('x-cache'), head!.header('cache')]).toEqual(['MISS, HIT', undefined]);
});

test.each([
  ['not HTTP', 'INFO {}'],
  ['not HTTP', 'HTTP/1.1 20 OK\r\n\r\n'],
  ['headers too large', `HTTP/1.1 200 OK\r\nX: ${'a'.repeat(33_000)}`],
  ['bad content length', 'HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n'],
  ['bad chunk', `${CHUNKED}zz\r\n`],
  ['bad chunk', `${CHUNKED}1\r\nab\r\n`],
  ['bad chunk', `${CHUNKED}1;${'a'.repeat(33_000)}`],
])('rejects with "%s"', (cause, stream) => {
  expect(() => read(stream)).toThrow(new ProtocolError(cause));
});
