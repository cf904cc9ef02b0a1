import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { parseJson } from '../reading/fields.ts';
import { callProblem, membersOf, namedCall, wordsOf } from './channels.ts';
import { Confirmations } from './confirmations.ts';
import type { ProtocolDefinition } from './definition.ts';
import { findMember } from './json-member.ts';
import { authTemplate, headersTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { HTTP_SCHEMES, WEBSOCKET_SCHEMES } from './schemes.ts';
import { topicMessages } from './topic-messages.ts';

interface Options {
  skipNegotiation: boolean;
  keepAliveInterval: number;
  serverTimeout: number;
}

const SEPARATOR = 0x1e;
const TYPES = { invocation: 1, completion: 3, ping: 6, close: 7 };
const [DIGIT_ONE, COMMA, CLOSE_OBJECT] = [0x31, 0x2c, 0x7d];
/** The waits of the official client's `withAutomaticReconnect()`, after which it gives up. */
const RECONNECT_MS = [0, 2000, 10_000, 30_000];
const MOST_REDIRECTS = 100;
const EXAMPLE_CALL = '["JoinGroup", "{{topic}}"]';

function withScheme(url: URL, scheme: 'http' | 'ws'): URL {
  return new URL(url.href.replace(/^(http|ws)/, scheme));
}

class SignalRClient implements Protocol {
  readonly confirms = true;
  readonly unwrapKeys = ['target', 'arguments'];
  private readonly host: ProtocolHost<Options>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly headers: (viewer: number) => Record<string, string>;
  private readonly joins: ReturnType<typeof topicMessages>;
  private readonly leaves: ((viewer: number, topic: string) => string)[];
  private readonly confirmations: Confirmations;
  private readonly isOpen: Uint8Array;
  private readonly hasEverOpened: Uint8Array;

  constructor(host: ProtocolHost<Options>) {
    this.host = host;
    this.auth = authTemplate(host);
    this.headers = headersTemplate(host);
    this.joins = topicMessages(host, host.settings.subscribe, 'json');
    this.leaves = (host.settings.unsubscribe ?? []).map((text) => host.template(text, 'json'));
    this.confirmations = new Confirmations(host);
    this.isOpen = new Uint8Array(host.viewers);
    this.hasEverOpened = new Uint8Array(host.viewers);
  }

  /** A negotiated id works for one connection, so each attempt asks for its own. */
  async prepare(viewer: number): Promise<URL> {
    let hub = this.host.url(viewer);
    let { token } = this.auth(viewer);
    let id: unknown;
    for (let redirects = 0; !this.host.settings.skipNegotiation && id === undefined; redirects++) {
      const reply = await this.negotiate(viewer, hub, token);
      if (typeof reply.accessToken === 'string') token = reply.accessToken;
      if (reply.url) {
        if (redirects === MOST_REDIRECTS || !/^https?:/.test(`${reply.url}`) || !URL.canParse(`${reply.url}`))
          throw new ProtocolError('negotiate: bad redirect');
        hub = new URL(`${reply.url}`);
      } else if (JSON.stringify(reply.availableTransports ?? '').includes('"WebSockets"'))
        id = reply.connectionToken ?? reply.connectionId ?? '';
      else throw new ProtocolError('negotiate: WebSocket not offered');
    }
    const url = withScheme(hub, 'ws');
    if (id) url.searchParams.set('id', String(id));
    if (token) url.searchParams.set('access_token', token);
    return url;
  }

  start(viewer: number): void {
    this.send(viewer, '{"protocol":"json","version":1}');
  }

  /** An invocation is passed on with no allocation. */
  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    if (end > start && bytes[end - 1] !== SEPARATOR) throw new ProtocolError('bad message');
    for (let at = start; at < end; ) {
      const recordEnd = bytes.indexOf(SEPARATOR, at);
      const typeAt = this.isOpen[viewer] ? findMember(bytes, at, recordEnd, 'type') : -1;
      const next = bytes[typeAt + 1];
      if (typeAt >= 0 && bytes[typeAt] === DIGIT_ONE && (next === COMMA || next === CLOSE_OBJECT))
        this.host.message(viewer, bytes, at, recordEnd);
      else this.readParsed(viewer, bytes, at, recordEnd);
      if (!this.isOpen[viewer]) return;
      at = recordEnd + 1;
    }
  }

  stop(viewer: number): void {
    this.isOpen[viewer] = 0;
    this.confirmations.stop(viewer);
  }

  forget(viewer: number): void {
    this.hasEverOpened[viewer] = 0;
  }

  beat(viewer: number): void {
    this.send(viewer, `{"type":${TYPES.ping}}`);
  }

  /** The official client does not repeat a first start that failed. */
  retryMs(viewer: number, failures: number): number | undefined {
    return this.hasEverOpened[viewer] ? RECONNECT_MS[failures] : undefined;
  }

  subscribe(viewer: number, topic: string): void {
    this.join(viewer, this.joins.forTopic(viewer, topic), topic);
  }

  unsubscribe(viewer: number, topic: string): void {
    for (const fill of this.leaves) this.invoke(viewer, fill(viewer, topic));
    this.confirmations.cancel(viewer, this.idsOf(this.joins.forTopic(viewer, topic), topic));
  }

  sendMessage(viewer: number, text: string): void {
    this.invoke(viewer, text);
  }

  /** The first argument. Method names are matched in any case, as the official client does. */
  unwrap(parsed: unknown): unknown {
    const { event } = this.host.settings;
    const { target, arguments: values } = membersOf(parsed);
    const isWanted = event === undefined || String(target).toLowerCase() === event.toLowerCase();
    return isWanted ? membersOf(values)[0] : undefined;
  }

  private async negotiate(viewer: number, hub: URL, token: string | undefined): Promise<Record<string, unknown>> {
    const url = withScheme(hub, 'http');
    url.pathname = url.pathname.replace(/\/?$/, '/negotiate');
    url.searchParams.set('negotiateVersion', '1');
    // Without X-Requested-With, cookie authentication redirects to its login page in place of refusing.
    const headers = {
      'X-Requested-With': 'XMLHttpRequest',
      ...this.headers(viewer),
      ...(token && { Authorization: `Bearer ${token}` }),
    };
    const { status, body } = await this.host.request(viewer, { method: 'POST', url, headers, body: '' });
    if (status !== 200) throw new ProtocolError(`negotiate: HTTP ${status}`, { words: String(body) || undefined });
    const parsed = parseJson(String(body));
    const reply = membersOf(parsed);
    if (parsed === undefined) throw new ProtocolError('negotiate: not JSON');
    if (reply.error) throw new ProtocolError('negotiate: refused', { words: wordsOf(reply.error) });
    if (reply.ProtocolVersion) throw new ProtocolError('negotiate: not ASP.NET Core SignalR');
    return reply;
  }

  private send(viewer: number, json: string): void {
    this.host.write(viewer, `${json}\x1e`);
  }

  /** With an id, the server says how the call ended. */
  private invoke(viewer: number, call: string, id?: string): void {
    const { name, rest } = namedCall(call)!;
    const head = JSON.stringify({ type: TYPES.invocation, invocationId: id }).slice(0, -1);
    this.send(viewer, `${head},"target":${name},"arguments":[${rest}]}`);
  }

  private idsOf(calls: string[], topic: string): string[] {
    return calls.map((_, index) => `${index}-${topic}`);
  }

  private join(viewer: number, calls: string[], topic: string): void {
    const ids = this.idsOf(calls, topic);
    for (const [index, call] of calls.entries()) this.invoke(viewer, call, ids[index]);
    this.confirmations.expect(viewer, ids);
  }

  private readParsed(viewer: number, bytes: Buffer, start: number, end: number): void {
    const parsed = parseJson(bytes.toString('utf8', start, end));
    if (parsed === undefined) throw new ProtocolError('bad message');
    const { type, error, invocationId, allowReconnect } = membersOf(parsed);
    const words = wordsOf(error ?? undefined);
    if (this.isOpen[viewer] === 0) {
      if (error || type !== undefined) this.host.fail(viewer, 'handshake refused', { words });
      else this.open(viewer);
    } else if (type === TYPES.invocation) this.host.message(viewer, bytes, start, end);
    else if (type === TYPES.close)
      this.host.fail(viewer, 'disconnected by server', { isFinal: allowReconnect !== true, words });
    else if (type === TYPES.completion) {
      if (error) this.host.fail(viewer, 'subscription refused', { isFinal: true, words });
      else this.confirmations.confirm(viewer, String(invocationId));
    }
  }

  private open(viewer: number): void {
    const { keepAliveInterval, serverTimeout } = this.host.settings;
    const calls = this.joins.forConnection(viewer);
    this.isOpen[viewer] = 1;
    this.hasEverOpened[viewer] = 1;
    this.host.heartbeat(viewer, { sendEveryMs: keepAliveInterval, silenceMs: serverTimeout });
    if (calls.length > 0) this.join(viewer, calls, '');
    this.host.opened(viewer);
    if (calls.length === 0 && this.isOpen[viewer]) this.host.subscribed(viewer);
  }
}

