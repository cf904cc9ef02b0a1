/** What a gateway needs of a WebSocket and HTTP server. `uwebsockets-server.ts` and `ws-server.ts` each provide it. */

/** It has the method names of a uWebSockets.js socket, so that no wrapper stands between a delivery and the native call. */
export interface Socket {
  send(payload: Uint8Array | string, isBinary: false): void;
  ping(payload: string): void;
  /** All that `write` sends leaves in one system call. */
  cork(write: () => void): void;
  /** The bytes that this process holds for the socket, without those in the kernel's buffer. */
  getBufferedAmount(): number;
  end(code: number, reason: string): void;
}

/** The bytes of a message or a pong are valid only during the call. */
export interface SocketHandlers {
  open(socket: Socket): void;
  message(socket: Socket, bytes: Uint8Array): void;
  pong(socket: Socket, bytes: Uint8Array): void;
  close(socket: Socket): void;
}

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array | string;
}

export const NOT_FOUND: Reply = { status: 404, headers: { 'content-type': 'text/plain' }, body: 'not found\n' };

/** Answers a GET, and never rejects. `header` gives '' for a missing one, and works only until the first `await`. */
export type Route = (header: (name: string) => string) => Promise<Reply>;

export interface ServerOptions {
  readonly host: string;
  readonly port: number;
  /** These handle the WebSockets at `GATEWAY_PATHS.stream`. */
  readonly sockets: SocketHandlers;
  /** Each route is listed under its exact path. Any other request gets `NOT_FOUND`. */
  readonly routes: ReadonlyMap<string, Route>;
}

export interface Listener {
  readonly port: number;
  stopAccepting(): void;
  /** Kept-alive HTTP connections would otherwise keep the process alive. */
  dropConnections(): void;
}

/** Resolves with no listener if the address cannot be bound. */
export type Listen = (options: ServerOptions) => Promise<Listener | undefined>;
