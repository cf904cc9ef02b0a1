import http from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSizes, SEEDED } from '../http/pieces.fixture.ts';
import { checkGarbageIsContained, RecordingHost, SocketHost, until } from './host.fixture.ts';
import { listen } from './servers.fixture.ts';
import { sse } from './sse.ts';

const HEAD = 'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream; charset=utf-8\r\n\r\n';
const CHUNKED_HEAD = HEAD.replace('\r\n', '\r\nTransfer-Encoding: chunked\r\n');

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
  ['ball', ['2']],
  ['message', ['1', '4']],
  [undefined, ['1', '2', '3', '4']],
])('with event %s reads %j', (event, expected) => {
  const body = 'data: 1\n\ndata: 2\nevent: ball\n\nevent: chat\ndata: 3\n\nevent: ball\n\ndata: 4\n\n';
  expect(open({ event }).feed(body, [3]).messages).toEqual(expected);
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
  ['compressed event stream', HEAD.replace('\r\n', '\r\nContent-Encoding: gzip\r\n')],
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
