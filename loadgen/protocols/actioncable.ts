import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { parseJson, readSteps } from '../reading/fields.ts';
import { Confirmations } from './confirmations.ts';
import type { ProtocolDefinition } from './definition.ts';
import { closingQuote, findMember, unescaped } from './json-member.ts';
import { authTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { RepeatedText, spells } from './repeated-text.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';
import { isMapping } from './subscription-ids.ts';
import { topicMessages } from './topic-messages.ts';

interface Options {
  staleThreshold: number;
}

/** The official client repeats a subscription this often until it is confirmed. */
const ASK_AGAIN_MS = 500;
const BACKOFF = { rate: 0.15, mostSteps: 10 };

class ActionCableClient implements Protocol {
  readonly confirms = true;
  readonly unwrapKeys: readonly string[];
  private readonly host: ProtocolHost<Options>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly identifiers: ReturnType<typeof topicMessages>;
  private readonly confirmations: Confirmations;
  private readonly isWelcomed: Uint8Array;
  /** By viewer where identifiers may hold a viewer's own values. Otherwise all share the first. */
  private readonly identifierTexts: (RepeatedText | undefined)[];

  constructor(host: ProtocolHost<Options>) {
    const asIdentifier = (entry: string): string => (isMapping(entry) ? entry : JSON.stringify({ channel: entry }));
    this.host = host;
    // An identifier may hold a viewer's own token, and is read only to choose a channel.
    this.unwrapKeys = host.settings.event === undefined ? ['message'] : ['message', 'identifier'];
    this.auth = authTemplate(host);
    this.identifiers = topicMessages(host, host.settings.subscribe.map(asIdentifier), 'json');
    this.confirmations = new Confirmations(host);
    const isOwn = host.settings.subscribe.some((entry) => /\{\{(?!(topic|runId)\}\})/.test(entry));
    this.identifierTexts = new Array(isOwn ? host.viewers : 1).fill(undefined);
    this.isWelcomed = new Uint8Array(host.viewers);
  }

  /** The protocol has no login of its own, so applications read one from the query. */
  prepare(viewer: number): Promise<URL> | undefined {
    const auth = Object.entries(this.auth(viewer));
    if (auth.length === 0) return undefined;
    const url = new URL(this.host.url(viewer));
    for (const [name, value] of auth) url.searchParams.set(name, value);
    return Promise.resolve(url);
  }

  start(viewer: number): void {
    this.watch(viewer);
  }

  /** A channel's message is passed on with no allocation. Its identifier, as a subject, tells its topic. */
  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const identifierAt = findMember(bytes, start, end, 'identifier');
    const identifierEnd = identifierAt < 0 ? end : closingQuote(bytes, identifierAt, end);
    const isNext = identifierEnd + 12 < end && spells(bytes, identifierEnd, identifierEnd + 12, '","message":');
    if (
      identifierAt < 0 ||
      this.isWelcomed[viewer] === 0 ||
      !(isNext || findMember(bytes, start, end, 'message') >= 0)
    ) {
      this.readControl(viewer, parseJson(bytes.toString('utf8', start, end)));
      return;
    }
    const slot = viewer % this.identifierTexts.length;
    this.identifierTexts[slot] ??= new RepeatedText(unescaped);
    const identifier = this.identifierTexts[slot].decode(bytes, identifierAt + 1, identifierEnd);
    this.host.message(viewer, bytes, start, end, undefined, identifier);
  }

  stop(viewer: number): void {
    this.isWelcomed[viewer] = 0;
    this.confirmations.stop(viewer);
  }

  beat(viewer: number): void {
    const unconfirmed = this.confirmations.unconfirmed(viewer);
    for (const identifier of unconfirmed) this.send(viewer, 'subscribe', identifier);
    if (unconfirmed.length === 0) this.watch(viewer);
  }

  /** The official client looks at its connection only this often, and opens a new one when it finds it stale. */
  retryMs(_viewer: number, failures: number, random: number): number {
    const growth = (1 + BACKOFF.rate) ** Math.min(failures, BACKOFF.mostSteps);
    return this.host.settings.staleThreshold * growth * (1 + random * (failures === 0 ? 1 : BACKOFF.rate));
  }

  subscribe(viewer: number, topic: string): void {
    this.ask(viewer, this.identifiers.forTopic(viewer, topic));
  }

  unsubscribe(viewer: number, topic: string): void {
    const identifiers = this.identifiers.forTopic(viewer, topic);
    for (const identifier of identifiers) this.send(viewer, 'unsubscribe', identifier);
    this.confirmations.cancel(viewer, identifiers);
  }

  /** The text is the data of an action, which is performed on the topic's first channel. */
  sendMessage(viewer: number, text: string, topic: string): void {
    const identifier = this.identifiers.forTopic(viewer, topic)[0] ?? this.identifiers.forConnection(viewer)[0]!;
    this.send(viewer, 'message', identifier, text);
  }

  unwrap(parsed: unknown): unknown {
    const { event } = this.host.settings;
    const { identifier, message } = parsed as Record<string, unknown>;
    return event === undefined || readSteps(parseJson(String(identifier)), ['channel']) === event ? message : undefined;
  }

  private watch(viewer: number, sendEveryMs?: number): void {
    this.host.heartbeat(viewer, { sendEveryMs, silenceMs: this.host.settings.staleThreshold });
  }

  private send(viewer: number, command: string, identifier: string, data?: string): void {
    this.host.write(viewer, JSON.stringify({ command, identifier, data }));
  }

  private ask(viewer: number, identifiers: string[]): void {
    for (const identifier of identifiers) this.send(viewer, 'subscribe', identifier);
    this.watch(viewer, ASK_AGAIN_MS);
    this.confirmations.expect(viewer, identifiers);
  }

  private readControl(viewer: number, message: unknown): void {
    if (message === undefined) throw new ProtocolError('bad message');
    const { type, identifier, reason, reconnect } = Object(message) as Record<string, unknown>;
    if (type === 'welcome' && this.isWelcomed[viewer] === 0) {
      this.isWelcomed[viewer] = 1;
      this.ask(viewer, this.identifiers.forConnection(viewer));
      this.host.opened(viewer);
    } else if (type === 'confirm_subscription') this.confirmations.confirm(viewer, String(identifier));
    else if (type === 'reject_subscription') this.host.fail(viewer, 'subscription refused', { isFinal: true });
    else if (type === 'disconnect') {
      const words = typeof reason === 'string' ? reason : undefined;
      this.host.fail(viewer, 'disconnected by server', { isFinal: !reconnect, words });
    }
  }
}

