import type { Protocol, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { ACK_PREFIX, isErrorText } from '../reading/error-reply.ts';
import { authTemplate } from './login.ts';
import { RepeatedText } from './repeated-text.ts';
import { answerIn, fieldsOf, mainArgument, namespacePrefix, textOf, VERSION_2 } from './socket-io-wire.ts';
import { topicMessages } from './topic-messages.ts';

export interface SocketIoOptions {
  transports: ('polling' | 'websocket')[];
  acks: boolean;
  allArguments: boolean;
}

const code = (character: string): number => character.charCodeAt(0);
const ENGINE = { open: code('0'), close: code('1'), ping: code('2'), message: code('4'), noop: code('6') } as const;
const PACKET = {
  connect: code('0'),
  disconnect: code('1'),
  event: code('2'),
  ack: code('3'),
  refusal: code('4'),
  binaryEvent: code('5'),
  binaryAck: code('6'),
} as const;
const [SLASH, COMMA, QUOTE, DASH, ZERO, NINE] = Buffer.from('/,"-09');

/** An emit's id leaves its purpose as the remainder, so nothing is kept for an answer that may never come. */
const PURPOSE = { message: 0, subscription: 1, other: 2 } as const;
const PURPOSES = 3;

const MAX_OFFSET_BYTES = 256;
/** The events that come ahead of the reply to CONNECT may together be this many times `maxMessageSize`. */
const MOST_EARLY_SIZES = 16;
const RETRY = { firstMs: 1000, longestMs: 5000 };

const STOPPED = 0;
const STARTED = 1;
const CONNECTED = 2;

/** YAML reads an unquoted `[join, "{{topic}}"]` as two entries, which can only mean one emit. */
function emitsOf(entries: readonly string[]): readonly string[] {
  if (entries.every((entry) => entry.trimStart().startsWith('['))) return entries.map((entry) => entry.trim());
  return [`[${entries.map((entry) => (entry.startsWith('{"') ? entry : JSON.stringify(entry))).join(',')}]`];
}

/** Socket.IO 3 and 4, on a transport that gives `read` one whole Engine.IO packet at a time. */
export class SocketIoClient implements Protocol {
  readonly confirms: boolean;
  readonly keepAlive: Protocol['keepAlive'];
  private readonly host: ProtocolHost<SocketIoOptions>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly subscriptions: ReturnType<typeof topicMessages>;
  private readonly unsubscriptions: readonly ((viewer: number, topic: string) => string)[];
  /** Missed events come ahead of the reply to CONNECT. As in the standard client, they wait for it. */
  private readonly early = new Map<number, { events: Buffer[]; bytes: number }>();
  /** By viewer and id, those who wait for the answer to an emit. */
  private readonly waiting = new Map<number, Map<number, (answer: string | undefined) => void>>();
  private readonly phases: Uint8Array;
  /** Binary frames still to come for the last packet. They could be mistaken for packets. */
  private readonly attachments: Uint32Array;
  private readonly recoveryIds: (string | undefined)[];
  private readonly offsets: (string | undefined)[];
  private readonly offsetText = new RepeatedText();
  private readonly emits: Uint32Array;

  constructor(host: ProtocolHost<SocketIoOptions>) {
    const { subscribe, unsubscribe = [], ping } = host.settings;
    this.host = host;
    this.confirms = subscribe.length === 0;
    this.auth = authTemplate(host);
    this.subscriptions = topicMessages(host, emitsOf(subscribe), 'json');
    this.unsubscriptions = emitsOf(unsubscribe).map((text) => host.template(text, 'json'));
    this.phases = new Uint8Array(host.viewers);
    this.attachments = new Uint32Array(host.viewers);
    this.emits = new Uint32Array(host.viewers);
    this.recoveryIds = new Array<string | undefined>(host.viewers).fill(undefined);
    this.offsets = this.recoveryIds.slice();
    if (ping === undefined) return;
    const pingText = host.template(emitsOf([ping.send])[0]!, 'json');
    this.keepAlive = {
      everyMs: ping.every,
      send: (viewer: number): void => {
        if (this.phases[viewer] === CONNECTED) this.emit(viewer, PURPOSE.other, pingText(viewer));
      },
    };
  }

  retryMs(_viewer: number, failures: number, random: number): number {
    return Math.min(RETRY.longestMs, RETRY.firstMs * 2 ** failures * (0.5 + random));
  }

  start(viewer: number): void {
    this.phases[viewer] = STARTED;
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const type = start < end ? bytes[start] : undefined;
    if (this.attachments[viewer]! > 0) this.attachments[viewer]!--;
    else if (type === ENGINE.message && end - start > 1) this.readPacket(viewer, bytes, start + 1, end);
    else if (type === ENGINE.ping) this.host.write(viewer, '3');
    else if (type === ENGINE.open) this.connect(viewer, bytes.toString('utf8', start + 1, end));
    else if (type === ENGINE.close) throw new ProtocolError('closed by server');
    else if (type !== ENGINE.noop) throw new ProtocolError('bad packet');
  }

  stop(viewer: number): void {
    this.phases[viewer] = STOPPED;
    this.attachments[viewer] = 0;
    this.early.delete(viewer);
    for (const answered of this.waiting.get(viewer)?.values() ?? []) answered(undefined);
    this.waiting.delete(viewer);
  }

  forget(viewer: number): void {
    this.recoveryIds[viewer] = undefined;
    this.offsets[viewer] = undefined;
  }

  subscribe(viewer: number, topic: string): void {
    for (const text of this.subscriptions.forTopic(viewer, topic)) this.emit(viewer, PURPOSE.subscription, text);
  }

  unsubscribe(viewer: number, topic: string): void {
    for (const fill of this.unsubscriptions) this.emit(viewer, PURPOSE.other, fill(viewer, topic));
  }

  /** The text is an event's JSON array. */
  sendMessage(viewer: number, text: string, _topic: string, answered?: (answer: string | undefined) => void): void {
    const id = this.emit(viewer, PURPOSE.message, text.trim(), answered !== undefined);
    if (answered) this.waiting.set(viewer, (this.waiting.get(viewer) ?? new Map()).set(id, answered));
  }

  leave(viewer: number): void {
    if (this.phases[viewer] === CONNECTED) this.send(viewer, PACKET.disconnect, '');
  }

  /** An event is a list, and an acknowledgement is `{ ack }`, in which `fields` find no event. */
  unwrap(parsed: unknown): unknown {
    const { event, allArguments } = this.host.settings;
    if (!Array.isArray(parsed)) return parsed;
    if (event !== undefined && parsed[0] !== event) return undefined;
    return allArguments ? { args: parsed.slice(1) } : mainArgument(parsed.slice(1));
  }

  private emit(viewer: number, purpose: number, json: string, needsAnswer: boolean = false): number {
    const id = this.emits[viewer]!++ * PURPOSES + purpose;
    this.send(viewer, PACKET.event, needsAnswer || this.host.settings.acks ? id + json : json);
    return id;
  }

  private send(viewer: number, type: number, rest: string): void {
    this.host.write(viewer, String.fromCharCode(ENGINE.message, type) + namespacePrefix(this.host.url(viewer)) + rest);
  }

  private connect(viewer: number, greeting: string): void {
    const { pingInterval, pingTimeout } = fieldsOf(greeting);
    const silenceMs = Number(pingInterval) + Number(pingTimeout);
    if (silenceMs > 0) this.host.heartbeat(viewer, { silenceMs });
    const pid = this.recoveryIds[viewer];
    const payload = { ...this.auth(viewer), ...(pid && { pid, offset: this.offsets[viewer] }) };
    this.send(viewer, PACKET.connect, JSON.stringify(payload));
  }

  /** `<type>[<attachments>-][<namespace>,][<ack id>]<JSON>`. An event is passed on with no allocation. */
  private readPacket(viewer: number, bytes: Buffer, start: number, end: number): void {
    const type = bytes[start]!;
    let at = start + 1;
    if (type >= PACKET.binaryEvent) {
      while (at < end && bytes[at] !== DASH) at++;
      this.attachments[viewer] = Number(bytes.toString('latin1', start + 1, at++));
    }
    if (at < end && bytes[at] === SLASH) while (at < end && bytes[at++] !== COMMA);
    const idAt = at;
    while (at < end && bytes[at]! >= ZERO! && bytes[at]! <= NINE!) at++;

    if (type === PACKET.event || type === PACKET.binaryEvent) {
      if (at > idAt) this.send(viewer, PACKET.ack, `${bytes.toString('latin1', idAt, at)}[]`);
      this.readEvent(viewer, bytes, at, end);
    } else this.readControl(viewer, type, bytes.toString('latin1', idAt, at), bytes.toString('utf8', at, end));
  }

  private readControl(viewer: number, type: number, id: string, json: string): void {
    if (type === PACKET.connect) this.connected(viewer, json);
    else if (type === PACKET.disconnect) throw new ProtocolError('disconnected by server', { isFinal: true });
    else if (type === PACKET.refusal)
      throw new ProtocolError('connect refused', { isFinal: true, words: textOf(fieldsOf(json).message ?? json) });
    else if (type !== PACKET.ack && type !== PACKET.binaryAck) throw new ProtocolError('bad packet');
    else if (this.phases[viewer] === CONNECTED && id !== '') this.readAck(viewer, Number(id), answerIn(json));
  }

  private readAck(viewer: number, id: number, answer: unknown): void {
    const words = textOf(answer);
    const answered = this.waiting.get(viewer)?.get(id);
    if (answered !== undefined) {
      this.waiting.get(viewer)!.delete(id);
      answered(words);
    } else if (id % PURPOSES === PURPOSE.subscription && isErrorText(words)) {
      throw new ProtocolError('subscription refused', { isFinal: true, words });
    } else if (id % PURPOSES !== PURPOSE.other) {
      const message = Buffer.from(`${ACK_PREFIX}${JSON.stringify(answer)}}`);
      this.host.message(viewer, message, 0, message.length);
    }
  }

  private readEvent(viewer: number, bytes: Buffer, start: number, end: number): void {
    if (start >= end) throw new ProtocolError('bad packet');
    if (this.phases[viewer] === CONNECTED) {
      if (this.recoveryIds[viewer] !== undefined) this.noteOffset(viewer, bytes, start, end);
      this.host.message(viewer, bytes, start, end);
    } else if (this.phases[viewer] === STARTED) this.holdEarly(viewer, bytes.subarray(start, end));
  }

  private holdEarly(viewer: number, event: Buffer): void {
    const held = this.early.get(viewer) ?? { events: [], bytes: 0 };
    held.bytes += event.length;
    if (held.bytes > MOST_EARLY_SIZES * this.host.settings.maxMessageSize) throw new ProtocolError('message too large');
    held.events.push(Buffer.from(event));
    this.early.set(viewer, held);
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
    // Version 2 connects a client unasked, and gives it no id.
    if (reply === '') throw new ProtocolError(VERSION_2, { isFinal: true });
    const { sid, pid } = fieldsOf(reply);
    if (this.phases[viewer] === CONNECTED || sid === undefined) throw new ProtocolError('bad packet');
    const early = this.early.get(viewer)?.events ?? [];
    this.early.delete(viewer);
    const asked = this.recoveryIds[viewer];
    if (asked !== undefined && this.offsets[viewer] !== undefined) this.host.resumed(viewer, pid === asked);
    this.recoveryIds[viewer] = this.host.settings.resume && typeof pid === 'string' ? pid : undefined;
    this.phases[viewer] = CONNECTED;
    for (const text of this.subscriptions.forConnection(viewer)) this.emit(viewer, PURPOSE.subscription, text);
    this.host.opened(viewer);
    for (const event of early) this.readEvent(viewer, event, 0, event.length);
    if (this.confirms && this.phases[viewer] === CONNECTED) this.host.subscribed(viewer);
  }
}
