import { STATUS_CODES } from 'node:http';
import type * as UWebSockets from '@trufflesuite/uws-js-unofficial';
import { GATEWAY_PATHS } from '../stack-api/wire.ts';
import { MAX_MESSAGE_BYTES } from './client-messages.ts';
import { type Listener, NOT_FOUND, type Reply, type ServerOptions } from './server.ts';

/** Without it the port is shared, and a leftover gateway silently takes part of the traffic. */
const EXCLUSIVE_PORT = 1;

type ListenToken = UWebSockets.us_listen_socket | false;

/** The package's types leave out `close` and this form of `listen`. */
interface UntypedMethods {
  listen(host: string, port: number, flags: number, done: (token: ListenToken) => void): void;
  close(): void;
}

export function listenExclusively(app: UWebSockets.TemplatedApp, host: string, port: number): Promise<ListenToken> {
  return new Promise((resolve) => (app as typeof app & UntypedMethods).listen(host, port, EXCLUSIVE_PORT, resolve));
}

function write(response: UWebSockets.HttpResponse, { status, headers, body }: Reply): void {
  if (status !== 200) response.writeStatus(`${status} ${STATUS_CODES[status]}`);
  for (const [name, value] of Object.entries(headers)) response.writeHeader(name, value);
  response.end(body);
}

export async function listenOnUWebSockets(
  uws: typeof UWebSockets,
  { host, port, sockets, routes }: ServerOptions,
): Promise<Listener | undefined> {
  const app = uws.App() as UWebSockets.TemplatedApp & UntypedMethods;
  app.ws(GATEWAY_PATHS.stream, {
    maxPayloadLength: MAX_MESSAGE_BYTES,
    // The library's own limits are off. It would skip messages in silence, and it cannot see the kernel's buffer.
    maxBackpressure: 0,
    idleTimeout: 0,
    sendPingsAutomatically: false,
    open: sockets.open,
    message: (socket, bytes) => sockets.message(socket, new Uint8Array(bytes)),
    pong: (socket, bytes) => sockets.pong(socket, new Uint8Array(bytes)),
    close: sockets.close,
  });
  for (const [path, route] of routes) {
    app.get(path, async (response, request) => {
      // The library throws if a response is touched after its client has gone.
      let isAborted = false;
      response.onAborted(() => {
        isAborted = true;
      });
      const reply = await route((name) => request.getHeader(name));
      if (!isAborted) response.cork(() => write(response, reply));
    });
  }
  app.any('/*', (response) => write(response, NOT_FOUND));

  const token = await listenExclusively(app, host, port);
  if (!token) return undefined;
  return {
    port: uws.us_socket_local_port(token),
    stopAccepting: () => uws.us_listen_socket_close(token),
    dropConnections: () => app.close(),
  };
}