/** Rails's Action Cable. `unwrap` gives what a channel's `received` callback gets. */
export const actionCable: ProtocolFactory<Options> = overWebSocket<Options>((host) => new ActionCableClient(host), {
  subprotocols: ['actioncable-v1-json', 'actioncable-unsupported'],
  sendsOrigin: true,
});

export const definition: ProtocolDefinition<Options, { staleThreshold?: number | string }> = {
  create: actionCable,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'event'],
  options: ({ positiveTimeMs }) => ({
    staleThreshold: positiveTimeMs
      .default(6000)
      .describe('The silence that ends an Action Cable connection, and the least wait before the next. Default 6s.'),
  }),
  *problems({ subscribe }) {
    if (subscribe.length === 0)
      yield ['subscribe', 'actioncable needs a channel, such as { channel: ScoresChannel, match: "{{topic}}" }'];
  },
  sends: {
    addsTopic: true,
    problem: (text) =>
      text === '' || isMapping(text)
        ? undefined
        : `on actioncable is a JSON object such as '{"action": "speak", "text": "hi"}'`,
  },
  starter: {
    url: 'ws://127.0.0.1:3000/cable',
    lines: [
      'subscribe: { channel: ScoresChannel, match: "{{topic}}" }',
      `# auth: { token: "\${TOKEN}" } # added to the URL's query`,
    ],
  },
};
