import { unescape as decodePercents } from 'node:querystring';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import type { ProtocolDefinition } from './definition.ts';
import { authTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { RepeatedText } from './repeated-text.ts';
import { HTTP_SCHEMES, WEBSOCKET_SCHEMES } from './schemes.ts';
import { topicMessages } from './topic-messages.ts';

const code = (character: string): number => character.charCodeAt(0);
const ENGINE = { open: code('0'), close: code('1'), ping: code('2'), message: code('4'), noop: code('6') } as const;
const PACKET = { connect: code('0'), disconnect: code('1'), event: code('2'), refusal: code('4'), binary: code('5') };
const [SLASH, COMMA, QUOTE, DASH, ZERO, NINE] = Buffer.from('/,"-09');

const ENGINE_PATH = '/socket.io/';
const MAX_OFFSET_BYTES = 256;

const STOPPED = 0;
const STARTED = 1;
/** `host.opened` has been called, for missed events that came ahead of the reply to our CONNECT. */
const REPLAYING = 2;
const CONNECTED = 3;

/** The path is the namespace, except for any part up to `/socket.io/`, which says where the server is mounted. */
function splitPath({ pathname }: URL): { mount: string; namespace: string } {
  const at = `${pathname}/`.indexOf(ENGINE_PATH);
  if (at < 0) return { mount: '', namespace: pathname };
  return { mount: pathname.slice(0, at), namespace: pathname.slice(at + ENGINE_PATH.length - 1) };
}

function handshakeUrl(url: URL): URL {
  const engine = new URL(url);
  engine.pathname = splitPath(url).mount + ENGINE_PATH;
  engine.searchParams.set('EIO', '4');
  engine.searchParams.set('transport', 'websocket');
  return engine;
}

/** YAML reads an unquoted `[join, "{{topic}}"]` as two entries, which can only mean one emit. */
function emitsOf(entries: readonly string[]): readonly string[] {
  if (entries.every((entry) => entry.trimStart().startsWith('['))) return entries.map((entry) => entry.trim());
  return [`[${entries.map((entry) => (entry.startsWith('{"') ? entry : JSON.stringify(entry))).join(',')}]`];
}

function recoveryIdIn(reply: string): string | undefined {
  try {
    const { pid } = JSON.parse(reply) as { pid?: unknown };
    return typeof pid === 'string' ? pid : undefined;
  } catch {
    throw new ProtocolError('bad packet');
  }
}

class SocketIoClient implements Protocol {
  readonly confirms: boolean;
  readonly keepAlive: Protocol['keepAlive'];
  private readonly host: ProtocolHost;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly subscriptions: ReturnType<typeof topicMessages>;
  private readonly unsubscriptions: readonly ((viewer: number, topic: string) => string)[];
  /** Further topics that were asked for while missed events came ahead of the reply to our CONNECT. */
  private readonly deferred = new Map<number, string[]>();
  private readonly phases: Uint8Array;
  /** Binary frames still to come for the last event. They could be mistaken for packets. */
  private readonly attachments: Uint32Array;
  private readonly recoveryIds: (string | undefined)[];
  private readonly offsets: (string | undefined)[];
  private readonly offsetText = new RepeatedText();

  constructor(host: ProtocolHost) {
    const { subscribe, unsubscribe = [], ping } = host.settings;
    this.host = host;
    this.confirms = subscribe.length === 0;
    this.auth = authTemplate(host);
    this.subscriptions = topicMessages(host, emitsOf(subscribe), 'json');
    this.unsubscriptions = emitsOf(unsubscribe).map((text) => host.template(text, 'json'));
    this.phases = new Uint8Array(host.viewers);
    this.attachments = new Uint32Array(host.viewers);
    this.recoveryIds = new Array<string | undefined>(host.viewers).fill(undefined);
    this.offsets = this.recoveryIds.slice();
    if (ping === undefined) return;
    const pingText = host.template(emitsOf([ping.send])[0]!, 'json');
    this.keepAlive = {
      everyMs: ping.every,
      send: (viewer: number): void => {
        if (this.phases[viewer] === CONNECTED) this.send(viewer, PACKET.event, pingText(viewer));
      },
    };
  }

  start(viewer: number): void {
    this.phases[viewer] = STARTED;
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const type = start < end ? bytes[start] : undefined;
    if (this.attachments[viewer]! > 0) this.attachments[viewer]!--;
    else if (type === ENGINE.message && end - start > 1) this.readPacket(viewer, bytes, start + 1, end);
    else if (type === ENGINE.ping) this.host.write(viewer, '3');
    else if (type === ENGINE.open) this.connect(viewer);
    else if (type === ENGINE.close) throw new ProtocolError('disconnected by server');
    else if (type !== ENGINE.noop) throw new ProtocolError('bad packet');
  }

  stop(viewer: number): void {
    this.phases[viewer] = STOPPED;
    this.attachments[viewer] = 0;
    this.deferred.delete(viewer);
  }

  forget(viewer: number): void {
    this.recoveryIds[viewer] = undefined;
    this.offsets[viewer] = undefined;
  }

  subscribe(viewer: number, topic: string): void {
    if (this.phases[viewer] !== CONNECTED) this.deferred.set(viewer, [...(this.deferred.get(viewer) ?? []), topic]);
    else for (const emit of this.subscriptions.forTopic(viewer, topic)) this.send(viewer, PACKET.event, emit);
  }

  unsubscribe(viewer: number, topic: string): void {
    for (const fill of this.unsubscriptions) this.send(viewer, PACKET.event, fill(viewer, topic));
  }

  /** The text is an event's JSON array. */
  sendMessage(viewer: number, text: string): void {
    this.send(viewer, PACKET.event, text.trim());
  }

  leave(viewer: number): void {
    if (this.phases[viewer] === CONNECTED) this.send(viewer, PACKET.disconnect, '');
  }

  unwrap(parsed: unknown): unknown {
    const { event } = this.host.settings;
    return Array.isArray(parsed) && (event === undefined || parsed[0] === event) ? parsed[1] : undefined;
  }

  private send(viewer: number, type: number, json: string): void {
    const { namespace } = splitPath(this.host.url(viewer));
    const prefix = namespace.length > 1 ? `${decodePercents(namespace)},` : '';
    this.host.write(viewer, String.fromCharCode(ENGINE.message, type) + prefix + json);
  }

  private connect(viewer: number): void {
    const pid = this.recoveryIds[viewer];
    const payload = { ...this.auth(viewer), ...(pid && { pid, offset: this.offsets[viewer] }) };
    this.send(viewer, PACKET.connect, JSON.stringify(payload));
  }

  /** `<type>[<attachments>-][<namespace>,][<ack id>]<JSON>`. An event is passed on with no allocation. */
  private readPacket(viewer: number, bytes: Buffer, start: number, end: number): void {
    const type = bytes[start];
    let at = start + 1;
    if (type === PACKET.binary) {
      while (at < end && bytes[at] !== DASH) at++;
      this.attachments[viewer] = Number(bytes.toString('latin1', start + 1, at++));
    }
    if (at < end && bytes[at] === SLASH) while (at < end && bytes[at++] !== COMMA);
    while (at < end && bytes[at]! >= ZERO! && bytes[at]! <= NINE!) at++;

    if (type === PACKET.event || type === PACKET.binary) this.readEvent(viewer, bytes, at, end);
    else if (type === PACKET.connect) this.connected(viewer, bytes.toString('utf8', at, end));
    else if (type === PACKET.refusal) throw new ProtocolError('connect refused');
    else if (type === PACKET.disconnect) throw new ProtocolError('disconnected by server');
  }

  private readEvent(viewer: number, bytes: Buffer, start: number, end: number): void {
    if (start >= end) throw new ProtocolError('bad packet');
    if (this.phases[viewer] === STARTED) {
      this.phases[viewer] = REPLAYING;
      this.host.opened(viewer);
      if (this.phases[viewer] === STOPPED) return;
    }
    if (this.recoveryIds[viewer] !== undefined) this.noteOffset(viewer, bytes, start, end);
    this.host.message(viewer, bytes, start, end);
  }

  /** The offset is the array's last element, when that is a string. */
  private noteOffset(viewer: number, bytes: Buffer, start: number, end: number): void {
    const closing = end - 2;
    if (bytes[closing] !== QUOTE) return;
    const limit = Math.max(start, closing - MAX_OFFSET_BYTES);
    let opening = closing - 1;
    while (opening > limit && bytes[opening] !== QUOTE) opening--;
    if (opening <= limit || bytes[opening - 1] !== COMMA) return;
    this.offsets[viewer] = this.offsetText.decode(bytes, opening + 1, closing);
  }

  private connected(viewer: number, reply: string): void {
    const phase = this.phases[viewer];
    if (phase === CONNECTED) throw new ProtocolError('bad packet');
    if (this.host.settings.resume) this.recoveryIds[viewer] = recoveryIdIn(reply);
    this.phases[viewer] = CONNECTED;
    for (const emit of this.subscriptions.forConnection(viewer)) this.send(viewer, PACKET.event, emit);
    for (const topic of this.deferred.get(viewer) ?? []) this.subscribe(viewer, topic);
    if (phase === STARTED) this.host.opened(viewer);
    if (this.confirms && this.phases[viewer] === CONNECTED) this.host.subscribed(viewer);
  }
}

/** Socket.IO 4 on its WebSocket transport. A message is an event's JSON array, and `unwrap` gives its first argument. */
export const socketIo: ProtocolFactory = overWebSocket((host) => new SocketIoClient(host), { handshakeUrl });

export const definition: ProtocolDefinition = {
  create: socketIo,
  schemes: { ...HTTP_SCHEMES, ...WEBSOCKET_SCHEMES },
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'unsubscribe', 'ping', 'resume', 'event'],
  sends: {
    problem: (text) =>
      /^(\s*\[\s*"|$)/.test(text)
        ? undefined
        : `on socket.io is an event's name and arguments as a quoted JSON array, such as '["chat", {"text": "hi"}]'`,
  },
  starter: {
    url: 'http://127.0.0.1:3000',
    lines: [
      `# auth: { token: "\${TOKEN}" }`,
      '# subscribe: [join, "{{topic}}"] # emitted on each connection',
      '# event: update # read only the events of this name',
    ],
  },
};
