/** Small servers that the official Phoenix, SignalR, Centrifugo and Pusher clients accept. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Pusher from 'pusher';
import { WebSocketServer } from 'ws';

export const PUSHER_APP = { appId: '7', key: 'app-key', secret: 'app-secret' };
export const TOKEN = 'let-me-in';
const signer = new Pusher({ ...PUSHER_APP, host: '127.0.0.1' });

const phoenix = (hub) => ({
  connect(client, url) {
    if (url.pathname !== '/socket/websocket' || url.search !== `?token=${TOKEN}&vsn=2.0.0`) return client.close();
    const joinRefs = new Map();
    // A channel that intercepts its broadcasts pushes them with its join ref.
    client.deliver = (channel, data) => client.json([joinRefs.get(channel), null, channel, 'score', data]);
    return (message) => {
      const [joinRef, ref, channel, event, payload] = JSON.parse(message);
      const reply = (status, response = {}) => client.json([joinRef, ref, channel, 'phx_reply', { status, response }]);
      if (event === 'phx_join') {
        if (hub.isRefusing) return reply('error', { reason: 'not on the list' });
        joinRefs.set(channel, joinRef);
        client.channels.add(channel);
      } else if (event !== 'heartbeat' && joinRefs.get(channel) !== joinRef) return;
      if (event !== 'heartbeat' || !hub.ignoresHeartbeats) reply('ok');
      if (event === 'post') hub.publish(channel, payload);
      if (event === 'phx_leave') {
        client.channels.delete(channel);
        client.json([joinRef, joinRef, channel, 'phx_close', {}]);
      }
    };
  },
});

function signalr(hub) {
  const ids = new Set();
  return {
    http({ pathname }, _body, { authorization }) {
      if (pathname === '/moved/negotiate') return { url: `http://${hub.address}/hub`, accessToken: TOKEN };
      if (pathname !== '/hub/negotiate' || authorization !== `Bearer ${TOKEN}`) return undefined;
      if (hub.isRefusing) return { error: 'not on the list' };
      const connectionToken = crypto.randomUUID();
      ids.add(connectionToken);
      const availableTransports = [{ transport: 'WebSockets', transferFormats: ['Text', 'Binary'] }];
      return { negotiateVersion: 1, connectionId: 'public', connectionToken, availableTransports };
    },
    connect(client, url) {
      if (!ids.delete(url.searchParams.get('id'))) return client.close();
      const send = (...records) => client.send(records.map((record) => `${JSON.stringify(record)}\x1e`).join(''));
      client.deliver = (_channel, data) => send({ type: 6 }, { type: 1, target: 'Score', arguments: [data] });
      return (message) => {
        const { protocol, type, target, invocationId, arguments: values } = JSON.parse(message.slice(0, -1));
        if (protocol) send({}, { type: 6 });
        if (type === 6) send({ type: 6 });
        if (target === 'Join') client.channels.add(values[0]);
        if (target === 'Leave') client.channels.delete(values[0]);
        if (target === 'Post') hub.publish(...values);
        if (invocationId) send({ type: 3, invocationId, result: null });
      };
    },
  };
}

const centrifugo = (hub) => ({
  connect(client) {
    let isPongDue = false;
    client.deliver = (channel, data, offset) =>
      client.send(`${JSON.stringify({ push: { channel, pub: { data, offset } } })}\n{"push":{"message":{"data":1}}}`);
    const pings = setInterval(() => {
      isPongDue = true;
      client.json({});
    }, 1000);
    client.on('close', () => clearInterval(pings));
    return (frame) => {
      for (const { id, connect, subscribe, unsubscribe, publish } of frame.split('\n').map(JSON.parse)) {
        if (!id && !isPongDue) client.close(3501, 'bad request');
        if (connect && (hub.isRefusing || connect.token !== TOKEN)) client.close(3500, 'not on the list');
        else if (connect) client.json({ id, connect: { client: 'one', ping: 1, pong: true } });
        if (unsubscribe) client.channels.delete(unsubscribe.channel);
        if (publish) hub.publish(publish.channel, publish.data);
        if (unsubscribe || publish) client.json({ id });
        if (!subscribe) continue;
        const history = hub.history.get(subscribe.channel) ?? [];
        const recovered = subscribe.recover === true && subscribe.epoch === 'e1';
        const offset = recovered ? (subscribe.offset ?? 0) : history.length;
        const publications = history.map((data, index) => ({ data, offset: index + 1 })).slice(offset);
        client.channels.add(subscribe.channel);
        client.json({ id, subscribe: { recoverable: true, epoch: 'e1', offset, recovered, publications } });
      }
    };
  },
});

const pusher = (hub) => ({
  http({ pathname, search, searchParams }, body) {
    if (pathname === '/auth') {
      const { socket_id, channel_name } = Object.fromEntries(new URLSearchParams(body));
      return signer.authorizeChannel(socket_id, channel_name, { user_id: socket_id });
    }
    // The makers' own library signs the same request again, for the same second.
    const now = Date.now;
    Date.now = () => searchParams.get('auth_timestamp') * 1000;
    const expected = signer.createSignedQueryString({ method: 'POST', path: pathname, body });
    Date.now = now;
    if (search !== `?${expected}`) return undefined;
    const { channels, data, name } = JSON.parse(body);
    if (name === 'score') hub.publish(channels[0], JSON.parse(data));
    return {};
  },
  connect(client) {
    const socketId = `1.${++hub.connections}`;
    const send = (event, data, channel?) => client.json({ event, data: JSON.stringify(data), channel });
    if (hub.isRefusing) {
      client.json({ event: 'pusher:error', data: { code: 4004, message: 'not on the list' } });
      return client.close(4004);
    }
    client.deliver = (channel, data) => send('score', data, channel);
    send('pusher:connection_established', { socket_id: socketId, activity_timeout: 1 });
    return (message) => {
      const { event, data, channel } = JSON.parse(message);
      if (event === 'pusher:ping') send('pusher:pong', {});
      if (event === 'pusher:unsubscribe') client.channels.delete(data.channel);
      if (event === 'client-post') hub.publish(channel, data);
      if (event !== 'pusher:subscribe') return;
      const member = data.channel_data && JSON.parse(data.channel_data);
      if (data.auth !== signer.authorizeChannel(socketId, data.channel, member).auth)
        return client.json({ event: 'pusher:error', data: { code: null, message: 'Invalid signature' } });
      client.channels.add(data.channel);
      const presence = { ids: [], hash: {}, count: 0 };
      send('pusher_internal:subscription_succeeded', { presence }, data.channel);
    };
  },
});

/** For each stand-in, a scenario's `target`, and a write that posts `json` to a topic. */
export const STAND_INS = {
  phoenix: {
    serve: phoenix,
    channel: (topic) => `room:${topic}`,
    write: (json) => `["post", ${json}]`,
    target: (address) => ({
      url: `ws://${address}/socket`,
      auth: { token: TOKEN },
      subscribe: 'room:{{topic}}',
      event: 'score',
    }),
  },
  signalr: {
    serve: signalr,
    channel: (topic) => topic,
    write: (json, topic) => `["Post", "${topic}", ${json}]`,
    target: (address) => ({
      url: `http://${address}/hub`,
      auth: { token: TOKEN },
      subscribe: '["Join", "{{topic}}"]',
      unsubscribe: '["Leave", "{{topic}}"]',
      event: 'score',
    }),
  },
  centrifugo: {
    serve: centrifugo,
    channel: (topic) => topic,
    write: (json) => json,
    target: (address) => ({
      url: `ws://${address}/connection/websocket`,
      auth: { token: TOKEN },
      subscribe: '{{topic}}',
      fields: { sequence: 'data.seq', sentAt: 'data.ts' },
    }),
  },
  pusher: {
    serve: pusher,
    channel: (topic) => `presence-${topic}`,
    write: (json) => `["client-post", ${json}]`,
    target: (address) => ({
      url: `ws://${address}/app/${PUSHER_APP.key}`,
      auth: { secret: PUSHER_APP.secret },
      subscribe: 'presence-{{topic}}',
      event: 'score',
    }),
  },
};

