// One node of a Socket.IO cluster. A POST to /publish/<topic> goes to that room on every node, by way of Redis.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createAdapter } from '@socket.io/redis-adapter';
import { Redis } from 'ioredis';
import { Server } from 'socket.io';

const counts = { viewers: 0, accepted: 0, sent: 0 };

const http = createServer(async (request, response) => {
  if (request.url === '/health') return response.writeHead(204).end();
  const topic = /^\/publish\/([\w-]+)$/.exec(request.url)?.[1];
  const event = await json(request).catch(() => undefined);
  if (topic === undefined || event === undefined) return response.writeHead(400).end();
  io.to(topic).emit('score', event);
  counts.accepted++;
  response.writeHead(204).end();
});

const [publisher, subscriber] = [0, 1].map(() =>
  new Redis(process.env.REDIS_URL).on('error', (error) => console.error(`Redis: ${error.message}`)),
);
const io = new Server(http, { transports: ['websocket'], adapter: createAdapter(publisher, subscriber) });
io.on('connection', (socket) => {
  socket.onAnyOutgoing((name) => name === 'score' && counts.sent++);
  socket.on('join', async (topic) => {
    await socket.join(String(topic));
    counts.viewers++;
    socket.emit('status', { type: 'joined' });
  });
});

process.on('SIGTERM', () => {
  console.log(JSON.stringify(counts));
  process.exit();
});

// Redis answers in order, so after this the adapter has subscribed.
await subscriber.ping();
http.listen({ host: '127.0.0.1', port: Number(process.env.PORT), backlog: 4096 });
