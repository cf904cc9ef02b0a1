import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { save } from '../../runner/scenario-file/scenario-file.fixture.ts';
import { until } from '../protocols/host.fixture.ts';
import { startViewer } from '../protocols/parity.fixture.ts';
import { listen } from '../protocols/servers.fixture.ts';

const EVENT = '{"seq":1,"ts":1700000000000}';

async function serve({ reply = (_response) => {}, greet = (_socket) => {} }) {
  const heard: string[] = [];
  const server = createServer(async (request, response) => {
    heard.push(`${request.method} ${request.url} ${await text(request)}`);
    reply(response);
  });
  new WebSocketServer({ server }).on('connection', (socket) => {
    socket.on('error', () => {}).on('message', (bytes) => heard.push(String(bytes)));
    greet(socket);
  });
  const host = await listen(server);
  return { heard, url: `http://${host}`, target: { protocol: 'websocket', url: `ws://${host}` } };
}

test.each([
  [401, '{"error":"no such user"}', 'HTTP 401: {"error":"no such user"}'],
  [302, 'abc', 'HTTP 302: a step follows no redirect, so set http.status if this means success'],
  [200, '{"ok":false,"why":"locked"}', 'nothing to capture at "a.b": {"ok":false,"why":"locked"}'],
  [200, '{"a":{"c":"not to be shown"}}', 'nothing to capture at "a.b": it has a.c'],
])('a reply of %i %s fails the step by name', async (status, body, cause) => {
  const { url, target } = await serve({ reply: (response) => response.writeHead(status).end(body) });
  const seen = await startViewer({
    ...target,
    steps: [{ name: 'in', http: { url }, capture: { x: 'a.b' } }, 'connect'],
  });
  await until(() => expect(seen.causes[0]).toBe(`in failed: ${cause}`));
});

test('a captured value is escaped for wherever it lands', async () => {
  const { url, target, heard } = await serve({
    reply: (response) => response.writeHead(302, { 'X-Next': 'a&"b' }).end(' {{viewer}} \n'),
  });
  const steps = [
    { http: { url, status: 302 }, capture: { next: '@header.X-Next', whole: '@text' } },
    { http: { url: `${url}/?q={{next}}`, status: 302, form: { v: '{{next}} {{whole}}' } } },
    'connect',
  ];
  await startViewer({ ...target, steps, subscribe: { join: '{{next}}' } });
  await until(() =>
    expect(heard).toEqual(['GET / ', 'POST /?q=a%26%22b v=a%26%22b+%7B%7Bviewer%7D%7D', '{"join":"a&\\"b"}']),
  );
});

test('a close while a message is awaited names the step, and quotes the server', async () => {
  const { target } = await serve({ greet: (socket) => socket.send('{"type":"denied"}', () => socket.close(4401)) });
  const seen = await startViewer({ ...target, steps: [{ expect: { type: 'hello' } }] });
  await until(() => expect(seen.causes[0]).toBe('step-1 failed: closed 4401: the server sent {"type":"denied"}'));
});

test('a message that never comes fails its step when the join runs out', async () => {
  const { target } = await serve({});
  const seen = await startViewer({ ...target, steps: [{ expect: { type: 'hello' } }] }, { joinTimeout: '1s' });
  await until(() =>
    expect(seen.steps.map(({ said }) => said)).toContain('failed: the attempt ended without the expected message'),
  );
});

test('an event or a confirmation that comes during the steps still counts', async () => {
  const { target } = await serve({ greet: (socket) => socket.send(EVENT, () => socket.send('{"type":"hello"}')) });
  const where = { type: 'hello' };
  const seen = await startViewer({ ...target, steps: [{ expect: where }], subscribed: { where } });
  await until(() => expect(seen.steps.map(({ type }) => type)).toContain('joined'));
  expect(seen.events).toEqual([1]);
});

test('a ping that shares a frame is answered once during the steps, and a step can expect plain text', async () => {
  const { target, heard } = await serve({
    greet: (socket) => socket.once('message', () => socket.send('READY\nping')).send(`ping\n${EVENT}`),
  });
  const replies = [{ to: 'ping', send: 'pong' }];
  const seen = await startViewer({ ...target, split: '\n', steps: [{ expect: 'READY' }], replies, subscribe: 'join' });
  await until(() => expect([heard, seen.events]).toEqual([['pong', 'pong', 'join'], [1]]));
});

test('a cookie is captured, and a POST is sent again when the server has closed its idle connection', async () => {
  const cookies = ['a=1; Expires=Wed, 01 Jan 2048 00:00:00 GMT', 'XSRF=x%3D; Path=/'];
  const { url, target, heard } = await serve({
    reply: (response) => (heard.length === 2 ? response.destroy() : response.setHeader('set-cookie', cookies).end()),
  });
  const steps = [{ http: { url }, capture: { x: '@cookie.XSRF' } }, { http: { url, body: '{{x}}' } }, 'connect'];
  const seen = await startViewer({ ...target, steps, subscribe: 'join' });
  await until(() => expect([heard, seen.causes]).toEqual([['GET / ', 'POST / x=', 'POST / x=', 'join'], []]));
});

test("a step that the viewer's own link cuts short has not failed", async () => {
  const { url, target, heard } = await serve({});
  const viewers = [{ name: 'one', count: 1, over: '0s', link: { flap: { every: '200ms', for: '10ms' } } }];
  const seen = await startViewer({ ...target, steps: [{ http: { url } }, 'connect'] }, { viewers });
  await until(() => expect(heard.length).toBeGreaterThan(1));
  expect(seen.steps.filter(({ type }) => type === 'step')).toEqual([]);
});

test("a server's words lose the viewer's own values, however short, and before they are cut", async () => {
  const words = `pins: 48213, ${'x '.repeat(67)}correct horse battery`;
  const { url } = await serve({ reply: (response) => response.writeHead(401).end(words) });
  const accounts = save({ 'accounts.csv': 'a,b,c\npin,48213,correct horse battery\n' });
  const seen = await startViewer({ protocol: 'sse', url, accounts });
  await until(() => expect(seen.causes[0]).toMatch(/^HTTP 401: pins: \[hidden\], (x )+\[hidden\]$/));
});

test('replies answer plain text, encoded messages and events, which still count', async () => {
  const { target, heard } = await serve({
    greet: (socket) => ['ping', gzipSync('{"ping":17}'), '{"other":1}', EVENT].map((data) => socket.send(data)),
  });
  const replies = [
    { to: 'ping', send: 'pong' },
    { to: {}, capture: { n: 'ping' }, send: '{"pong":{{n}}}' },
    { to: {}, capture: { n: 'seq' }, send: '{"ack":{{n}}}' },
  ];
  const seen = await startViewer({ ...target, encoding: 'gzip', replies });
  await until(() => expect(heard).toEqual(['pong', '{"pong":17}', '{"ack":1}']));
  expect(seen.events).toEqual([1]);
});
