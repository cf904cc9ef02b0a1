// One node of a chat. Clients emit "join" with a room, and a "chat" goes to everyone in the room that it names.
// Without REDIS_URL, a message reaches only the clients of its author's node.
import { createServer } from 'node:http';
import { createAdapter } from '@socket.io/redis-adapter';
import { Redis } from 'ioredis';
import { Server } from 'socket.io';

const { PORT = 3000, REDIS_URL } = process.env;
const http = createServer();
const io = new Server(http, { transports: ['websocket'] });
if (REDIS_URL) io.adapter(createAdapter(new Redis(REDIS_URL), new Redis(REDIS_URL)));

io.on('connection', (socket) => {
  socket.on('join', async (room) => {
    await socket.join(String(room));
    socket.emit('status', { type: 'joined', room });
  });
  socket.on('chat', (message) => {
    if (socket.rooms.has(message?.room)) io.to(message.room).emit('chat', message);
  });
});

http.listen({ host: '127.0.0.1', port: Number(PORT), backlog: 4096 });
