// A chat with logins. A POST to /login gives a token, which a client must bring to connect. It then emits "join" with a
// room, and "chat" with a message for that room. Both handlers call their callback without checking that there is one.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Server } from 'socket.io';

const accounts = readFileSync(new URL('socket-io-login-accounts.csv', import.meta.url), 'utf8')
  .trim()
  .split(/\r?\n/);
const passwords = new Map(accounts.slice(1).map((line) => line.split(',')));
const namesByToken = new Map();

const http = createServer(async (request, response) => {
  if (request.method !== 'POST' || request.url !== '/login') return response.writeHead(404).end();
  const { name, password } = (await json(request).catch(() => undefined)) ?? {};
  if (!passwords.has(name) || passwords.get(name) !== password) return response.writeHead(401).end();
  const token = randomUUID();
  namesByToken.set(token, name);
  response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ token }));
});

const io = new Server(http);
io.use((socket, next) => {
  socket.data.name = namesByToken.get(socket.handshake.auth.token);
  next(socket.data.name === undefined ? new Error('log in first') : undefined);
});
io.on('connection', (socket) => {
  socket.on('join', async (room, callback) => {
    await socket.join(String(room));
    callback({ status: 'joined' });
  });
  socket.on('chat', (message, callback) => {
    if (!socket.rooms.has(message?.room)) return callback({ error: 'join the room first' });
    io.to(message.room).emit('chat', socket.data.name, message);
    callback({ status: 'sent' });
  });
});

http.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000), backlog: 4096 });
