import { HubConnectionBuilder, LogLevel } from '@microsoft/signalr';
import { Centrifuge } from 'centrifuge';
import { Socket } from 'phoenix';
import PusherModule from 'pusher-js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { SocketHost, until } from './host.fixture.ts';
import { expectParity, startViewer } from './parity.fixture.ts';
import { PUSHER_APP, STAND_INS, startStandIn, TOKEN } from './stand-ins.fixture.ts';
import { loadProtocol } from './table.ts';

const Pusher = PusherModule.Pusher ?? PusherModule;

/** Each official client, the viewer's keys that match its settings, and what both must show. */
const CLIENTS = {
  phoenix: {
    keys: () => ({ heartbeatInterval: '1s' }),
    staysAway: [],
    official(address, tell) {
      const options = { transport: WebSocket, params: { token: TOKEN }, heartbeatIntervalMs: 1000 };
      const socket = new Socket(`ws://${address}/socket`, options);
      socket.connect();
      const channel = socket.channel('room:final');
      channel.on('score', ({ seq }) => tell.event(seq));
      channel.join().receive('error', tell.refused);
      return () => socket.disconnect();
    },
  },
  signalr: {
    keys: () => ({ keepAliveInterval: '200ms', serverTimeout: '2s' }),
    staysAway: ['refusal'],
    official(address, tell) {
      const connection = new HubConnectionBuilder()
        .withUrl(`http://${address}/hub`, { accessTokenFactory: () => TOKEN })
        .withAutomaticReconnect()
        .withKeepAliveInterval(200)
        .withServerTimeout(2000)
        .configureLogging(LogLevel.None)
        .build();
      const join = () => connection.invoke('Join', 'final').catch(() => {});
      connection.on('score', ({ seq }) => void tell.event(seq));
      connection.onreconnected(join);
      connection.start().then(join, tell.refused);
      return () => connection.stop();
    },
  },
  centrifugo: {
    keys: () => ({ maxServerPingDelay: '1s' }),
    staysAway: ['refusal'],
    recovers: true,
    official(address, tell) {
      const options = { websocket: WebSocket, token: TOKEN, maxServerPingDelay: 1000 };
      const client = new Centrifuge(`ws://${address}/connection/websocket`, options);
      const subscription = client.newSubscription('final').on('publication', ({ data }) => tell.event(data.seq));
      subscription.subscribe();
      client.on('disconnected', tell.refused).on('error', () => {});
      client.connect();
      return () => client.disconnect();
    },
  },
  pusher: {
    keys: (hub) => ({ pongTimeout: '1s', auth: { endpoint: `http://${hub.address}/auth` } }),
    staysAway: ['refusal'],
    official(address, tell, hub) {
      const client = new Pusher(PUSHER_APP.key, {
        cluster: '',
        wsHost: '127.0.0.1',
        wsPort: Number(address.split(':')[1]),
        forceTLS: false,
        enabledTransports: ['ws'],
        pongTimeout: 1000,
        channelAuthorization: { endpoint: `http://${hub.address}/auth`, transport: 'ajax' },
      });
      client.connection.bind('error', tell.refused);
      client.subscribe('presence-final').bind('score', ({ seq }) => tell.event(seq));
      return () => client.disconnect();
    },
  },
};

