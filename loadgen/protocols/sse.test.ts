import http from 'node:http';
import { constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { checkGarbageIsContained, RecordingHost, SocketHost, until } from './host.fixture.ts';
import { listen } from './servers.fixture.ts';
import { sse } from './sse.ts';

const HEAD = 'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream; charset=utf-8\r\n\r\n';
const CHUNKED_HEAD = HEAD.replace('\r\n', '\r\nTransfer-Encoding: chunked\r\n');
const GZIP_HEAD = HEAD.replace('\r\n', '\r\nContent-Encoding: gzip\r\n');

function open(target: object = {}, head = HEAD) {
  const host = new RecordingHost(sse, { url: 'http://127.0.0.1/', ...target });
  host.start();
  host.feed(head);
  return host;
}

function chunked(body: Buffer, size: number) {
  const parts: Buffer[] = [];
  for (let at = 0; at < body.length; at += size) {
    const chunk = body.subarray(at, at + size);
    parts.push(Buffer.from(`${at > 0 ? '\r\n' : ''}${chunk.length.toString(16)}\r\n`), chunk);
  }
  return Buffer.concat(parts);
}

const line = fc.string({ unit: fc.constantFrom('a', ' ', ':', 'é', '🏏', '\t', '\ufeff') });
const event = fc.record({
  lines: fc.array(line, { minLength: 1, maxLength: 3 }),
  id: fc.option(fc.constantFrom('1', '2', 'é', 'Ã©'), { nil: undefined }),
  ending: fc.constantFrom('\n', '\r', '\r\n'),
  chatter: fc.constantFrom(': hi', 'retry: 5', 'event: ball', 'database: no'),
});

test('reads the same events with any line ending, chunking and cut, and with or without a BOM', () => {
  fc.assert(
    fc.property(fc.array(event), fc.boolean(), fc.nat(80), readSizes, (events, hasBom, chunkSize, sizes) => {
      const texts = events.map(({ lines, id, ending, chatter }) =>
        [...lines.map((data) => `data: ${data}`), chatter, ...(id ? [`id:${id}`] : []), '', ''].join(ending),
      );
      const body = Buffer.from((hasBom ? '\ufeff' : '') + texts.join(''));
      const seen = chunkSize ? open({}, CHUNKED_HEAD).feed(chunked(body, chunkSize), sizes) : open().feed(body, sizes);
      expect(seen.messages).toEqual(events.map(({ lines }) => lines.join('\n')));
      expect(seen.ids).toEqual(events.map(({ id }) => id));
    }),
    SEEDED,
  );
});

test('garbage costs only the viewer that got it', () => {
  const host = new RecordingHost(sse, { url: 'http://127.0.0.1/' });
  const body = chunked(Buffer.from('id: 1\r\ndata: a\r\n\r\ndata: b\ndata: c\n\n'), 20);
  checkGarbageIsContained(host, (viewer) => host.start(viewer), Buffer.concat([Buffer.from(CHUNKED_HEAD), body]));
});

test.each([
  ['ball', [{ event: 'message' }, 2, { event: 'chat' }, { event: 'message' }]],
  ['message', [1, { event: 'ball' }, { event: 'chat' }, 4]],
  [undefined, [1, 2, 3, 4]],
])('with event %s reads %j', (event, expected) => {
  const body = 'data: 1\n\ndata: 2\nevent: ball\n\nevent: chat\ndata: 3\n\nevent: ball\n\ndata: 4\n\n';
  expect(
    open({ event })
      .feed(body, [3])
      .messages.map((text) => JSON.parse(text)),
  ).toEqual(expected);
});

test.each([
  ['7', true, 'id: 7\ndata: a\n\ndata: b\n\nid: 8\ndata: cut short\n'],
  ['8', true, 'id: 7\ndata: a\n\nid: 8\n\n'],
  [undefined, true, 'id: 7\ndata: a\n\nid\ndata: b\n\n'],
  [undefined, false, 'id: 7\ndata: a\n\n'],
])('resumes from %s with resume %s after %j', (id, resume, body) => {
  const host = open({ resume });
  host.feed(body);
  host.fail(0, 'connection lost');
  expect(/Last-Event-ID: (.*)\r/.exec(String(host.start().written[0]))?.[1]).toBe(id);
});

test.each([
  ['HTTP 204', 'HTTP/1.1 204 No Content\r\n\r\n'],
  ['not an event stream', 'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\ndata: a\n\n'],
  ['unknown content encoding', HEAD.replace('\r\n', '\r\nContent-Encoding: zstd\r\n')],
  ['bad compressed data', `${GZIP_HEAD}data: a\n\n`],
  ['charset is not UTF-8', HEAD.replace('utf-8', 'ISO-8859-1')],
  ['charset is not UTF-8', HEAD.replace('utf-8', 'utf8\r\nContent-Type: text/event-stream')],
  ['bad redirect', 'HTTP/1.1 302 Found\r\nLocation: ftp://127.0.0.1/\r\n\r\n'],
  ['stream ended', `${CHUNKED_HEAD}0\r\n\r\n`],
  ['message too large', `${HEAD}: ${'x'.repeat(2000)}`],
  ['message too large', `${HEAD}${'data\n'.repeat(2000)}`],
])('fails with "%s"', (cause, response) => {
  expect(open({ maxMessageSize: 1000 }, response).seen[0]).toMatchObject({ failure: cause, messages: [] });
});

test('drops the rest of a read when the host stops the viewer', () => {
  const host = open({}, CHUNKED_HEAD);
  host.failOn = 'message';
  const wire = Buffer.concat([
    chunked(Buffer.from('data: a\n\ndata: b\n\ndata: c\n\n'), 18),
    Buffer.from('\r\n0\r\n\r\n'),
  ]);
  expect(host.feed(wire).calls).toEqual(['opened', 'message', 'stopped by host']);
});

test('picks up where it left off on a real server', async () => {
  const server = http.createServer((request, response) => {
    const next = Number(request.headers['last-event-id']) + 1;
    response.writeHead(200, { 'content-type': request.headers.accept });
    response.end(`id: ${next}\ndata: ball ${next}\n\n`);
  });
  const host = new SocketHost(sse, { url: `http://${await listen(server)}/`, headers: { 'last-event-id': 4 } });
  for (const expected of ['ball 5', 'ball 6']) {
    const seen = await host.connect();
    await until(() => expect(seen).toMatchObject({ failure: 'stream ended', messages: [expected] }));
  }
});

test('reads gzip as it arrives, however it is cut and however much it holds', () => {
  const texts = fc.array(
    fc.tuple(fc.nat(), fc.constantFrom(1, 5, 30_000)).map(([text, times]) => `${text}`.repeat(times)),
  );
  fc.assert(
    fc.property(texts, readSizes, (messages, sizes) => {
      const body = gzipSync(messages.map((text) => `data: ${text}\n\n`).join(''), {
        finishFlush: constants.Z_SYNC_FLUSH,
      });
      const host = open({}, GZIP_HEAD);
      expect(host.feed(body, sizes).messages).toEqual(messages);
      host.fail(0, 'done');
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

const EVENT = 'data: a\n\n';
const GZIP_FIELDS = Buffer.from('\x1f\x8b\x08\x1e\0\0\0\0\0\0\x02\0x\0name\0comment\0cc', 'latin1');

test.each([
  ['none', Buffer.from(EVENT)],
  ['identity\r\nContent-Length: 99\r\nContent-Length: 99', Buffer.from(EVENT)],
  ['deflate', deflateSync(EVENT)],
  ['deflate', deflateRawSync(EVENT)],
  ['gzip', Buffer.concat([GZIP_FIELDS, gzipSync(EVENT).subarray(10)])],
])('reads the encoding %j as a browser does', (coding, body) => {
  const seen = open({}, GZIP_HEAD.replace('gzip', coding)).feed(body, [1]);
  expect([seen.messages, seen.failure]).toEqual([['a'], undefined]);
});

test.each([[[1]], [[1000]]])('gets only the first of events that are gzipped one by one, in reads of %j', (sizes) => {
  const seen = open({}, GZIP_HEAD).feed(Buffer.concat([gzipSync(EVENT), gzipSync(EVENT)]), sizes);
  expect(seen).toMatchObject({ messages: ['a'], failure: expect.stringContaining('only the first') });
});

test('stops inflating when the host stops the viewer', () => {
  const host = open({}, GZIP_HEAD);
  host.failOn = 'message';
  expect(host.feed(gzipSync('data: a\n\n'.repeat(20_000))).calls).toEqual(['opened', 'message', 'stopped by host']);
});

test.each([
  ['text/event-stream, text/event-stream', true],
  ['text/plain\r\nContent-Type: text/event-stream; charset=utf-8', true],
  ['text/event-stream; charset=utf-8, text/plain', false],
])('takes the last of the types %j', (type, isOpened) => {
  expect(open({}, `HTTP/1.1 200 OK\r\nContent-Type: ${type}\r\n\r\n`).seen[0].isOpened).toBe(isOpened);
});

test.each([
  ['', 3000],
  ['retry: 250\n', 250],
  ['retry: 250\nretry: 1s\n', 250],
  ['retry: 250\nretry\n', 3000],
])('after %j waits %i ms to reconnect', (body, waitMs) => {
  const host = open({}, HEAD + body);
  host.fail(0, 'connection lost');
  expect(host.protocol.retryMs(0, 5, 0.5)).toBe(waitMs);
});

test('stays closed after a refusal, and keeps its words', () => {
  const { failure, how } = open(
    {},
    'HTTP/1.1 502 Bad Gateway\r\nTransfer-Encoding: chunked\r\n\r\n6\r\ndeploy\r\n0\r\n\r\n',
  ).seen[0];
  expect([failure, how]).toEqual(['HTTP 502', { isFinal: true, words: 'deploy' }]);
});

test.each([
  [307, '/new', /^POST \/new .*Authorization: key.*Cookie: a=1; node=7\r\n.*\{"v":"0"\}$/s],
  [303, '/new', /^GET \/new .*\r\n\r\n$/s],
  [308, 'http://localhost:81/new', /^(?!.*(Authorization|Cookie))POST \/new .*Host: localhost:81/s],
])('follows a %i to %s', (status, location, request) => {
  const target = { headers: { Authorization: 'key', Cookie: 'a=1; node=0' }, body: { v: '{{viewer}}' } };
  const host = open(target, `HTTP/1.1 ${status} Moved\r\nLocation: ${location}\r\nSet-Cookie: node=7\r\n\r\nmoved`);
  expect(String(host.seen[0].written[1])).toMatch(request);
  expect(host.feed(`${HEAD}data: a\n\n`).messages).toEqual(['a']);
  host.fail(0, 'connection lost');
  expect(String(host.start().written[0])).toMatch(/^POST \/ .*Authorization: key.*node=7/s);
});

test('gives up on a loop of redirects', () => {
  const host = open({}, '');
  for (let turn = 0; turn < 30; turn++) host.feed('HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n');
  expect([host.seen[0].failure, host.seen[0].written.length]).toEqual(['too many redirects', 21]);
});
