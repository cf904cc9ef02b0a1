import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { Server } from 'socket.io';
import { LOOPBACK } from '../../../stack/processes/ports.ts';
import { eventText, FIRST_TOPIC } from './event.ts';
import { processSettings, takeOrders } from './orders.ts';

/** No other server pings during a measurement either. */
const PING_EVERY_MS = 600_000;

const { cell, port, certificates } = processSettings();
const http = certificates
  ? createSecureServer({ cert: readFileSync(certificates.certFile), key: readFileSync(certificates.keyFile) })
  : createServer();
const counts = { opened: 0, sent: 0 };
const io = new Server(http, { transports: ['websocket'], pingInterval: PING_EVERY_MS });
io.on('connection', () => counts.opened++);

await once(http.listen(port, LOOPBACK), 'listening');
takeOrders(counts, (order) => {
  if (order.type !== 'broadcast') return;
  io.emit('event', JSON.parse(eventText({ seq: order.seq, ts: order.ts, topic: FIRST_TOPIC }, cell.eventBytes)));
  counts.sent += io.sockets.sockets.size;
});
