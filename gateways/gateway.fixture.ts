import { once } from 'node:events';
import { connect } from '@nats-io/transport-node';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { startTestNats } from '../stack/processes/nats.fixture.ts';
import { GATEWAY_PATHS, SUBJECTS } from '../stack-api/wire.ts';
import { startGateway } from './gateway.ts';

export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 10 });
export const upTo = (last, first = 1) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** Speaks the engine's side of the wire for one topic, and lets a test choose what reaches the live subject. */
async function startOrigin(url) {
  const nats = await connect({ servers: url, maxReconnectAttempts: -1, reconnectTimeWait: 50, reconnectJitter: 0 });
  const log = [];
  const origin = {
    nats,
    /** How many of the coming requests go unanswered. */
    ignore: 0,
    log(count = 1, paddingBytes = 0) {
      for (const sequence of upTo(log.length + count, log.length + 1)) {
        const padding = 'x'.repeat(paddingBytes);
        log.push(JSON.stringify({ type: 'event', topic: 'final', sequence, sentAt: Date.now(), data: 'é', padding }));
      }
    },
    text: (sequence) => log[sequence - 1],
    send(...sequences) {
      for (const sequence of sequences) nats.publish(SUBJECTS.live('final'), log[sequence - 1]);
    },
    publish(paddingBytes = 0) {
      origin.log(1, paddingBytes);
      origin.send(log.length);
    },
  };
  const answer = (subject, reply) =>
    nats.subscribe(subject, {
      callback: (_, message) => void (origin.ignore-- > 0 || message.respond(JSON.stringify(reply(message)))),
    });
  answer(SUBJECTS.snapshot('final'), () => ({ topic: 'final', throughSequence: log.length, state: {} }));
  answer(SUBJECTS.catchUp, (message) =>
    Object.fromEntries(
      Object.entries(message.json()).map(([topic, has]) => {
        const events = topic === 'final' ? log : [];
        return [topic, { head: events.length, events: has === null ? [] : events.slice(has, has + 40) }];
      }),
    ),
  );
  await nats.flush();
  return origin;
}

/** A `ws` client that keeps what it is sent. Without a topic it does not subscribe. */
export async function openViewer(baseUrl, topic?, label?, options = {}) {
  const socket = new WebSocket(baseUrl.replace('http', 'ws') + GATEWAY_PATHS.stream, options);
  onTestFinished(() => socket.terminate());
  const viewer = {
    socket,
    texts: [],
    heads: [],
    sequences: [],
    closeCode: undefined,
    subscribe: (name) => socket.send(JSON.stringify({ type: 'subscribe', topic: name, viewer: label })),
    unsubscribe: (name) => socket.send(JSON.stringify({ type: 'unsubscribe', topic: name })),
  };
  socket.on('message', (bytes, isBinary) => {
    const message = JSON.parse(bytes);
    viewer.texts.push(isBinary ? bytes : String(bytes));
    if (message.type === 'subscribed') viewer.heads.push(message.head);
    else viewer.sequences.push(message.sequence);
  });
  socket.on('close', (code) => Object.assign(viewer, { closeCode: code })).on('error', () => {});
  await once(socket, 'open');
  if (topic) {
    viewer.subscribe(topic);
    await eventually(() => viewer.heads.length).toBe(1);
  }
  return viewer;
}

export async function readMetric(baseUrl, name) {
  const lines = (await (await fetch(baseUrl + GATEWAY_PATHS.metrics)).text()).split('\n');
  return Number(lines.find((line) => line.startsWith(`grandstand_gateway_${name} `))?.split(' ')[1]);
}

export async function startTestGateway(options = {}) {
  const nats = await startTestNats();
  const origin = await startOrigin(nats.url);
  const reported = { evicted: [], peakUnreadBytes: 0 };
  const settings = {
    host: '127.0.0.1',
    port: 0,
    natsUrls: [nats.url],
    unread: { bytes: 512_000, ms: 60_000 },
    report({ evicted, peakUnreadBytes }) {
      reported.evicted.push(...evicted);
      reported.peakUnreadBytes = peakUnreadBytes;
    },
    ...options,
  };
  const gateway = await startGateway(settings);
  onTestFinished(async () => {
    await gateway.close();
    await origin.nats.close();
    await nats.close();
  });
  const url = `http://127.0.0.1:${gateway.port}`;
  return {
    nats,
    origin,
    gateway,
    settings,
    reported,
    url,
    watch: (label?, clientOptions?) => openViewer(url, 'final', label, clientOptions),
    metric: (name) => readMetric(url, name),
    health: async () => (await fetch(url + GATEWAY_PATHS.health)).status,
    snapshot: (headers = {}) => fetch(url + GATEWAY_PATHS.snapshot, { headers: { 'x-topic': 'final', ...headers } }),
  };
}
