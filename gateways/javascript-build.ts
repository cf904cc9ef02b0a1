/**
 * Where `@trufflesuite/uws-js-unofficial` has no binary for this Node, it imitates uWebSockets.js on `node:http` and
 * `ws`. These close the gaps that would crash or bloat a gateway. They reach into that package, whose version is pinned.
 */
import type { EventEmitter } from 'node:events';
import type { Server } from 'node:http';
import type { Socket as TcpSocket } from 'node:net';
import type { us_listen_socket, WebSocket } from '@trufflesuite/uws-js-unofficial';

/** As on the native builds. */
const KEEP_ALIVE_MS = 10_000;

interface ImitatedSocket extends WebSocket<unknown> {
  readonly internalWs: EventEmitter & { readonly _socket: TcpSocket };
}

export function mendSocket(socket: WebSocket<unknown>): void {
  const { internalWs } = socket as ImitatedSocket;
  internalWs.emit = emitAllButErrors;
  socket.cork = corkTcp;
}

/** The imitation rethrows a client's protocol error, ending the process. `ws` has already begun to close that client. */
function emitAllButErrors(this: EventEmitter, event: string | symbol, ...args: unknown[]): boolean {
  return event === 'error' || Object.getPrototypeOf(this).emit.call(this, event, ...args);
}

/** The imitation's `cork` does nothing, so each frame would be a system call. */
function corkTcp(this: ImitatedSocket, write: () => void): ImitatedSocket {
  const tcp = this.internalWs._socket;
  tcp.cork();
  write();
  tcp.uncork();
  return this;
}

/** Returns a function that drops every connection. */
export function mendServer(listenToken: us_listen_socket, streamPath: string): () => void {
  const server = (listenToken as { http: Server }).http;
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  // The imitation's own listener keeps every socket that it ever saw.
  server.off('connection', server.listeners('connection').at(-1) as () => void);
  const open = new Set<TcpSocket>();
  server.on('connection', (tcp) => {
    open.add(tcp);
    tcp.once('close', () => open.delete(tcp));
  });
  // It leaves an upgrade to any other path open, with no handler for its errors.
  server.on('upgrade', (request, tcp) => {
    if (request.url !== streamPath) tcp.destroy();
  });
  return () => {
    for (const tcp of open) tcp.destroy();
  };
}
