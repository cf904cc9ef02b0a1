import type { Heartbeat, Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { otherEvent } from '../reading/error-reply.ts';
import { parseJson } from '../reading/fields.ts';
import { Confirmations } from './confirmations.ts';
import type { ProtocolDefinition } from './definition.ts';
import { authTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { type PacketParser, PacketStream } from './packet-stream.ts';
import { RepeatedText, spells } from './repeated-text.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';
import { isMapping, subscriptionsWithIds, topicOfId } from './subscription-ids.ts';

interface Options {
  heartBeat: number;
  receipts: boolean;
}

const [NUL, LF, CR, ZERO] = [0, 10, 13, 48];
const MAX_HEAD_BYTES = 32 * 1024;
const RETRY_MS = 5000;
/** The official client tries again only once the broker closes, which RabbitMQ does not do after every ERROR. */
const CLOSE_AFTER_ERROR_MS = 1000;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\r': '\\r', '\n': '\\n', ':': '\\c' };

const CONNECTING = 0;
/** As with the official client, headers are escaped only in version 1.2. */
const CONNECTED_BEFORE_1_2 = 1;
const CONNECTED = 2;

const begins = (bytes: Buffer, start: number, text: string): boolean => spells(bytes, start, start + text.length, text);
const escaped = (text: string): string => text.replace(/[\\\r\n:]/g, (character) => ESCAPES[character]!);
const onOneLine = (text: string): string => text.replace(/[\r\n]/g, ' ');
const headerIn = (head: string, name: string): string => new RegExp(`^${name}:(.*)`, 'm').exec(head)?.[1] ?? '';

function decimal(bytes: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit >= 0 && digit <= 9) value = value * 10 + digit;
  }
  return value;
}

class StompClient implements Protocol, PacketParser {
  readonly confirms: boolean;
  private readonly host: ProtocolHost<Options>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly subscriptions: ReturnType<typeof subscriptionsWithIds>;
  private readonly confirmations: Confirmations;
  private readonly stream: PacketStream;
  private readonly phases: Uint8Array;
  /** By viewer: an ERROR, of which it is not yet known whether the broker closes, and the receipts then due. */
  private readonly errors = new Map<number, { cause: string; words: string; awaited: string[] }>();
  /** By viewer: what was agreed for its connection. */
  private readonly heartbeats: Heartbeat[] = [];
  private readonly topicText = new RepeatedText(topicOfId);
  private readonly typeText = new RepeatedText();

  constructor(host: ProtocolHost<Options>) {
    this.host = host;
    this.confirms = host.settings.receipts;
    this.auth = authTemplate(host);
    const asHeaders = (entry: string): string => (isMapping(entry) ? entry : JSON.stringify({ destination: entry }));
    this.subscriptions = subscriptionsWithIds(host, host.settings.subscribe.map(asHeaders));
    this.confirmations = new Confirmations(host);
    this.stream = new PacketStream(host, this);
    this.phases = new Uint8Array(host.viewers);
  }

  start(viewer: number): void {
    const everyMs = Math.round(this.host.settings.heartBeat);
    const offer = { 'accept-version': '1.2,1.1,1.0', 'heart-beat': `${everyMs},${everyMs}` };
    this.phases[viewer] = CONNECTING;
    this.send(viewer, 'CONNECT', { ...this.auth(viewer), ...offer });
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.stream.read(viewer, bytes, start, end);
  }

  stop(viewer: number): void {
    this.stream.stop(viewer);
    this.confirmations.stop(viewer);
    this.errors.delete(viewer);
  }

  beat(viewer: number): void {
    const error = this.errors.get(viewer);
    if (error !== undefined) {
      const isRefusal = this.confirmations.unconfirmed(viewer).some((id) => error.awaited.includes(id));
      if (this.phases[viewer] === CONNECTING || isRefusal) {
        this.host.fail(viewer, error.cause, { words: error.words, isFinal: true });
        return;
      }
      // It refused no login or subscription. RabbitMQ sends one when a message crosses with an UNSUBSCRIBE.
      this.errors.delete(viewer);
      this.host.heartbeat(viewer, this.heartbeats[viewer]!);
    }
    this.host.write(viewer, '\n');
  }

