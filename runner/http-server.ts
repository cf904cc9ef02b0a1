import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { messageOf, StartError } from '../contract/errors.ts';

export interface Reply {
  readonly status?: number;
  readonly type: string;
  readonly body: string;
  /** Called once the reply has gone, or its client has. */
  readonly onSent?: (() => void) | undefined;
}

export interface HttpServer {
  /** One that works from this machine. */
  readonly url: string;
  close(): Promise<void>;
}

export const NOT_FOUND: Reply = { status: 404, type: 'text/plain', body: 'Not found.\n' };

const LOOPBACK_FOR_ANY: Readonly<Record<string, string>> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** Serves small, uncached texts. Throws a `StartError`, which begins with `what`, if it cannot listen. */
export async function serveHttp(
  what: string,
  at: { readonly host: string; readonly port: number },
  answer: (path: string, request: IncomingMessage) => Promise<Reply>,
): Promise<HttpServer> {
  const server = createServer(async (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const reply = await answer(path, request).catch(
      (error: unknown): Reply => ({ status: 500, type: 'text/plain', body: `${messageOf(error)}\n` }),
    );
    response.once('close', () => reply.onSent?.());
    response.writeHead(reply.status ?? 200, {
      'content-type': `${reply.type}; charset=utf-8`,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
    response.end(reply.body);
  });
  try {
    await once(server.listen(at), 'listening');
  } catch (error) {
    throw new StartError(`${what} cannot be served on port ${at.port} of ${at.host}: ${messageOf(error)}`);
  }
  const { address, port } = server.address() as AddressInfo;
  const host = LOOPBACK_FOR_ANY[address] ?? address;
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
