import http from 'node:http';
import { Server, type ServerOptions } from 'socket.io';
import { onTestFinished } from 'vitest';
import { listen } from './servers.fixture.ts';

/** A real Socket.IO server, which ends with the test. */
export async function serveSocketIo(options: Partial<ServerOptions> = {}) {
  const server = http.createServer();
  const io = new Server(server, options);
  onTestFinished(() => void io.close());
  const address = await listen(server);
  return { io, server, address, url: `http://${address}` };
}
