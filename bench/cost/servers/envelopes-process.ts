import type * as UWebSockets from '@trufflesuite/uws-js-unofficial';
import { listenExclusively } from '../../../gateways/uwebsockets-server.ts';
import { LOOPBACK } from '../../../stack/processes/ports.ts';
import { dialectOf } from './dialects.ts';
import { eventText, FIRST_TOPIC } from './event.ts';
import { nativeServer } from './native-server.ts';
import { processSettings, takeOrders } from './orders.ts';

const { cell, port } = processSettings();
const dialect = dialectOf(cell);
const isBinary = dialect?.isBinary ?? false;
const counts = { opened: 0, sent: 0 };
const sockets = new Set<UWebSockets.WebSocket<unknown>>();
const polls = new Set<UWebSockets.HttpResponse>();
/** By sequence, for a poll that comes late. */
const history = new Map<number, string>();

function admit(socket: UWebSockets.WebSocket<unknown>): void {
  sockets.add(socket);
  counts.opened = sockets.size;
}

function answerPoll(response: UWebSockets.HttpResponse, json: string): void {
  response.cork(() => response.writeHeader('content-type', 'application/json').end(json));
  counts.sent++;
}

/** Every message is made before the first is sent, so that all protocols' events arrive at the same pace. */
function broadcast(seq: number, ts: number): void {
  const jsonFor = (viewer: number): string => eventText({ seq, ts, topic: FIRST_TOPIC, viewer }, cell.eventBytes);
  const shared = jsonFor(0);
  const messages = [...sockets].map((socket, index) => {
    const json = cell.perViewer === 'name' ? jsonFor(index + 1) : shared;
    return { socket, bytes: Buffer.from(dialect?.wrap(json, seq, index + 1) ?? json) };
  });
  for (const { socket, bytes } of messages) socket.send(bytes, isBinary);
  counts.sent += messages.length;
  history.set(seq, shared);
  for (const response of polls) answerPoll(response, shared);
  polls.clear();
}

const app = nativeServer().App();
if (cell.protocol === 'long-poll') {
  app.get('/*', (response, request) => {
    const cursor = Number(request.getQuery('after'));
    const next = history.get(cursor + 1);
    if (cursor === 0) counts.opened++;
    if (next !== undefined) answerPoll(response, next);
    else polls.add(response.onAborted(() => polls.delete(response)));
  });
} else {
  app.ws('/*', {
    maxBackpressure: 0,
    idleTimeout: 0,
    sendPingsAutomatically: false,
    open(socket) {
      if (dialect === undefined) admit(socket);
      else if (dialect.greeting) socket.send(dialect.greeting, isBinary);
    },
    message(socket, bytes) {
      const message = Buffer.from(bytes).toString('latin1');
      const answer = dialect?.answer(message);
      if (answer !== undefined) socket.send(answer, isBinary);
      if (dialect?.subscribes.test(message)) admit(socket);
    },
    close: (socket) => void sockets.delete(socket),
  });
}

if (!(await listenExclusively(app, LOOPBACK, port))) throw new Error(`Cannot listen on port ${port}.`);
takeOrders(counts, (order) => order.type === 'broadcast' && broadcast(order.seq, order.ts));
