import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, createServer as createTcpServer, type Server } from 'node:net';
import { text } from 'node:stream/consumers';
import { it } from 'vitest';
import { type WebSocket, WebSocketServer } from 'ws';

export interface Client {
  /** A client on an event stream has none. */
  readonly socket: WebSocket;
  /** From `?viewer=` and `?topic=`. */
  readonly viewer: number;
  readonly topic: string;
  /** What it holds now: the list in `?topic=`, and whatever it has joined and not left. */
  readonly topics: Set<string>;
  readonly request: IncomingMessage;
  write(text: string): void;
}

/** Each hook replaces one step of a correct server, to give it a known fault. */
export interface Behaviour {
  /** Gives the status that refuses a viewer, alone or with a body. */
  admit?(viewer: number, request: IncomingMessage): number | [number, string] | undefined;
  connected?(client: Client): void;
  /** `author` is the client that wrote the event, if one did. */
  send?(client: Client, body: string, sequence: number, author?: Client): void;
  /** Gives the topic whose clients get an event of this topic. */
  route?(topic: string): string;
  /** Whether a client that does not hold an event's topic gets it too. */
  leaks?(client: Client, topic: string): boolean;
  /** These three answer `{"join":topic}`, `{"leave":topic}` and a message with a `room`. */
  join?(client: Client, topic: string, accept: () => void): void;
  leave?(client: Client, topic: string): void;
  written?(client: Client, body: string, fanOut: () => void): void;
  publish?(body: string, fanOut: (body: string) => void, response: ServerResponse): void;
  snapshot?(response: ServerResponse, through: number): void;
}

/** An event that names its topic, and has a value for a server to spoil. */
export const ROOM_EVENT = '{"room":"{{topic}}","seq":{{sequence}},"ts":{{sentAt}},"text":"goal"}';
export const CHAT_MESSAGE = '{"room":"{{topic}}","from":"{{viewer}}","seq":{{sequence}},"ts":{{sentAt}},"text":"goal"}';

/** The `deliveries` of a run in which this many were owed and nothing went wrong. */
export const allDelivered = (owed: number) => ({
  expected: owed,
  delivered: owed,
  lost: 0,
  duplicated: 0,
  reordered: 0,
  misrouted: 0,
  corrupted: 0,
});

function parsed(body: string): { join?: string; leave?: string; room?: string } {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}

