import { EventEmitter, on } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { createClient } from 'graphql-ws';
import { useServer } from 'graphql-ws/use/ws';
import { expect, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { graphqlWs } from './graphql-ws.ts';
import { SocketHost, until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';
import { listen } from './servers.fixture.ts';

// Vitest would import another build of graphql than Node gives to graphql-ws, and the two do not mix.
const { buildSchema } = createRequire(import.meta.url)('graphql');
const schema = buildSchema(`
  type Score { seq: Int, ts: Float }
  type Query { ready: Boolean }
  type Mutation { post(match: String, seq: Int): Score }
  type Subscription { score(match: String): Score }
`);
const QUERY = 'subscription { score(match: "{{topic}}") { seq ts } }';

/** `refusesBy` says at which step it turns clients away. */
async function start(refusesBy = 'connect') {
  const http = createServer();
  const matches = new EventEmitter();
  let isRefusing = false;
  const admits = (step: string) => !isRefusing || step !== refusesBy;
  const sockets = new WebSocketServer({ server: http, verifyClient: () => admits('handshake') });
  const post = ({ match, ...score }) => matches.emit(match, score) && score;
  function score({ match }) {
    if (!admits('subscribe')) throw new Error('Not your match');
    const events = on(matches, match);
    const next = async () => events.next().then(({ done, value }) => ({ done, value: { score: value?.[0] } }));
    return { [Symbol.asyncIterator]: () => ({ next, return: () => events.return() }) };
  }
  const onConnect = ({ connectionParams }) => admits('connect') && connectionParams?.token === 'fan';
  useServer({ schema, roots: { subscription: { score }, mutation: { post } }, onConnect }, sockets);
  return {
    sockets,
    matches,
    address: await listen(http),
    publish: (event) => post({ match: 'final', ...event }),
    refuse: (refuses) => (isRefusing = refuses),
    official(address, tell) {
      const client = createClient({
        url: `ws://${address}`,
        webSocketImpl: WebSocket,
        connectionParams: { token: 'fan' },
        on: { closed: tell.refused },
      });
      const next = ({ data }) => (data ? tell.event(data.score.seq) : tell.refused());
      return client.subscribe({ query: QUERY.replace('{{topic}}', 'final') }, { next, error() {}, complete() {} });
    },
    target: (address) => ({
      protocol: 'graphql-ws',
      url: `ws://${address}`,
      auth: { token: 'fan' },
      subscribe: QUERY,
      fields: { sequence: 'data.score.seq', sentAt: 'data.score.ts' },
    }),
  };
}

test('a viewer ends with the same events as the official client', async () => {
  const forGood = { trials: ['refusal'], staysAway: ['refusal'], watchMs: 4200 } as const;
  const [{ refusal }, byHandshake, bySubscribe] = await Promise.all([
    expectParity(() => start(), { staysAway: ['silent'] }),
    expectParity(() => start('handshake'), forGood),
    expectParity(() => start('subscribe'), forGood),
  ]);
  expect(JSON.stringify(refusal.steps)).toMatch(/closed 4403.*Forbidden/);
  expect(byHandshake.refusal.causes).toEqual([expect.stringContaining('HTTP 401')]);
  expect(JSON.stringify(bySubscribe.refusal.steps)).toMatch(/subscription refused.*Not your match/);
});

test("a query that the schema does not allow is refused in the server's words", async () => {
  const { address, target } = await start();
  const viewer = await startViewer({ ...target(address), subscribe: 'subscription { goals }' });
  await until(() => expect(JSON.stringify(viewer.steps)).toMatch(/subscription refused.*Cannot query field/));
});

test('holds several topics, gives one up, writes by a mutation and answers pings', async () => {
  const { address, target, matches, sockets } = await start();
  const subscribe = { query: 'subscription ($m: String) { score(match: $m) { seq } }', variables: { m: '{{topic}}' } };
  const host = new SocketHost(graphqlWs, { url: `ws://${address}`, auth: target(address).auth, subscribe });
  const seen = await host.join('opened');
  host.protocol.subscribe(0, 'semi "1"');
  await until(() => expect(matches.eventNames()).toEqual(expect.arrayContaining(['final', 'semi "1"'])));
  host.protocol.unsubscribe(0, 'final');
  await until(() => expect(matches.listenerCount('final')).toBe(0));

  host.protocol.sendMessage(0, 'mutation { post(match: "semi \\"1\\"", seq: 7) { seq } }', 'final');
  await until(() => expect(seen.messages).toHaveLength(2));
  const payloads = seen.messages.flatMap((text) => host.protocol.unwrap(JSON.parse(text)) ?? []);
  expect(payloads).toEqual([{ data: { score: { seq: 7 } } }]);

  const [socket] = sockets.clients;
  const reply = new Promise((resolve) => socket.once('message', resolve));
  socket.send('{"id":"0-final","type":"complete"}');
  socket.send('{"payload": {"data": {"type": "x"}}, "type": "next", "id": "0-other"}');
  socket.send('{"type":"ping","payload":{"n":1}}');
  expect(String(await reply)).toBe('{"type":"pong","payload":{"n":1}}');
  expect([seen.messages.length, seen.failure]).toEqual([3, undefined]);
});

test.each([
  [1000, 0, 0],
  [1001, 0, 1300],
  [4403, 4, 16_300],
  [4403, 5, undefined],
  [1011, 0, undefined],
  [4401, 0, undefined],
])('after close code %i and %i failures it waits %s ms', (code, failures, waitMs) => {
  const { inner } = new SocketHost(graphqlWs, { subscribe: QUERY }).protocol;
  inner.start(0);
  expect(inner.isFinalClose(0, code) ? undefined : inner.retryMs(0, failures, 0)).toBe(waitMs);
});
