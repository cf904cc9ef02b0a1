import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import cable from '@rails/actioncable';
import { beforeAll, expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { actionCable } from './actioncable.ts';
import { exampleFile, sharedServer } from './example-server.fixture.ts';
import { SocketHost, until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';

const STALE_MS = 2000;
/** Added to the example: quick pings, and a token that is refused until it has been posted to /admit. */
const ADDITIONS = `
ActionCable::Server::Connections.send(:remove_const, :BEAT_INTERVAL)
ActionCable::Server::Connections::BEAT_INTERVAL = 0.2
ADMITTED = [nil]
class Connection < ActionCable::Connection::Base
  def connect
    reject_unauthorized_connection unless ADMITTED.include?(request.params[:token])
  end
end
ActionCable.server.config.connection_class = -> { Connection }
map("/admit") { run ->(env) { ADMITTED << env["rack.input"].read; [204, {}, []] } }
`;
const { dir, claimPort, start } = sharedServer();
const port = await claimPort();
const address = `127.0.0.1:${port}`;
const post = (path: string, body: string) => fetch(`http://${address}${path}`, { method: 'POST', body });
const subscribe = { channel: 'ScoresChannel', match: '{{topic}}' };

beforeAll(() => {
  const file = join(dir, 'config.ru');
  writeFileSync(file, readFileSync(exampleFile('actioncable.ru'), 'utf8') + ADDITIONS);
  return start(port, ['puma', '-b', `tcp://${address}`, file]);
});

test('a viewer ends with the same events as the official client', { timeout: 90_000 }, async () => {
  for (const name of ['addEventListener', 'removeEventListener']) vi.stubGlobal(name, () => {});
  cable.ConnectionMonitor.staleThreshold = STALE_MS / 1000;
  cable.adapters.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
      super(url, protocols, { origin: `http://${new URL(url).host}` });
    }
  };
  const { refusal, silent, clean } = await expectParity(
    async (trial) => {
      if (trial !== 'refusal') await post('/admit', trial);
      return {
        address,
        publish: (event) => post(`/publish/${trial}-final`, JSON.stringify(event)),
        refuse: (isRefusing) => isRefusing || post('/admit', trial),
        official(proxy, tell) {
          const consumer = cable.createConsumer(`ws://${proxy}/cable?token=${trial}`);
          const callbacks = { received: ({ seq }) => tell.event(seq), disconnected: tell.refused };
          consumer.subscriptions.create({ ...subscribe, match: `${trial}-final` }, callbacks);
          return () => consumer.disconnect();
        },
        target: (proxy) => ({
          protocol: 'actioncable',
          url: `ws://${proxy}/cable`,
          auth: { token: trial },
          subscribe: { ...subscribe, match: `${trial}-{{topic}}` },
          staleThreshold: `${STALE_MS}ms`,
        }),
      };
    },
    { staysAway: ['refusal'], watchMs: 2.2 * STALE_MS },
  );
  expect(JSON.stringify(refusal.steps)).toMatch(/disconnected by server.*unauthorized/);
  expect(silent.causes[0]).toBe('heartbeat timed out');
  expect(clean.causes, 'pings keep it connected while the other trials run').toEqual([]);
});

test.each([
  [{ subscribe: 'ScoresChannel' }, 'subscription refused'],
  [{ subscribe, headers: { origin: 'http://elsewhere.example' } }, 'HTTP 404'],
])('%j is refused', async (target, cause) => {
  const viewer = await startViewer({ protocol: 'actioncable', url: `ws://${address}/cable`, ...target });
  await until(() => expect(viewer.causes[0]).toContain(cause));
});

test('holds several topics, performs an action on one, and gives it up', async () => {
  const host = new SocketHost(actionCable, { url: `ws://${address}/cable`, subscribe, event: 'ScoresChannel' });
  const seen = await host.join('subscribed');
  const payloads = () => seen.messages.map((text) => host.protocol.unwrap(JSON.parse(text)));
  host.protocol.subscribe(0, 'a&b');
  await until(() => expect(seen.calls).toEqual(['opened', 'subscribed', 'subscribed']));
  host.protocol.sendMessage(0, '{"action":"post","seq":1}', 'a&b');
  await until(() => expect(payloads()).toEqual([{ seq: 1 }]));
  expect(JSON.parse(JSON.parse(seen.messages[0]).identifier).match).toBe('a&b');

  // Rails ignores a subscription that the connection still has, so a further confirmation shows that it had ended.
  host.protocol.unsubscribe(0, 'a&b');
  host.protocol.subscribe(0, 'a&b');
  await until(() => {
    host.protocol.beat(0);
    expect(seen.calls.filter((call) => call === 'subscribed')).toHaveLength(3);
  });
});