/** A small fan-out server on loopback, as a user might have. It serves WebSocket, and SSE at `/events`. */
export async function startFanOutServer(behaviour: Behaviour = {}) {
  const clients = new Set<Client>();
  const published: string[] = [];
  const heads = new Map<string, number>();
  const queryOf = (request: IncomingMessage) => new URL(request.url!, 'http://localhost').searchParams;
  /** `owed` counts each event once for each client that held its topic. */
  const counts = { owed: 0, leaked: 0, joins: 0, leaves: 0 };
  const fanOut = (body: string, topic = '', author?: Client) => {
    published.push(body);
    const sequence = Number(/"seq":"?(\d+)/.exec(body)?.[1]);
    heads.set(topic, sequence);
    const routedTo = behaviour.route?.(topic) ?? topic;
    for (const client of clients) {
      if (client.topics.has(topic)) counts.owed++;
      if (client.topics.has(routedTo)) {
        if (behaviour.send) behaviour.send(client, body, sequence, author);
        else client.write(body);
      } else if (behaviour.leaks?.(client, topic)) {
        counts.leaked++;
        client.write(body);
      }
    }
  };
  const welcome = (request: IncomingMessage, transport: Pick<Client, 'socket' | 'write'>) => {
    const topic = queryOf(request).get('topic') ?? '';
    const viewer = Number(queryOf(request).get('viewer'));
    const client = { ...transport, viewer, topic, topics: new Set(topic.split(',')), request };
    clients.add(client);
    client.write('{"type":"welcome"}');
    behaviour.connected?.(client);
    return client;
  };
  const hear = (client: Client, body: string) => {
    const { join, leave, room } = parsed(body);
    if (join !== undefined) {
      counts.joins++;
      const accept = () => {
        client.topics.add(join);
        client.write(JSON.stringify({ type: 'joined', room: join }));
      };
      if (behaviour.join) behaviour.join(client, join, accept);
      else accept();
    } else if (leave !== undefined) {
      counts.leaves++;
      if (behaviour.leave) behaviour.leave(client, leave);
      else client.topics.delete(leave);
    } else if (room !== undefined) {
      if (behaviour.written) behaviour.written(client, body, () => fanOut(body, room, client));
      else fanOut(body, room, client);
    }
  };
  const http = createServer(async (request, response) => {
    const topic = queryOf(request).get('topic') ?? '';
    if (request.url!.startsWith('/events')) {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      const client = welcome(request, { socket: undefined!, write: (data) => response.write(`data: ${data}\n\n`) });
      response.on('close', () => clients.delete(client));
      return;
    }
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
    const [status, body = ''] = [behaviour.admit?.(viewer, request)].flat();
    // Status 0 accepts the connection and says nothing.
    if (status === 0) return;
    if (status !== undefined)
      return void raw.end(`HTTP/1.1 ${status} No\r\nContent-Length: ${String(body).length}\r\n\r\n${body}`);
    sockets.handleUpgrade(request, raw, head, (socket) => {
      const client = welcome(request, { socket, write: (data) => socket.send(data) });
      socket.on('close', () => clients.delete(client)).on('error', () => {});
      socket.on('message', (data) => hear(client, String(data)));
    });
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const { port } = http.address() as AddressInfo;
  const host = `127.0.0.1:${port}`;
  const listeners: Server[] = [http];

  /** 20 viewers, who are all in before the first of 10 events. */
  const scenario = ({ target = {}, publish = {}, ...more }: Record<string, unknown> = {}) => ({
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
  });
  /** The same viewers over four topics, which they join by message. Each topic has 10 events that name it. */
  const rooms = ({ target = {}, publish = {}, ...more }: Record<string, unknown> = {}) =>
    scenario({
      topics: { count: 4 },
      target: {
        subscribe: '{"join":"{{topic}}"}',
        subscribed: { where: { type: 'joined' } },
        fields: { topic: 'room', sequence: 'seq', sentAt: 'ts' },
        ...(target as object),
      },
      publish: publish && { url: `http://${host}/?topic={{topic}}`, body: ROOM_EVENT, ...(publish as object) },
      ...more,
    });
  /** Three rooms of six viewers and no publisher. Two in each room write four messages each, so 144 are owed. */
  const chat = ({ target = {}, write = {}, ...more }: Record<string, unknown> = {}) =>
    rooms({
      duration: '3500ms',
      topics: { count: 3 },
      target: { fields: { topic: 'room', author: 'from', sequence: 'seq', sentAt: 'ts' }, ...(target as object) },
      publish: null,
      viewers: [
        { name: 'listeners', count: 12 },
        {
          name: 'talkers',
          count: 6,
          writes: [{ name: 'chat', at: '2s', until: '3s', every: '250ms', send: CHAT_MESSAGE, ...(write as object) }],
        },
      ],
      ...more,
    });

  return {
    host,
    port,
    /** Takes connections on the same port of another loopback address too. */
    async alsoOn(address: string) {
      const listener = createTcpServer((socket) => http.emit('connection', socket));
      listeners.push(listener);
      await once(listener.listen(port, address), 'listening');
    },
    clients,
    published,
    fanOut,
    counts,
    scenario,
    rooms,
    chat,
    close() {
      for (const socket of connections) socket.destroy();
      for (const listener of listeners) listener.close();
    },
  };
}

export type FanOutServer = Awaited<ReturnType<typeof startFanOutServer>>;

/** A test whose `serve` starts servers that are closed when it ends. */
export const test = it.extend<{ serve(behaviour?: Behaviour): Promise<FanOutServer> }>({
  serve: async ({ onTestFinished }, use) => {
    await use(async (behaviour) => {
      const server = await startFanOutServer(behaviour);
      onTestFinished(() => server.close());
      return server;
    });
  },
});
