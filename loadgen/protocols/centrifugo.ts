import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { DecodeCache } from '../reading/decode-cache.ts';
import { parseExactJson } from '../reading/fields.ts';
import { type Channel, channelProblems, channelsOf, membersOf, wordsOf } from './channels.ts';
import { Confirmations } from './confirmations.ts';
import type { ProtocolDefinition } from './definition.ts';
import { findMember } from './json-member.ts';
import { authTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';

interface Options {
  maxServerPingDelay: number;
}

/** How far a viewer has read a channel that has history. */
interface Position {
  offset: number;
  readonly epoch: unknown;
  /** The server made the subscription by itself, so its recovery is asked for on connecting. */
  readonly isServerSide: boolean;
}

interface Session {
  lastId: number;
  isOpen: boolean;
  hasSubscribed: boolean;
  sendsPong: boolean;
  /** The channels of the subscribe commands that have had no reply, by id. */
  readonly asked: Map<unknown, string>;
}

type Members = Record<string, unknown>;

const NEW_LINE = 0x0a;
const CONNECT_ID = 1;
const BACKOFF = { leastMs: 500, mostMs: 20_000 };
const CODES = { firstServerError: 100, tokenExpired: 109, tooLarge: 1009, firstResubscribe: 2500 };

const isFinalCode = (code: number): boolean =>
  code === CODES.tooLarge || (code >= 3500 && code < 4000) || (code >= 4500 && code < 5000);
const parse = (bytes: Buffer, start: number, end: number): unknown =>
  parseExactJson(bytes.toString('utf8', start, end));

function publicationIn(bytes: Buffer, start: number, end: number): { channel: string; offset: number } | undefined {
  const { channel, pub } = membersOf(membersOf(parse(bytes, start, end)).push);
  return pub ? { channel: String(channel), offset: Number(membersOf(pub).offset ?? 0) } : undefined;
}

class CentrifugoClient implements Protocol {
  readonly confirms = true;
  private readonly host: ProtocolHost<Options>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly channels: ReturnType<typeof channelsOf>;
  private readonly confirmations: Confirmations;
  private readonly sessions: (Session | undefined)[];
  /** By viewer, and then by channel. They outlast a connection. */
  private readonly positions: (Map<string, Position> | undefined)[];
  /** The offset follows the data, so a push is parsed once for all the viewers that get it. */
  private readonly publications: DecodeCache<ReturnType<typeof publicationIn>>;

  constructor(host: ProtocolHost<Options>) {
    this.host = host;
    this.auth = authTemplate(host);
    this.channels = channelsOf(host);
    this.confirmations = new Confirmations(host);
    this.sessions = new Array(host.viewers).fill(undefined);
    this.positions = new Array(host.viewers).fill(undefined);
    this.publications = new DecodeCache({ decode: publicationIn }, host.viewers);
  }

  start(viewer: number): void {
    const { token, ...data } = this.auth(viewer);
    const serverSide = [...(this.positions[viewer] ?? [])].filter(([, { isServerSide }]) => isServerSide);
    const subs = Object.fromEntries(serverSide.map(([channel]) => [channel, this.recovery(viewer, channel)]));
    const connect = { token, name: 'js', ...(serverSide.length > 0 && { subs }) };
    this.sessions[viewer] = { lastId: 0, isOpen: false, hasSubscribed: false, sendsPong: false, asked: new Map() };
    this.send(viewer, 'connect', JSON.stringify(Object.keys(data).length > 0 ? { ...connect, data } : connect));
  }

  /** A frame holds one reply on each line. */
  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const session = this.sessions[viewer]!;
    const frame = bytes.subarray(start, end);
    for (let at = start; at < end && this.sessions[viewer] === session; ) {
      const found = frame.indexOf(NEW_LINE, at - start);
      const lineEnd = found < 0 ? end : start + found;
      const isPush = session.isOpen && findMember(bytes, at, lineEnd, 'push') >= 0;
      const publication = isPush ? this.publications.get(bytes, at, lineEnd, undefined, viewer) : undefined;
      if (publication) {
        this.advance(viewer, publication.channel, publication.offset);
        this.host.message(viewer, bytes, at, lineEnd, undefined, publication.channel);
      } else if (lineEnd > at) this.readReply(viewer, session, bytes.subarray(at, lineEnd));
      at = lineEnd + 1;
    }
  }

  stop(viewer: number): void {
    this.sessions[viewer] = undefined;
    this.confirmations.stop(viewer);
  }

  forget(viewer: number): void {
    this.positions[viewer] = undefined;
  }

  isFinalClose(_viewer: number, code: number): boolean {
    return isFinalCode(code);
  }

  retryMs(_viewer: number, failures: number, random: number): number {
    const { leastMs, mostMs } = BACKOFF;
    return Math.min(mostMs, leastMs + random * Math.min(mostMs, leastMs * 2 ** failures));
  }

  subscribe(viewer: number, topic: string): void {
    this.ask(viewer, this.channels(viewer, topic));
  }

  unsubscribe(viewer: number, topic: string): void {
    const names = this.channels(viewer, topic).map(({ channel }) => channel);
    const { asked } = this.sessions[viewer]!;
    for (const [id, channel] of asked) if (names.includes(channel)) asked.delete(id);
    for (const channel of names) {
      this.send(viewer, 'unsubscribe', JSON.stringify({ channel }));
      this.positions[viewer]?.delete(channel);
    }
    this.confirmations.cancel(viewer, names);
  }

  sendMessage(viewer: number, text: string, topic: string): void {
    const channel = (this.channels(viewer, topic)[0] ?? this.channels(viewer)[0])?.channel ?? topic;
    this.send(viewer, 'publish', `{"channel":${JSON.stringify(channel)},"data":${text.replaceAll('\n', ' ')}}`);
  }

  /** What a `publication` handler gets: `channel`, `data`, `offset` and so on. */
  unwrap(parsed: unknown): unknown {
    const { channel, pub } = membersOf(membersOf(parsed).push);
    return pub ? { channel, ...membersOf(pub) } : undefined;
  }

  private send(viewer: number, command: string, json: string): number {
    const id = ++this.sessions[viewer]!.lastId;
    this.host.write(viewer, `{"id":${id},"${command}":${json}}`);
    return id;
  }

  private advance(viewer: number, channel: string, offset: number): void {
    const position = this.positions[viewer]?.get(channel);
    if (position !== undefined && offset > 0) position.offset = offset;
  }

  private recovery(viewer: number, channel: string): object | undefined {
    const position = this.positions[viewer]?.get(channel);
    return position && { recover: true, offset: position.offset, epoch: position.epoch };
  }

  private ask(viewer: number, channels: Channel[]): void {
    for (const entry of channels) {
      const id = this.send(viewer, 'subscribe', JSON.stringify({ ...entry, ...this.recovery(viewer, entry.channel) }));
      this.sessions[viewer]!.asked.set(id, entry.channel);
    }
    const names = channels.map(({ channel }) => channel);
    this.confirmations.expect(viewer, names);
  }

  private readReply(viewer: number, session: Session, line: Buffer): void {
    const parsed = parse(line, 0, line.length);
    if (parsed === undefined) throw new ProtocolError('bad message');
    const { id, error, push, connect, subscribe } = membersOf(parsed);
    const { disconnect, unsubscribe } = membersOf(push);
    const { code, reason, message, temporary } = membersOf(error ?? disconnect ?? unsubscribe);
    const words = wordsOf(message ?? reason);
    const channel = session.asked.get(id);
    session.asked.delete(id);
    if (error && (id === CONNECT_ID || channel !== undefined)) {
      const isFinal = !temporary && Number(code) >= CODES.firstServerError && code !== CODES.tokenExpired;
      this.host.fail(viewer, id === CONNECT_ID ? 'connection refused by server' : 'subscription refused', {
        isFinal,
        words,
      });
    } else if (disconnect)
      this.host.fail(viewer, 'disconnected by server', { isFinal: isFinalCode(Number(code)), words });
    else if (unsubscribe)
      this.host.fail(viewer, 'unsubscribed by server', { isFinal: Number(code) < CODES.firstResubscribe, words });
    else if (id === CONNECT_ID && !session.isOpen) this.open(viewer, session, membersOf(connect));
    else if (channel !== undefined) {
      if (!session.hasSubscribed) this.forgetUnasked(viewer);
      session.hasSubscribed = true;
      this.keepPosition(viewer, channel, membersOf(subscribe), false);
      this.confirmations.confirm(viewer, channel);
      this.replay(viewer, session, channel, membersOf(subscribe));
    } else if (!id && !push) {
      // The server closes a connection that sends a pong which it did not ask for.
      if (session.sendsPong) this.host.write(viewer, '{}');
    } else if (session.isOpen && (error || push)) this.host.message(viewer, line, 0, line.length);
  }

  private open(viewer: number, session: Session, { ping, pong, subs }: Members): void {
    const channels = this.channels(viewer);
    const serverSide = Object.entries(membersOf(subs));
    session.isOpen = true;
    session.sendsPong = pong === true;
    if (ping) this.host.heartbeat(viewer, { silenceMs: Number(ping) * 1000 + this.host.settings.maxServerPingDelay });
    for (const [channel, result] of serverSide) this.keepPosition(viewer, channel, membersOf(result), true);
    if (channels.length > 0) this.ask(viewer, channels);
    this.host.opened(viewer);
    if (channels.length === 0 && this.sessions[viewer] === session) this.host.subscribed(viewer);
    for (const [channel, result] of serverSide) this.replay(viewer, session, channel, membersOf(result));
  }

  /** A topic that was given up between connections must not be recovered when the viewer comes back to it. */
  private forgetUnasked(viewer: number): void {
    const positions = this.positions[viewer];
    const asked = this.confirmations.unconfirmed(viewer);
    for (const [channel, { isServerSide }] of positions ?? [])
      if (!isServerSide && !asked.includes(channel)) positions!.delete(channel);
  }

  private keepPosition(viewer: number, channel: string, result: Members, isServerSide: boolean): void {
    if (this.positions[viewer]?.delete(channel)) this.host.resumed(viewer, result.recovered === true);
    if (!result.recoverable || !this.host.settings.resume) return;
    this.positions[viewer] ??= new Map();
    this.positions[viewer].set(channel, { offset: Number(result.offset ?? 0), epoch: result.epoch, isServerSide });
  }

  /** Passes on the publications that were missed, each as the push that it would have been. */
  private replay(viewer: number, session: Session, channel: string, { publications }: Members): void {
    for (const pub of Array.isArray(publications) ? publications : []) {
      if (this.sessions[viewer] !== session) return;
      const bytes = Buffer.from(JSON.stringify({ push: { channel, pub } }));
      this.advance(viewer, channel, Number(membersOf(pub).offset ?? 0));
      this.host.message(viewer, bytes, 0, bytes.length, undefined, channel);
    }
  }
}

