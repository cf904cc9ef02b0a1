import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type * as UWebSockets from '@trufflesuite/uws-js-unofficial';
import { StartError } from '../contract/errors.ts';
import { mendServer, mendSocket } from './javascript-build.ts';

export type App = UWebSockets.TemplatedApp;
export type Socket = UWebSockets.WebSocket<unknown>;
export type SocketBehavior = UWebSockets.WebSocketBehavior<unknown>;
export type { HttpRequest, HttpResponse } from '@trufflesuite/uws-js-unofficial';

/** Without it the port is shared, and a leftover gateway silently takes part of the traffic. */
const EXCLUSIVE_PORT = 1;

const require = createRequire(import.meta.url);

/** The makers publish on GitHub only, so theirs is there only if the user has installed it. */
function locate(): { name: string; manifestPath: string } {
  try {
    return { name: 'uWebSockets.js', manifestPath: join(dirname(require.resolve('uWebSockets.js')), 'package.json') };
  } catch {
    const name = '@trufflesuite/uws-js-unofficial';
    return { name, manifestPath: require.resolve(`${name}/package.json`) };
  }
}

const { name, manifestPath } = locate();
const uws: typeof UWebSockets = require(name);
const isNative: boolean = 'SSLApp' in uws;
const { version }: { version: string } = JSON.parse(readFileSync(manifestPath, 'utf8'));

export const UWEBSOCKETS_BUILD: string = `${name} ${version} (${isNative ? 'native' : 'JavaScript'})`;

/** Call it first thing for each new socket. */
export const prepareSocket: (socket: Socket) => void = isNative ? () => {} : mendSocket;

export function createApp(): App {
  return uws.App();
}

export interface Listener {
  readonly port: number;
  stopAccepting(): void;
  /** Kept-alive HTTP connections would otherwise keep the process alive. */
  dropConnections(): void;
}

/** The package's types leave out this form of `listen`, and `close`, which only the native builds have. */
interface UntypedMethods {
  listen(host: string, port: number, options: number, done: (token: UWebSockets.us_listen_socket | false) => void): App;
  close(): void;
}

export async function listen(app: App, host: string, port: number, streamPath: string): Promise<Listener> {
  const untyped = app as App & UntypedMethods;
  const token = await new Promise<UWebSockets.us_listen_socket | false>((resolve) =>
    untyped.listen(host, port, EXCLUSIVE_PORT, resolve),
  );
  if (!token) throw new StartError(`Cannot listen on ${host}:${port}. Is another process using the port?`);
  return {
    port: uws.us_socket_local_port(token),
    stopAccepting: () => uws.us_listen_socket_close(token),
    dropConnections: isNative ? () => untyped.close() : mendServer(token, streamPath),
  };
}
