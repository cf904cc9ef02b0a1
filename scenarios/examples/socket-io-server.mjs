// Clients emit "join" with a topic. A POST to /publish/<topic> goes to everyone in that room.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Server } from 'socket.io';

const http = createServer(async (request, response) => {
  const topic = /^\/publish\/([\w-]+)$/.exec(request.url)?.[1];
  const event = await json(request).catch(() => undefined);
  const isValid = request.method === 'POST' && topic !== undefined && event !== undefined;
  if (isValid) io.to(topic).emit('score', event);
  response.writeHead(isValid ? 204 : 400).end();
});

const io = new Server(http, { transports: ['websocket'] });
io.on('connection', (socket) => {
  socket.on('join', async (topic) => {
    await socket.join(String(topic));
    socket.emit('status', { type: 'joined' });
  });
});

http.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000), backlog: 4096 });