/** The bidirectional JSON protocol of Centrifugo 4 and later, with recovery. */
export const centrifugo: ProtocolFactory<Options> = overWebSocket<Options>((host) => new CentrifugoClient(host));

export const definition: ProtocolDefinition<Options, { maxServerPingDelay?: number | string }> = {
  create: centrifugo,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'resume'],
  options: ({ positiveTimeMs }) => ({
    maxServerPingDelay: positiveTimeMs
      .default(10_000)
      .describe("How late Centrifugo's ping may be before the connection is given up. Default 10s."),
  }),
  problems: ({ subscribe }) => channelProblems(subscribe, ['token', 'data', 'recoverable']),
  sends: {},
  starter: {
    url: 'ws://127.0.0.1:8000/connection/websocket',
    lines: ['subscribe: "{{topic}}"', `# auth: { token: "\${TOKEN}" }`],
    fieldPrefix: 'data.',
    publish: {
      path: '/api/publish',
      lines: [
        'headers:',
        '  X-Centrifugo-Error-Mode: transport # or else a refused event is answered with 200, and counted as lost',
        `  # X-API-Key: "\${API_KEY}"`,
      ],
      body: '{"channel":"{{topic}}","data":{"topic":"{{topic}}","seq":{{sequence}},"ts":{{sentAt}}}}',
    },
  },
};
