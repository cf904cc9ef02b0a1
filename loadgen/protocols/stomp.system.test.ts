import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@stomp/stompjs';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { exampleFile, sharedServer } from './example-server.fixture.ts';
import { SocketHost, until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';
import { stomp } from './stomp.ts';

const GUEST = { login: 'guest', passcode: 'guest' };
const HEART_BEAT_MS = 1500;
const { dir, claimPort, start } = sharedServer();
const [PORT, SECOND_PORT, DIST_PORT, EPMD_PORT] = [
  await claimPort(),
  await claimPort(),
  await claimPort(),
  await claimPort(),
];
const address = `127.0.0.1:${PORT}`;

beforeAll(() =>
  start(PORT, ['bash', exampleFile('rabbitmq.sh')], { PORT, SECOND_PORT, DIST_PORT, EPMD_PORT, TMPDIR: dir }),
);

function addUser(name: string) {
  const [user, all] = [`<<"${name}">>`, '<<".*">>'];
  const code = `M = rabbit_auth_backend_internal, M:add_user(${user}, ${user}, ${user}),
    M:set_permissions(${user}, <<"/">>, ${all}, ${all}, ${all}, ${user}).`;
  const env = { ...process.env, HOME: join(dir, readdirSync(dir)[0]), ERL_EPMD_PORT: `${EPMD_PORT}` };
  return promisify(execFile)('/usr/lib/rabbitmq/bin/rabbitmqctl', ['-n', 'example@localhost', 'eval', code], { env });
}

function connect(to: string, options: object) {
  const client = new Client({ webSocketFactory: () => new WebSocket(`ws://${to}/ws`, ['v12.stomp']), ...options });
  client.activate();
  onTestFinished(() => client.deactivate({ force: true }));
  return client;
}

test('a viewer ends with the same events as stompjs', { timeout: 90_000 }, async () => {
  const publisher = connect(address, { connectHeaders: GUEST });
  await until(() => expect(publisher.connected).toBe(true));
  // RabbitMQ leaves a refused connection open, so stompjs never tries again.
  const { refusal, silent, clean } = await expectParity(
    async (trial) => {
      const auth = trial === 'refusal' ? { login: 'fan', passcode: 'fan' } : GUEST;
      const destination = `/topic/${trial}.final`;
      return {
        address,
        publish: (event) => publisher.publish({ destination, body: JSON.stringify(event) }),
        refuse: (isRefusing) => isRefusing || addUser('fan'),
        official(proxy, tell) {
          const client = connect(proxy, {
            connectHeaders: auth,
            heartbeatIncoming: HEART_BEAT_MS,
            heartbeatOutgoing: HEART_BEAT_MS,
            // Otherwise it waits for the answer to its close, for as long as its WebSocket does.
            discardWebsocketOnCommFailure: true,
            onConnect: () => client.subscribe(destination, ({ body }) => tell.event(JSON.parse(body).seq)),
            onStompError: tell.refused,
          });
          return () => {};
        },
        target: (proxy) => ({
          protocol: 'stomp',
          url: `ws://${proxy}/ws`,
          auth,
          subscribe: `/topic/${trial}.{{topic}}`,
          heartBeat: `${HEART_BEAT_MS}ms`,
        }),
      };
    },
    { staysAway: ['refusal'], watchMs: 5500 },
  );
  expect(JSON.stringify(refusal.steps)).toMatch(/connect refused.*Access refused for user 'fan'/);
  expect(silent.causes[0]).toBe('heartbeat timed out');
  expect(clean.causes, 'heartbeats keep it connected while the other trials run').toEqual([]);
});

test("a bad destination is refused in the broker's words", async () => {
  const viewer = await startViewer({ protocol: 'stomp', url: `ws://${address}/ws`, auth: GUEST, subscribe: '/none/x' });
  await until(() => expect(JSON.stringify(viewer.steps)).toMatch(/server error.*Unknown destination/));
});

test('holds several topics, gives one up, and writes', async () => {
  const host = new SocketHost(stomp, { url: `ws://${address}/ws`, auth: GUEST, subscribe: '/topic/{{topic}}' });
  const seen = await host.join('subscribed');
  host.protocol.subscribe(0, 'semi:é');
  await until(() => expect(seen.calls).toEqual(['opened', 'subscribed', 'subscribed']));
  host.protocol.unsubscribe(0, 'final');
  for (const topic of ['final', 'semi:é'])
    host.protocol.sendMessage(0, JSON.stringify({ destination: `/topic/${topic}`, body: { topic } }), topic);
  await until(() => expect(seen.messages).toEqual(['{"topic":"semi:é"}']));
});