/** ASP.NET Core SignalR, with its JSON hub protocol on WebSocket. */
export const signalR: ProtocolFactory<Options> = overWebSocket<Options>((host) => new SignalRClient(host));

type Written = { skipNegotiation?: boolean; keepAliveInterval?: number | string; serverTimeout?: number | string };

export const definition: ProtocolDefinition<Options, Written> = {
  create: signalR,
  schemes: { ...HTTP_SCHEMES, ...WEBSOCKET_SCHEMES },
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'unsubscribe', 'event'],
  authKeys: ['token'],
  options: ({ z, positiveTimeMs }) => ({
    skipNegotiation: z.boolean().default(false).describe('Open the SignalR socket with no negotiate request.'),
    keepAliveInterval: positiveTimeMs.default(15_000).describe('The time between SignalR pings. Default 15s.'),
    serverTimeout: positiveTimeMs.default(30_000).describe('The silence that ends a SignalR connection. Default 30s.'),
  }),
  *problems({ subscribe, unsubscribe = [] }) {
    for (const [key, calls] of Object.entries({ subscribe, unsubscribe })) {
      const problem = calls.map((call) => callProblem(call, 'signalr', EXAMPLE_CALL)).find(Boolean);
      if (problem) yield [key, problem];
    }
  },
  sends: { problem: (text) => callProblem(text, 'signalr', '["Send", {"text": "hi"}]') },
  starter: {
    url: 'http://127.0.0.1:5000/hub',
    lines: [`subscribe: '${EXAMPLE_CALL}' # a hub method and its arguments`, `# auth: { token: "\${TOKEN}" }`],
  },
};