/** A POST to `/publish/<channel>` is an event. The event whose `seq` is `dropped` reaches nobody. */
export async function startStandIn(name: string, onFinished: (stop: () => void) => void, dropped?: number) {
  const hub = {
    address: '',
    isRefusing: false,
    ignoresHeartbeats: false,
    connections: 0,
    history: new Map(),
    publish(channel, data) {
      const history = [...(hub.history.get(channel) ?? []), data];
      hub.history.set(channel, history);
      if (data.seq === dropped) return;
      for (const client of sockets.clients)
        if (client.channels.has(channel)) client.deliver(channel, data, history.length);
    },
  };
  const { http, connect } = STAND_INS[name].serve(hub);
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    const body = await text(request);
    const [, channel] = url.pathname.split('/publish/');
    if (channel) hub.publish(channel, JSON.parse(body));
    const reply = channel ? {} : http?.(url, body, request.headers);
    // A kept connection that a test has silenced would hold up the next negotiate.
    response.writeHead(reply ? 200 : 401, { connection: 'close' }).end(JSON.stringify(reply));
  });
  const sockets = new WebSocketServer({ server }).on('connection', (client, request) => {
    Object.assign(client, { channels: new Set(), json: (value) => client.send(JSON.stringify(value)) });
    const hear = connect(client, new URL(request.url, 'http://127.0.0.1'));
    client.on('error', () => {}).on('message', (message) => hear?.(String(message)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  hub.address = `127.0.0.1:${server.address().port}`;
  onFinished(() => {
    for (const client of sockets.clients) client.terminate();
    server.close().closeAllConnections();
  });
  return hub;
}
