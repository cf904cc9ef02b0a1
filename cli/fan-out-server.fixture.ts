import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type WebSocket, WebSocketServer } from 'ws';

export interface Client {
  readonly socket: WebSocket;
  /** From `?viewer=` and `?topic=`. */
  readonly viewer: number;
  readonly topic: string;
  readonly request: IncomingMessage;
}

/** Each hook replaces one step of a correct server, to give it a known fault. */
export interface Behaviour {
  admit?(viewer: number, request: IncomingMessage): number | undefined;
  connected?(client: Client): void;
  send?(client: Client, body: string, sequence: number): void;
  publish?(body: string, fanOut: (body: string) => void, response: ServerResponse): void;
  snapshot?(response: ServerResponse, through: number): void;
}

/** A small WebSocket fan-out server on loopback, as a user might have. */
export async function startFanOutServer(behaviour: Behaviour = {}) {
  const clients = new Set<Client>();
  const published: string[] = [];
  const heads = new Map<string, number>();
  const queryOf = (request: IncomingMessage) => new URL(request.url!, 'http://localhost').searchParams;
  const fanOut = (body: string, topic = '') => {
    published.push(body);
    const sequence = Number(/"seq":"?(\d+)/.exec(body)?.[1]);
    heads.set(topic, sequence);
    for (const client of clients) {
      if (client.topic !== topic) continue;
      if (behaviour.send) behaviour.send(client, body, sequence);
      else client.socket.send(body);
    }
  };
  const http = createServer(async (request, response) => {
    const topic = queryOf(request).get('topic') ?? '';
    if (request.method === 'GET') {
      const through = heads.get(topic) ?? 0;
      if (behaviour.snapshot) behaviour.snapshot(response, through);
      else response.setHeader('x-cache', 'HIT').end(JSON.stringify({ through }));
      return;
    }
    const body = await text(request);
    if (behaviour.publish) return behaviour.publish(body, (shaped) => fanOut(shaped, topic), response);
    fanOut(body, topic);
    response.end();
  });
  const sockets = new WebSocketServer({ noServer: true });
  const connections = new Set<import('node:net').Socket>();
  http.on('connection', (socket) => connections.add(socket.on('error', () => {})));
  http.on('upgrade', (request, raw, head) => {
    const viewer = Number(queryOf(request).get('viewer'));
    const status = behaviour.admit?.(viewer, request);
    // Status 0 accepts the connection and says nothing.
    if (status === 0) return;
    if (status !== undefined) return void raw.end(`HTTP/1.1 ${status} No\r\nContent-Length: 0\r\n\r\n`);
    sockets.handleUpgrade(request, raw, head, (socket) => {
      const client = { socket, viewer, topic: queryOf(request).get('topic') ?? '', request };
      clients.add(client);
      socket.on('close', () => clients.delete(client)).on('error', () => {});
      socket.send('{"type":"welcome"}');
      behaviour.connected?.(client);
    });
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(http.address() as AddressInfo).port}`;

  return {
    host,
    clients,
    published,
    fanOut,
    /** 20 viewers, who are all in before the first of 10 events. */
    scenario: ({ target = {}, publish = {}, ...more }: Record<string, unknown> = {}) => ({
      name: 'known-faults',
      duration: '3s',
      drain: '2s',
      target: {
        protocol: 'websocket',
        url: `ws://${host}/?viewer={{viewer}}`,
        subscribed: { where: { type: 'welcome' } },
        fields: { sequence: 'seq', sentAt: 'ts' },
        ...(target as object),
      },
      ...(publish && { publish: { url: `http://${host}/`, at: '2s', rate: '10/s', ...(publish as object) } }),
      viewers: [{ name: 'all', count: 20, reconnect: { base: '50ms', max: '200ms' } }],
      generator: { maxLag: '30s' },
      ...more,
    }),
    close() {
      for (const socket of connections) socket.destroy();
      http.close();
    },
  };
}
