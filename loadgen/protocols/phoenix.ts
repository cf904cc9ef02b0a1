import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { parseJson } from '../reading/fields.ts';
import { type Channel, callProblem, channelProblems, channelsOf, membersOf, namedCall, wordsOf } from './channels.ts';
import { Confirmations } from './confirmations.ts';
import type { ProtocolDefinition } from './definition.ts';
import { closingQuote, unescaped } from './json-member.ts';
import { authTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { RepeatedText } from './repeated-text.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';

interface Options {
  heartbeatInterval: number;
}

/** The official client's waits. The last of each repeats. */
const RECONNECT_MS = [10, 50, 100, 150, 200, 250, 500, 1000, 2000, 5000];
const REJOIN_MS = [1000, 2000, 5000, 10_000];
const [QUOTE, COMMA, OPEN_LIST, CLOSE_LIST] = [0x22, 0x2c, 0x5b, 0x5d];

/** Where the list's next item begins, given where a string or `null` does. */
function nextItem(bytes: Buffer, start: number, end: number): number {
  let at = bytes[start] === QUOTE ? closingQuote(bytes, start, end) : start;
  while (at < end && bytes[at] !== COMMA) at++;
  return at + 1;
}

/** Each message is the list `[joinRef, ref, channel, event, payload]`. */
class PhoenixClient implements Protocol {
  readonly confirms = true;
  readonly unwrapKeys = [];
  private readonly host: ProtocolHost<Options>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly channels: ReturnType<typeof channelsOf>;
  private readonly confirmations: Confirmations;
  private readonly lastRefs: Uint32Array;
  private readonly hasChannelFailed: Uint8Array;
  private readonly awaitsHeartbeat: Uint8Array;
  /** By viewer, and then by channel. */
  private readonly joinRefs = new Map<number, Map<string, string>>();
  private readonly channelText = new RepeatedText(unescaped);
  private readonly eventText = new RepeatedText(unescaped);

  constructor(host: ProtocolHost<Options>) {
    this.host = host;
    this.auth = authTemplate(host);
    this.channels = channelsOf(host);
    this.confirmations = new Confirmations(host);
    this.lastRefs = new Uint32Array(host.viewers);
    this.awaitsHeartbeat = new Uint8Array(host.viewers);
    this.hasChannelFailed = new Uint8Array(host.viewers);
  }

  async prepare(viewer: number): Promise<URL> {
    const url = new URL(this.host.url(viewer));
    this.hasChannelFailed[viewer] = 0;
    url.pathname = url.pathname.replace(/(\/websocket)?\/?$/, '/websocket');
    for (const [name, value] of Object.entries({ ...this.auth(viewer), vsn: '2.0.0' }))
      url.searchParams.set(name, value);
    return url;
  }

  start(viewer: number): void {
    this.joinRefs.set(viewer, new Map());
    this.host.heartbeat(viewer, { sendEveryMs: this.host.settings.heartbeatInterval });
    this.join(viewer, this.channels(viewer));
    this.host.opened(viewer);
  }

  /** Only an event's payload is passed on, since the refs before it may differ between viewers. */
  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const channelAt = nextItem(bytes, nextItem(bytes, start + 1, end), end);
    const channelEnd = closingQuote(bytes, channelAt, end);
    const eventEnd = closingQuote(bytes, channelEnd + 2, end);
    const isList = bytes[start] === OPEN_LIST && bytes[end - 1] === CLOSE_LIST && eventEnd + 2 < end;
    if (isList && bytes[channelAt] === QUOTE && bytes[channelEnd + 2] === QUOTE && bytes[eventEnd + 1] === COMMA) {
      if (this.isWanted(this.eventText.decode(bytes, channelEnd + 3, eventEnd))) {
        const channel = this.channelText.decode(bytes, channelAt + 1, channelEnd);
        this.host.reached?.(bytes, end);
        this.host.message(viewer, bytes, eventEnd + 2, end - 1, undefined, channel);
        return;
      }
    }
    this.readParsed(viewer, bytes, start, end);
  }

  stop(viewer: number): void {
    this.lastRefs[viewer] = 0;
    this.awaitsHeartbeat[viewer] = 0;
    this.joinRefs.delete(viewer);
    this.confirmations.stop(viewer);
  }

  /** The official client gives up on a heartbeat that has no reply, even while events arrive. */
  beat(viewer: number): void {
    if (this.awaitsHeartbeat[viewer]!++ > 0) this.host.fail(viewer, 'heartbeat timed out');
    else {
      // The wait starts afresh, so that a heartbeat that was sent late has a whole interval for its reply.
      this.host.heartbeat(viewer, {});
      this.host.heartbeat(viewer, { sendEveryMs: this.host.settings.heartbeatInterval });
      this.send(viewer, 'phoenix', '"heartbeat"');
    }
  }

  retryMs(viewer: number, failures: number): number {
    const waits = this.hasChannelFailed[viewer] ? REJOIN_MS : RECONNECT_MS;
    return waits[failures] ?? waits.at(-1)!;
  }

  subscribe(viewer: number, topic: string): void {
    this.join(viewer, this.channels(viewer, topic));
  }

  unsubscribe(viewer: number, topic: string): void {
    const names = this.channels(viewer, topic).map(({ channel }) => channel);
    for (const name of names) {
      this.send(viewer, name, '"phx_leave"');
      this.joinRefs.get(viewer)?.delete(name);
    }
    this.confirmations.cancel(viewer, names);
  }

  sendMessage(viewer: number, text: string, topic: string): void {
    const { name, rest } = namedCall(text)!;
    const { channel } = this.channels(viewer, topic)[0] ?? this.channels(viewer)[0]!;
    this.send(viewer, channel, name, rest || undefined);
  }

  /** A payload is a map. What is passed on as a whole list was parsed, and is an event only if it is a wanted one. */
  unwrap(parsed: unknown): unknown {
    if (!Array.isArray(parsed)) return parsed;
    return this.isWanted(String(parsed[3])) ? parsed[4] : undefined;
  }

  private isWanted(event: string): boolean {
    const wanted = this.host.settings.event;
    return wanted === undefined ? !event.startsWith('phx_') : event === wanted;
  }

  private send(viewer: number, channel: string, eventJson: string, payloadJson = '{}'): void {
    const head = [this.joinRefs.get(viewer)?.get(channel), String(++this.lastRefs[viewer]!), channel];
    this.host.write(viewer, `${JSON.stringify(head).slice(0, -1)},${eventJson},${payloadJson}]`);
  }

  private join(viewer: number, channels: Channel[]): void {
    for (const { channel, params } of channels) {
      this.joinRefs.get(viewer)?.set(channel, String(this.lastRefs[viewer]! + 1));
      this.send(viewer, channel, '"phx_join"', JSON.stringify(params));
    }
    const names = channels.map(({ channel }) => channel);
    this.confirmations.expect(viewer, names);
  }

  private readParsed(viewer: number, bytes: Buffer, start: number, end: number): void {
    const parsed = parseJson(bytes.toString('utf8', start, end));
    const [joinRef, ref, channel, event, payload] = Array.isArray(parsed) ? parsed : [];
    const held = this.joinRefs.get(viewer)?.get(channel);
    const { status, response } = membersOf(payload);
    if (event === 'phx_reply' && channel === 'phoenix') this.awaitsHeartbeat[viewer] = 0;
    else if (event === 'phx_reply' && ref === held) {
      if (status === 'ok') this.confirmations.confirm(viewer, channel);
      else this.failChannel(viewer, 'subscription refused', membersOf(response).reason ?? response);
    } else if (event === 'phx_error' || event === 'phx_close') {
      if (held === undefined || (joinRef ?? held) !== held) return;
      if (event === 'phx_error') this.failChannel(viewer, 'channel crashed', membersOf(payload).reason);
      else this.host.fail(viewer, 'channel closed by server', { isFinal: true });
    } else if (event !== 'phx_reply' || status !== 'ok')
      this.host.message(viewer, bytes, start, end, undefined, typeof channel === 'string' ? channel : undefined);
  }

  private failChannel(viewer: number, cause: string, reason: unknown): void {
    this.hasChannelFailed[viewer] = 1;
    this.host.fail(viewer, cause, { words: wordsOf(reason) });
  }
}

/** Phoenix Channels, with version 2 of the JSON serializer. */
export const phoenix: ProtocolFactory<Options> = overWebSocket<Options>((host) => new PhoenixClient(host));

export const definition: ProtocolDefinition<Options, { heartbeatInterval?: number | string }> = {
  create: phoenix,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'event'],
  options: ({ positiveTimeMs }) => ({
    heartbeatInterval: positiveTimeMs.default(30_000).describe('The time between Phoenix heartbeats. Default 30s.'),
  }),
  *problems({ subscribe }) {
    if (subscribe.length === 0) yield ['subscribe', 'phoenix needs a channel, such as "room:{{topic}}"'];
    yield* channelProblems(subscribe, ['params']);
  },
  sends: { problem: (text) => callProblem(text, 'phoenix', '["new_msg", {"body": "hi"}]') },
  starter: {
    url: 'ws://127.0.0.1:4000/socket',
    lines: ['subscribe: "room:{{topic}}"', `# auth: { token: "\${TOKEN}" } # the socket's params`],
  },
};
