import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { GATEWAY_PATHS } from '../stack-api/wire.ts';
import { MAX_MESSAGE_BYTES } from './client-messages.ts';
import { type Listen, NOT_FOUND, type Socket } from './server.ts';

/** uWebSockets.js keeps an idle HTTP connection for this long. */
const KEEP_ALIVE_MS = 10_000;
const AS_TEXT = { binary: false } as const;

/** `ws` reports a client's protocol error after it has begun to close that client, so nothing is left to do. */
function ignoreError(): void {}

class WsSocket implements Socket {
  readonly #webSocket: WebSocket;
  readonly #tcp: Duplex;

  constructor(webSocket: WebSocket, tcp: Duplex) {
    this.#webSocket = webSocket;
    this.#tcp = tcp;
  }

  send(payload: Uint8Array | string): void {
    this.#webSocket.send(payload, AS_TEXT);
  }

  ping(payload: string): void {
    this.#webSocket.ping(payload);
  }

  cork(write: () => void): void {
    this.#tcp.cork();
    write();
    this.#tcp.uncork();
  }

  getBufferedAmount(): number {
    return this.#webSocket.bufferedAmount;
  }

  end(code: number, reason: string): void {
    this.#webSocket.close(code, reason);
  }
}

export const listenOnWs: Listen = async ({ host, port, sockets, routes }) => {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, async ({ method, url = '', headers }, response) => {
    const route = method === 'GET' ? routes.get(url.split('?', 1)[0] ?? '') : undefined;
    const reply = route ? await route((name) => String(headers[name] ?? '')) : NOT_FOUND;
    response.writeHead(reply.status, { ...reply.headers, 'content-length': Buffer.byteLength(reply.body) });
    response.end(reply.body);
  });
  const webSockets = new WebSocketServer({ noServer: true, path: GATEWAY_PATHS.stream, maxPayload: MAX_MESSAGE_BYTES });
  server.on('upgrade', (request, tcp, head) =>
    webSockets.handleUpgrade(request, tcp, head, (webSocket) => {
      const socket = new WsSocket(webSocket, tcp);
      webSocket.on('message', (bytes: Buffer) => sockets.message(socket, bytes));
      webSocket.on('pong', (bytes) => sockets.pong(socket, bytes));
      webSocket.on('close', () => sockets.close(socket));
      webSocket.on('error', ignoreError);
      sockets.open(socket);
    }),
  );

  // The error listener stays, so that a later failure to accept one connection does not end the process.
  await new Promise<unknown>((resolve) => server.on('error', resolve).on('listening', resolve).listen(port, host));
  if (!server.listening) return undefined;
  return {
    port: (server.address() as AddressInfo).port,
    stopAccepting: () => server.close(),
    dropConnections() {
      server.closeAllConnections();
      for (const webSocket of webSockets.clients) webSocket.terminate();
    },
  };
};