describe.each(Object.keys(CLIENTS))('%s', (protocol) => {
  const { target, channel, write } = STAND_INS[protocol];

  test('a viewer ends with the same events as the official client', { timeout: 90_000 }, async () => {
    const { keys, official, staysAway, recovers } = CLIENTS[protocol];
    const setUp = async () => {
      const hub = await startStandIn(protocol, onTestFinished);
      return {
        address: hub.address,
        publish: (event) => hub.publish(channel('final'), event),
        refuse: (isRefusing) => (hub.isRefusing = isRefusing),
        official: (address, tell) => official(address, tell, hub),
        target: (address) => ({ protocol, ...target(address), ...keys(hub) }),
      };
    };
    const { clean, cut, refusal, silent } = await expectParity(setUp, { staysAway });
    expect(clean.causes, 'heartbeats keep it connected while the other trials run').toEqual([]);
    expect(cut.events).toEqual(recovers ? ['before', 'during', 'after'] : ['before', 'after']);
    expect(JSON.stringify(refusal.steps)).toContain('not on the list');
    expect(silent.causes[0]).toBe('heartbeat timed out');
  });

  test('holds several topics, writes to one, and gives it up', async () => {
    const hub = await startStandIn(protocol, onTestFinished);
    const host = new SocketHost((await loadProtocol(protocol)).create, target(hub.address));
    const seen = await host.join('subscribed');
    const confirmations = () => seen.calls.filter((call) => call === 'subscribed').length;
    const sequences = () =>
      seen.messages
        .map((text) => host.protocol.unwrap(JSON.parse(text)))
        .flatMap((payload) => (payload?.data ?? payload)?.seq ?? []);
    host.protocol.subscribe(0, 'other');
    await until(() => expect(confirmations()).toBe(2));
    host.protocol.sendMessage(0, write('{"seq":1,"text":"\\"type\\":7,]"}', 'other'), 'other');
    await until(() => expect(sequences()).toEqual([1]));

    host.protocol.unsubscribe(0, 'other');
    host.protocol.subscribe(0, 'third');
    await until(() => expect(confirmations()).toBe(3));
    hub.publish(channel('other'), { seq: 2 });
    hub.publish(channel('final'), { seq: 3 });
    await until(() => expect(sequences()).toEqual([1, 3]));
    expect(seen.failure).toBeUndefined();
  });
});

test.each([
  [
    'phoenix',
    '[null,null,"room:final","phx_reply",{"status":"ok"}]',
    '[ null, null, "room:final", "score", {"seq":1} ]',
  ],
  ['signalr', '{}\x1e', '{"arguments":[{"seq":1,"type":7}], "target":"SCORE", "type" : 1 }\x1e'],
  [
    'centrifugo',
    '{"id":1,"connect":{}}',
    '{ "push": { "pub": { "offset": 4, "data": {"seq":1} }, "channel": "final" } }',
  ],
  [
    'pusher',
    '{"event":"pusher:connection_established","data":{"socket_id":"1.1"}}',
    '{ "channel": "final", "data": {"seq":1}, "event": "score" }',
  ],
])('%s reads an event whatever its spaces and the order of its keys', async (protocol, greeting, event) => {
  const { create } = await loadProtocol(protocol);
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await new Promise((resolve) => server.on('listening', resolve));
  onTestFinished(() => server.close());
  server.on('connection', (client) => [greeting, event].map((text) => client.send(text)));
  const target = { ...STAND_INS[protocol].target(`127.0.0.1:${server.address().port}`), skipNegotiation: true };
  const host = new SocketHost(create, target);
  const payload = host.protocol.unwrap(JSON.parse((await host.join('message')).messages[0]));
  expect(payload.data ?? payload).toMatchObject({ seq: 1 });
});

test('phoenix gives up on a server that sends events but answers no heartbeat', async () => {
  const hub = Object.assign(await startStandIn('phoenix', onTestFinished), { ignoresHeartbeats: true });
  const viewer = await startViewer({
    protocol: 'phoenix',
    ...STAND_INS.phoenix.target(hub.address),
    heartbeatInterval: '200ms',
  });
  const events = setInterval(() => hub.publish('room:final', { seq: 1, ts: Date.now() }), 20);
  onTestFinished(() => clearInterval(events));
  await until(() => expect(JSON.stringify(viewer.steps)).toContain('heartbeat timed out'));
});

test('signalr follows a negotiate that redirects, with the token that it gives', async () => {
  const { address } = await startStandIn('signalr', onTestFinished);
  const host = new SocketHost((await loadProtocol('signalr')).create, { url: `http://${address}/moved` });
  expect((await host.join('subscribed')).url.href).toMatch(`access_token=${TOKEN}`);
});

test('a wrong Pusher secret is refused in the words of the server', async () => {
  const { address } = await startStandIn('pusher', onTestFinished);
  const viewer = await startViewer({ protocol: 'pusher', ...STAND_INS.pusher.target(address), auth: { secret: 'no' } });
  await until(() => expect(JSON.stringify(viewer.steps)).toMatch(/subscription refused.*Invalid signature/));
});