  isFinalClose(viewer: number): boolean {
    const error = this.errors.get(viewer);
    if (error !== undefined) this.host.fail(viewer, error.cause, { words: error.words });
    return false;
  }

  retryMs(): number {
    return RETRY_MS;
  }

  subscribe(viewer: number, topic?: string): void {
    const subscriptions = this.subscriptions(viewer, topic);
    for (const { id, text } of subscriptions)
      this.send(viewer, 'SUBSCRIBE', { ...(parseJson(text) as object), id, ...(this.confirms && { receipt: id }) });
    const ids = subscriptions.map(({ id }) => id);
    if (this.confirms) this.confirmations.expect(viewer, ids);
  }

  unsubscribe(viewer: number, topic: string): void {
    const ids = this.subscriptions(viewer, topic).map(({ id }) => id);
    for (const id of ids) this.send(viewer, 'UNSUBSCRIBE', { id });
    this.confirmations.cancel(viewer, ids);
  }

  /** The text is a JSON object with the `body`, the `destination` and any other headers. */
  sendMessage(viewer: number, text: string): void {
    const { body = '', ...headers } = JSON.parse(text) as Record<string, unknown>;
    const content = typeof body === 'string' ? body : JSON.stringify(body);
    const type = typeof body === 'string' ? {} : { 'content-type': 'application/json' };
    this.send(viewer, 'SEND', { ...type, ...headers, 'content-length': Buffer.byteLength(content) }, content);
  }

  leave(viewer: number): void {
    if (this.phases[viewer] !== CONNECTING) this.send(viewer, 'DISCONNECT', {});
  }

  /** A body is passed on with no allocation. Where a header is repeated, the first counts. */
  packet(viewer: number, bytes: Buffer, start: number, end: number): number {
    if (bytes[start] === LF || bytes[start] === CR) return start + 1;
    const { maxMessageSize, event } = this.host.settings;
    let bodyBytes = -1;
    let topic: string | undefined;
    let type: string | undefined;
    let at = start;
    for (;;) {
      const lineAt = at;
      while (at < end && bytes[at] !== LF) at++;
      if (at - start > MAX_HEAD_BYTES) throw new ProtocolError('headers too large');
      if (at === end) return start;
      const lineEnd = bytes[at - 1] === CR ? at - 1 : at;
      at++;
      if (lineEnd === lineAt) break;
      if (bodyBytes < 0 && begins(bytes, lineAt, 'content-length:')) bodyBytes = decimal(bytes, lineAt + 15, lineEnd);
      else if (begins(bytes, lineAt, 'subscription:')) topic ??= this.topicText.decode(bytes, lineAt + 13, lineEnd);
      else if (event !== undefined && begins(bytes, lineAt, 'type:'))
        type ??= this.typeText.decode(bytes, lineAt + 5, lineEnd);
    }
    let bodyEnd = at + Math.max(0, bodyBytes);
    if (bodyBytes < 0) while (bodyEnd < end && bytes[bodyEnd] !== NUL) bodyEnd++;
    if (bodyEnd - at > maxMessageSize) throw new ProtocolError('message too large');
    if (bodyEnd >= end) return start;
    if (bytes[bodyEnd] !== NUL) throw new ProtocolError('bad packet');

    // An ERROR is passed on whole, which is never an event, so that the probe shows it.
    const isShown = this.phases[viewer] !== CONNECTING && begins(bytes, start, 'ERROR');
    if (this.phases[viewer] === CONNECTING || !begins(bytes, start, 'MESSAGE'))
      this.readControl(viewer, bytes.toString('utf8', start, at), bytes.toString('utf8', at, bodyEnd));
    else if (type === event) this.host.message(viewer, bytes, at, bodyEnd, undefined, topic);
    else {
      const name = otherEvent(type ?? '');
      this.host.message(viewer, name, 0, name.length);
    }
    if (isShown) this.host.message(viewer, bytes, start, bodyEnd);
    return bodyEnd + 1;
  }

