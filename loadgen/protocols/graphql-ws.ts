import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { parseJson, readSteps } from '../reading/fields.ts';
import type { ProtocolDefinition } from './definition.ts';
import { closingQuote, findMember } from './json-member.ts';
import { authTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { RepeatedText, spells } from './repeated-text.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';
import { isMapping, type Subscription, subscriptionsWithIds, topicOfId } from './subscription-ids.ts';

/** The close codes after which the official client stays away: these, and all from 1000 to 1999 but those. */
const FINAL_CODES = [4004, 4005, 4400, 4401, 4406, 4409, 4429, 4500];
const PASSING_CODES = [1000, 1001, 1005, 1006, 1012, 1013, 1014];
const NORMAL_CLOSURE = 1000;
const MOST_RETRIES = 5;
const WRITE_ID_PREFIX = 'write';

/** How far the viewer's latest attempt got, which decides how it tries again. */
const DIALING = 0;
const OPEN = 1;
const ACKNOWLEDGED = 2;
const CLOSED_NORMALLY = 3;

function wordsOf(errors: unknown): string | undefined {
  return Array.isArray(errors) ? errors.map((error) => readSteps(error, ['message'])).join('; ') : undefined;
}

class GraphqlClient implements Protocol {
  readonly confirms = false;
  readonly unwrapKeys: readonly string[];
  private readonly host: ProtocolHost;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly subscriptions: ReturnType<typeof subscriptionsWithIds>;
  private readonly phases: Uint8Array;
  private readonly topicText = new RepeatedText(topicOfId);
  /** By viewer: the ids that it has given up, whose end is no failure. */
  private readonly givenUp = new Map<number, Set<unknown>>();
  /** By viewer: its last result that began with errors, which says why a subscription then completes. */
  private readonly lastErrors = new Map<number, string>();
  private writes = 0;

  constructor(host: ProtocolHost) {
    this.host = host;
    this.unwrapKeys = ['id', 'payload', 'data', host.settings.event ?? []].flat();
    this.auth = authTemplate(host);
    this.subscriptions = subscriptionsWithIds(host, host.settings.subscribe);
    this.phases = new Uint8Array(host.viewers);
  }

  prepare(viewer: number): undefined {
    this.phases[viewer] = DIALING;
  }

  start(viewer: number): void {
    const auth = this.auth(viewer);
    this.phases[viewer] = OPEN;
    this.send(viewer, { type: 'connection_init', payload: Object.keys(auth).length > 0 ? auth : undefined });
  }

  /** A result is passed on with no allocation. */
  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const typeAt = findMember(bytes, start, end, 'type');
    const idAt = typeAt >= 0 && spells(bytes, typeAt, typeAt + 6, '"next"') ? findMember(bytes, start, end, 'id') : -1;
    if (idAt < 0 || this.phases[viewer] !== ACKNOWLEDGED) {
      this.readControl(viewer, bytes, start, end);
      return;
    }
    const payloadAt = findMember(bytes, start, end, 'payload');
    if (spells(bytes, payloadAt, payloadAt + 9, '{"errors"'))
      this.lastErrors.set(viewer, bytes.toString('utf8', start, end));
    const topic = this.topicText.decode(bytes, idAt + 1, closingQuote(bytes, idAt, end));
    this.host.message(viewer, bytes, start, end, undefined, topic);
  }

  stop(viewer: number): void {
    this.givenUp.delete(viewer);
    this.lastErrors.delete(viewer);
  }

  subscribe(viewer: number, topic?: string): void {
    for (const subscription of this.subscriptions(viewer, topic)) {
      this.givenUp.get(viewer)?.delete(subscription.id);
      this.execute(viewer, subscription);
    }
  }

  unsubscribe(viewer: number, topic: string): void {
    for (const { id } of this.subscriptions(viewer, topic)) {
      this.givenUp.set(viewer, (this.givenUp.get(viewer) ?? new Set()).add(id));
      this.send(viewer, { id, type: 'complete' });
    }
  }

  /** The text is an operation, such as a mutation. */
  sendMessage(viewer: number, text: string): void {
    this.execute(viewer, { id: `${WRITE_ID_PREFIX}${++this.writes}-`, text });
  }

  /** The result of a write is no event, however like one it is. */
  unwrap(parsed: unknown): unknown {
    const { event } = this.host.settings;
    const { id, payload } = parsed as { id?: unknown; payload?: unknown };
    if (String(id).startsWith(WRITE_ID_PREFIX)) return undefined;
    return event === undefined || readSteps(payload, ['data', event]) !== undefined ? payload : undefined;
  }

  isFinalClose(viewer: number, code: number): boolean {
    if (code === NORMAL_CLOSURE) this.phases[viewer] = CLOSED_NORMALLY;
    return FINAL_CODES.includes(code) || (code < 2000 && !PASSING_CODES.includes(code));
  }

  /** The official client retries after a close, but not after a socket that never opened. */
  retryMs(viewer: number, failures: number, random: number): number | undefined {
    if (this.phases[viewer] === CLOSED_NORMALLY) return 0;
    if (this.phases[viewer] === DIALING || failures >= MOST_RETRIES) return undefined;
    return 1000 * 2 ** failures + 300 + 2700 * random;
  }

  private send(viewer: number, message: object): void {
    this.host.write(viewer, JSON.stringify(message));
  }

  private execute(viewer: number, { id, text }: Subscription): void {
    const payload = isMapping(text) ? text : JSON.stringify({ query: text });
    this.host.write(viewer, `{"id":"${id}","type":"subscribe","payload":${payload}}`);
  }

  private readControl(viewer: number, bytes: Buffer, start: number, end: number): void {
    const { id, type, payload } = Object(parseJson(bytes.toString('utf8', start, end))) as Record<string, unknown>;
    const isAcknowledged = this.phases[viewer] === ACKNOWLEDGED;
    if (type === 'ping') this.send(viewer, { type: 'pong', payload });
    else if (type === 'connection_ack' && !isAcknowledged) {
      this.phases[viewer] = ACKNOWLEDGED;
      this.subscribe(viewer);
      this.host.opened(viewer);
    } else if (isAcknowledged && (type === 'error' || type === 'complete')) {
      if (String(id).startsWith(WRITE_ID_PREFIX)) {
        if (type === 'error') this.host.message(viewer, bytes, start, end);
      } else if (!this.givenUp.get(viewer)?.has(id)) this.ended(viewer, type === 'error' ? payload : undefined);
    } else if (type !== 'pong' && type !== 'connection_ack') {
      this.host.fail(viewer, 'bad message', { isFinal: true, words: bytes.toString('utf8', start, end) });
    }
  }

  /** The official client does not ask again for a subscription that the server has ended. */
  private ended(viewer: number, errors: unknown): void {
    const words = wordsOf(errors ?? readSteps(parseJson(this.lastErrors.get(viewer) ?? ''), ['payload', 'errors']));
    this.host.fail(viewer, words === undefined ? 'subscription ended' : 'subscription refused', {
      isFinal: true,
      words,
    });
  }
}

/** GraphQL subscriptions by the `graphql-transport-ws` subprotocol. `unwrap` gives a `{ data, errors }` result. */
export const graphqlWs: ProtocolFactory = overWebSocket((host) => new GraphqlClient(host), {
  subprotocols: ['graphql-transport-ws'],
});

export const definition: ProtocolDefinition = {
  create: graphqlWs,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'event'],
  sends: {},
  *problems({ subscribe }) {
    if (subscribe.length === 0)
      yield [
        'subscribe',
        `graphql-ws needs an operation, such as 'subscription { score(match: "{{topic}}") { seq } }'`,
      ];
  },
  starter: {
    url: 'ws://127.0.0.1:4000/graphql',
    fieldPrefix: 'data.score.',
    lines: [
      `subscribe: 'subscription { score(match: "{{topic}}") { seq ts } }'`,
      `# auth: { token: "\${TOKEN}" } # the connection's parameters`,
    ],
  },
};
