import type * as UWebSockets from '@trufflesuite/uws-js-unofficial';
import { listenExclusively } from '../../../gateways/uwebsockets-server.ts';
import { LOOPBACK } from '../../../stack/processes/ports.ts';
import { eventText, FIRST_TOPIC } from './event.ts';
import { nativeServer } from './native-server.ts';
import { processSettings, takeOrders } from './orders.ts';

type Socket = UWebSockets.WebSocket<{ topic: string; joins: number }>;
type Viewer = Socket | UWebSockets.HttpResponse;

/** The library wants longer messages corked. */
const LONGEST_UNCORKED_BYTES = 15_000;
const SNAPSHOT_BYTES = 1000;
/** Published events share a write. With one write each, a fast feed would measure only the server. */
const GATHER_MS = 5;

const uws = nativeServer();
const { cell, port, certificates } = processSettings();
const counts = { opened: 0, snapshots: 0, sent: 0, published: 0 };
const topics = new Map<string, Set<Viewer>>();
let head = 0;
const gathered: Buffer[] = [];

function subscribe(topic: string, viewer: Viewer): void {
  topics.set(topic, (topics.get(topic) ?? new Set()).add(viewer));
}

function admit(topic: string, viewer: Viewer): void {
  subscribe(topic, viewer);
  counts.opened++;
}

/** A viewer that asks for its topics has joined once it has them all. */
function join(socket: Socket, bytes: ArrayBuffer): void {
  subscribe(JSON.parse(Buffer.from(bytes).toString()).join, socket);
  if (++socket.getUserData().joins === cell.topicsEach) counts.opened++;
}

function passOn(socket: Socket, bytes: ArrayBuffer): void {
  const room = topics.get(socket.getUserData().topic) ?? new Set();
  const payload = Buffer.from(bytes);
  for (const viewer of room) send(viewer, payload);
  counts.sent += room.size;
}

function forget(socket: Socket): void {
  if (cell.topicsEach) for (const viewers of topics.values()) viewers.delete(socket);
  else topics.get(socket.getUserData().topic)?.delete(socket);
}

function send(viewer: Viewer, payload: Buffer | string): void {
  if (cell.protocol === 'sse') viewer.cork(() => (viewer as UWebSockets.HttpResponse).write(payload));
  else if (payload.length > LONGEST_UNCORKED_BYTES) viewer.cork(() => (viewer as Socket).send(payload, false));
  else (viewer as Socket).send(payload, false, cell.deflate === true);
}

function broadcast(seq: number, ts: number): void {
  head = seq;
  for (const [topic, viewers] of topics) {
    const textFor = (viewer: number): string =>
      eventText(
        { seq, ts: cell.perViewer === 'stamp' ? ts + (viewer % 1000) / 1000 : ts, topic, viewer },
        cell.eventBytes,
      );
    const shared = Buffer.from(cell.protocol === 'sse' ? `data: ${textFor(0)}\n\n` : textFor(0));
    let number = 0;
    for (const viewer of viewers) send(viewer, cell.perViewer ? textFor(++number) : shared);
    counts.sent += viewers.size;
  }
}

function publish(payload: Buffer): void {
  counts.published++;
  if (gathered.push(payload) === 1) setTimeout(sendGathered, GATHER_MS);
}

function sendGathered(): void {
  const payloads = gathered.splice(0);
  for (const viewer of topics.get(FIRST_TOPIC) ?? []) {
    viewer.cork(() => {
      for (const payload of payloads) send(viewer, payload);
    });
    counts.sent += payloads.length;
  }
}

/** The library takes its bytes back when a handler returns. */
const copyOf = (bytes: ArrayBuffer): Buffer => Buffer.from(new Uint8Array(bytes));

const app = certificates
  ? uws.SSLApp({ cert_file_name: certificates.certFile, key_file_name: certificates.keyFile })
  : uws.App();

if (cell.protocol === 'sse') {
  app.get('/live/:topic', (response, request) => {
    const topic = request.getParameter(0);
    response.onAborted(() => topics.get(topic)?.delete(response));
    response.writeHeader('content-type', 'text/event-stream').write(':\n\n');
    admit(topic, response);
  });
} else {
  app.ws<{ topic: string; joins: number }>('/live/:topic', {
    compression: cell.deflate ? uws.SHARED_COMPRESSOR : uws.DISABLED,
    maxBackpressure: 0,
    idleTimeout: 0,
    sendPingsAutomatically: false,
    upgrade(response, request, context) {
      const header = (name: string): string => request.getHeader(`sec-websocket-${name}`);
      const topic = request.getParameter(0);
      response.upgrade({ topic, joins: 0 }, header('key'), header('protocol'), header('extensions'), context);
    },
    open: (socket) => void (cell.topicsEach ?? admit(socket.getUserData().topic, socket)),
    message: cell.topicsEach ? join : passOn,
    close: forget,
  });
}
app.ws('/publish', { idleTimeout: 0, message: (_socket, bytes) => publish(copyOf(bytes)) });
app.post('/publish', (response) => {
  const chunks: Buffer[] = [];
  response.onAborted(() => {});
  response.onData((bytes, isLast) => {
    chunks.push(copyOf(bytes));
    if (!isLast) return;
    publish(Buffer.concat(chunks));
    response.cork(() => response.end());
  });
});
app.get('/snapshot', (response) => {
  counts.snapshots++;
  response.writeHeader('content-type', 'application/json').end(eventText({ through: head }, SNAPSHOT_BYTES));
});

if (!(await listenExclusively(app, LOOPBACK, port))) throw new Error(`Cannot listen on port ${port}.`);
takeOrders(counts, (order) => {
  if (order.type === 'broadcast') broadcast(order.seq, order.ts);
  if (order.type === 'dropAll') for (const viewers of topics.values()) for (const viewer of viewers) viewer.close();
});
