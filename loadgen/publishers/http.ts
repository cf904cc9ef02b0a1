import { once } from 'node:events';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { headerLines, requestHead } from '../http/request-head.ts';
import { HTTP_SCHEMES } from '../protocols/schemes.ts';
import { causeOf, PublishError, unreachable } from './cause.ts';
import { type ConnectionPool, dial, HttpConnection } from './http-connection.ts';
import {
  type Publisher,
  type PublisherDefinition,
  type PublisherSettings,
  type PublishOutcome,
  topicsToOpen,
} from './publisher.ts';

/** All that the publishes to one topic have in common. */
interface Route {
  readonly url: URL;
  readonly tls: PublisherSettings['tls'];
  /** The request up to the value of its `Content-Length`. */
  readonly head: string;
  readonly pool: ConnectionPool;
}

/** Gives the query for one request, to a URL that has none. */
type QueryMaker = (url: URL, body: string) => string;

export class HttpPublisher implements Publisher {
  readonly serial = true;
  readonly #settings: PublisherSettings;
  readonly #queryOf: QueryMaker | undefined;
  readonly #routes = new Map<string, Route>();
  readonly #poolsByOrigin = new Map<string, ConnectionPool>();

  constructor(settings: PublisherSettings, queryOf?: QueryMaker) {
    this.#queryOf = queryOf;
    this.#settings = settings;
  }

  send(topic: string, body: string): Promise<PublishOutcome> {
    try {
      const { url, tls, head, pool } = this.#routes.get(topic) ?? this.#addRoute(topic);
      const bodyBytes = Buffer.byteLength(body);
      const query = this.#queryOf?.(url, body);
      const signedHead = query === undefined ? head : head.replace(' HTTP/', () => `?${query} HTTP/`);
      const wholeHead = `${signedHead}${bodyBytes}\r\n\r\n`;
      const request = Buffer.allocUnsafe(wholeHead.length + bodyBytes);
      request.write(body, request.write(wholeHead, 'latin1'));
      return (pool.idle.pop() ?? new HttpConnection(url, { ...this.#settings, tls }, pool)).send(request);
    } catch (error) {
      return Promise.resolve({ fate: 'refused', cause: causeOf(error) });
    }
  }

  /** Times a TCP handshake. Any request, even an OPTIONS, could be taken for a publish by a simple handler. */
  async roundTripMs(): Promise<number> {
    const settings = this.#settings;
    const url = settings.url(topicsToOpen(settings)[0]!);
    let socket: Socket | undefined;
    const timer = setTimeout(() => socket?.destroy(new PublishError('timeout')), settings.timeoutMs);
    try {
      let startMs = performance.now();
      let elapsedMs = 0;
      const dialed = dial(new URL(url), settings.tls);
      socket = dialed.socket;
      socket.on('lookup', () => {
        startMs = performance.now();
      });
      socket.on('connect', () => {
        elapsedMs = performance.now() - startMs;
      });
      // Waiting for TLS as well finds a bad certificate before the load starts.
      await once(socket, dialed.ready);
      return elapsedMs;
    } catch (error) {
      throw unreachable(url, error);
    } finally {
      clearTimeout(timer);
      socket?.destroy();
    }
  }

  async close(): Promise<void> {
    for (const { all } of this.#poolsByOrigin.values()) for (const connection of all) connection.close('closed');
  }

  #addRoute(topic: string): Route {
    const settings = this.#settings;
    const url = new URL(settings.url(topic));
    // Of two names that differ only in case, the later one is sent.
    const byName = new Map<string, [string, string]>();
    const given = { 'content-type': 'application/json', connection: 'keep-alive', ...settings.headers(topic) };
    for (const [name, value] of Object.entries(given)) {
      validateHeaderName(name);
      validateHeaderValue(name, value);
      byName.set(name.toLowerCase(), [name, value]);
    }
    byName.delete('content-length');
    byName.delete('transfer-encoding');
    const lines = headerLines(Object.fromEntries(byName.values()));
    const head = `${requestHead(url, lines, settings.method.toUpperCase()).slice(0, -2)}Content-Length: `;
    // A `Host` header names the server for TLS too.
    const host = byName.get('host')?.[1].replace(/:\d+$/, '') ?? '';
    const isName = host !== '' && !host.startsWith('[') && !isIP(host);
    const tls = { ...settings.tls, servername: settings.tls?.servername ?? (isName ? host : undefined) };
    const origin = `${url.origin} ${url.protocol === 'https:' ? host : ''}`;
    const pool = this.#poolsByOrigin.get(origin) ?? { all: new Set(), idle: [] };
    const route = { url, tls, head, pool };
    this.#poolsByOrigin.set(origin, pool);
    this.#routes.set(topic, route);
    return route;
  }
}

export const httpPublisher: PublisherDefinition = {
  schemes: HTTP_SCHEMES,
  keys: ['method', 'headers', 'ack', 'accepted'],
  async open(settings) {
    const publisher = new HttpPublisher(settings);
    await publisher.roundTripMs();
    return publisher;
  },
};