  private send(viewer: number, command: string, headers: object, body = ''): void {
    const safe = this.phases[viewer] === CONNECTED ? escaped : onOneLine;
    const lines = Object.entries(headers).map(([name, value]) => `${safe(name)}:${safe(String(value))}\n`);
    this.host.write(viewer, `${command}\n${lines.join('')}\n${body}\0`);
  }

  private readControl(viewer: number, head: string, body: string): void {
    const isConnecting = this.phases[viewer] === CONNECTING;
    if (head.startsWith('ERROR')) {
      if (this.errors.has(viewer)) return;
      const words = [headerIn(head, 'message').replaceAll('\\c', ':'), body.trim()].filter(Boolean).join(': ');
      const awaited = this.confirmations.unconfirmed(viewer);
      this.errors.set(viewer, { cause: isConnecting ? 'connect refused' : 'server error', words, awaited });
      // The first call restarts the wait even where the heartbeat has the same period.
      this.host.heartbeat(viewer, {});
      this.host.heartbeat(viewer, { sendEveryMs: CLOSE_AFTER_ERROR_MS });
    } else if (isConnecting && head.startsWith('CONNECTED')) this.connected(viewer, head);
    else if (isConnecting) throw new ProtocolError('bad packet');
    else if (head.startsWith('RECEIPT')) this.confirmations.confirm(viewer, headerIn(head, 'receipt-id').trim());
  }

  /** Each side beats at the slower of the two rates, or not at all if either side names none. */
  private connected(viewer: number, head: string): void {
    const { heartBeat } = this.host.settings;
    const agreed = (text = ''): number => (heartBeat > 0 && Number(text) > 0 ? Math.max(heartBeat, Number(text)) : 0);
    const [serverSends, serverWants] = headerIn(head, 'heart-beat').split(',');
    this.phases[viewer] = headerIn(head, 'version').trim() === '1.2' ? CONNECTED : CONNECTED_BEFORE_1_2;
    this.heartbeats[viewer] = { sendEveryMs: agreed(serverWants), silenceMs: 2 * agreed(serverSends) };
    this.host.heartbeat(viewer, this.heartbeats[viewer]);
    this.subscribe(viewer);
    this.host.opened(viewer);
  }
}

/** STOMP over WebSocket. Each MESSAGE frame's body is one message. */
export const stomp: ProtocolFactory<Options> = overWebSocket<Options>((host) => new StompClient(host), {
  subprotocols: ['v12.stomp', 'v11.stomp', 'v10.stomp'],
});

export const definition: ProtocolDefinition<Options, { heartBeat?: number | string; receipts?: boolean }> = {
  create: stomp,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'event', 'split', 'encoding'],
  options: ({ z, timeMs }) => ({
    heartBeat: timeMs.default(10_000).describe('The STOMP heart-beat to offer, both ways. 0s is none. Default 10s.'),
    receipts: z.boolean().default(true).describe('Whether the STOMP broker confirms subscriptions. Default true.'),
  }),
  *problems({ subscribe }) {
    if (subscribe.length === 0) yield ['subscribe', 'stomp needs a destination, such as /topic/{{topic}}'];
    if (subscribe.some((entry) => isMapping(entry) && /"ack":\s*"client/.test(entry)))
      yield ['subscribe', 'stomp viewers acknowledge no messages, so ack must be auto'];
  },
  sends: {
    problem: (text) =>
      text === '' || Object(parseJson(text.replace(/\{\{\w[^{}"]*\}\}/g, '1'))).destination !== undefined
        ? undefined
        : `on stomp is a JSON object such as '{"destination": "/app/chat", "body": {"text": "hi"}}'`,
  },
  starter: {
    url: 'ws://127.0.0.1:15674/ws',
    lines: [
      'subscribe: /topic/{{topic}}',
      `# auth: { login: load-test, passcode: "\${PASSWORD}" }`,
      "# receipts: false # for a broker that sends none, such as Spring's simple broker",
    ],
  },
};
