import { createHmac } from 'node:crypto';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { DecodeCache } from '../reading/decode-cache.ts';
import { parseExactJson, parseJson } from '../reading/fields.ts';
import { type Channel, callProblem, channelProblems, channelsOf, membersOf, namedCall, wordsOf } from './channels.ts';
import { Confirmations } from './confirmations.ts';
import type { ProtocolDefinition } from './definition.ts';
import { authTemplate, headersTemplate } from './login.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { failViewer } from './packet-stream.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';

interface Options {
  pongTimeout: number;
}

const CLIENT_QUERY = { protocol: '7', client: 'js', version: '8.4.0', flash: 'false' };
const LONGEST_ACTIVITY_MS = 120_000;
/** A ping is sent only after a quiet time, which is looked for in this many steps. */
const BEATS_BEFORE_PING = 4;
/** The official client's waits: after losing a connection, and after an attempt that the server did not answer. */
const RETRY = { lostMs: 1000, unansweredMs: 15_000, mostMs: 60_000 };
const SIGNED = /^(private|presence)-/;

const isFinalCode = (code: number): boolean => (code > 4000 && code < 4100) || code >= 4300;
const isOwnEvent = (event: unknown): boolean => /^pusher(_internal)?:/.test(String(event));
/** Data is usually JSON within a string. */
const dataOf = (data: unknown): unknown => (typeof data === 'string' ? (parseExactJson(data) ?? data) : data);

function envelopeIn(bytes: Buffer, start: number, end: number): { isOwn: boolean; channel: string | undefined } {
  const { event, channel } = membersOf(parseJson(bytes.toString('utf8', start, end)));
  return { isOwn: isOwnEvent(event), channel: typeof channel === 'string' ? channel : undefined };
}

class PusherClient implements Protocol {
  readonly confirms = true;
  private readonly host: ProtocolHost<Options>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly headers: (viewer: number) => Record<string, string>;
  private readonly channels: ReturnType<typeof channelsOf>;
  private readonly confirmations: Confirmations;
  private readonly socketIds: (string | undefined)[];
  private readonly quietBeats: Uint32Array;
  /** The next wait, for viewers whose last attempt the server answered. */
  private readonly waitsMs = new Map<number, number>();
  /** The channel often follows the data, so a message is parsed once for all the viewers that get it. */
  private readonly envelopes: DecodeCache<ReturnType<typeof envelopeIn>>;

  constructor(host: ProtocolHost<Options>) {
    this.host = host;
    this.auth = authTemplate(host);
    this.headers = headersTemplate(host);
    this.channels = channelsOf(host);
    this.confirmations = new Confirmations(host);
    this.socketIds = new Array(host.viewers).fill(undefined);
    this.quietBeats = new Uint32Array(host.viewers);
    this.envelopes = new DecodeCache({ decode: envelopeIn }, host.viewers);
  }

  async prepare(viewer: number): Promise<URL> {
    const url = new URL(this.host.url(viewer));
    this.waitsMs.delete(viewer);
    for (const [name, value] of Object.entries(CLIENT_QUERY))
      if (!url.searchParams.has(name)) url.searchParams.set(name, value);
    return url;
  }

  start(): void {}

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.quietBeats[viewer] = 0;
    const envelope = this.socketIds[viewer] && this.envelopes.get(bytes, start, end, undefined, viewer);
    if (envelope && !envelope.isOwn) this.host.message(viewer, bytes, start, end, undefined, envelope.channel);
    else this.readOwn(viewer, bytes.subarray(start, end));
  }

  stop(viewer: number): void {
    // The official client comes back at once when its ping has had no answer.
    if (this.socketIds[viewer] && this.quietBeats[viewer]! >= BEATS_BEFORE_PING) this.waitsMs.set(viewer, 0);
    this.socketIds[viewer] = undefined;
    this.confirmations.stop(viewer);
  }

  beat(viewer: number): void {
    if (++this.quietBeats[viewer]! === BEATS_BEFORE_PING) this.send(viewer, 'pusher:ping', {});
  }

  isFinalClose(viewer: number, code: number): boolean {
    if (code >= 4000) this.waitsMs.set(viewer, code >= 4200 ? 0 : RETRY.lostMs);
    return isFinalCode(code);
  }

  /** The first attempt after a lost connection is on the transport that last worked, and is repeated at once. */
  retryMs(viewer: number, failures: number): number {
    const backoffMs = Math.min(RETRY.mostMs, RETRY.unansweredMs * 2 ** Math.max(0, failures - 2));
    return this.waitsMs.get(viewer) ?? (failures === 1 ? 0 : backoffMs);
  }

  subscribe(viewer: number, topic: string): void {
    this.ask(viewer, this.channels(viewer, topic));
  }

  unsubscribe(viewer: number, topic: string): void {
    const names = this.channels(viewer, topic).map(({ channel }) => channel);
    for (const channel of names) this.send(viewer, 'pusher:unsubscribe', { channel });
    this.confirmations.cancel(viewer, names);
  }

  sendMessage(viewer: number, text: string, topic: string): void {
    const { name, rest } = namedCall(text)!;
    const { channel } = this.channels(viewer, topic)[0] ?? this.channels(viewer)[0]!;
    this.host.write(viewer, `{"event":${name},"data":${rest || '{}'},"channel":${JSON.stringify(channel)}}`);
  }

  unwrap(parsed: unknown): unknown {
    const { event, data } = membersOf(parsed);
    return !isOwnEvent(event) && event === (this.host.settings.event ?? event) ? dataOf(data) : undefined;
  }

  private send(viewer: number, event: string, data: object): void {
    this.host.write(viewer, JSON.stringify({ event, data }));
  }

  private ask(viewer: number, channels: Channel[]): void {
    const socketId = this.socketIds[viewer]!;
    const names = channels.map(({ channel }) => channel);
    this.confirmations.expect(viewer, names);
    for (const entry of channels) {
      const { channel } = entry;
      this.signature(viewer, socketId, entry).then(
        (signed) => {
          if (this.socketIds[viewer] === socketId && this.confirmations.unconfirmed(viewer).includes(channel))
            this.send(viewer, 'pusher:subscribe', { ...signed, channel });
        },
        (error) => failViewer(this.host, viewer, error),
      );
    }
  }

  /** A signature holds for one socket and one channel. */
  private async signature(viewer: number, socketId: string, { channel, member }: Channel): Promise<object> {
    if (!SIGNED.test(channel)) return { auth: '' };
    const { secret, endpoint, ...params } = this.auth(viewer);
    if (secret !== undefined) {
      const key = this.host.url(viewer).pathname.split('/').findLast(Boolean);
      const data = channel.startsWith('presence-') ? [JSON.stringify(member ?? { user_id: socketId })] : [];
      const digest = createHmac('sha256', secret).update([socketId, channel, ...data].join(':'));
      return { auth: `${key}:${digest.digest('hex')}`, channel_data: data[0] };
    }
    if (!URL.canParse(endpoint ?? '')) throw new ProtocolError('no auth.endpoint or auth.secret', { isFinal: true });
    const { status, body } = await this.host.request(viewer, {
      method: 'POST',
      url: new URL(endpoint!),
      headers: { 'Content-Type': 'application/x-www-form-urlencoded', ...this.headers(viewer) },
      body: String(new URLSearchParams({ socket_id: socketId, channel_name: channel, ...params })),
    });
    const { auth, channel_data } = membersOf(parseJson(String(body)));
    if (status === 200 && auth) return { auth, channel_data };
    const cause = status === 200 ? 'no signature' : `HTTP ${status}`;
    throw new ProtocolError(`auth endpoint: ${cause}`, { isFinal: true, words: String(body) || undefined });
  }

  private readOwn(viewer: number, bytes: Buffer): void {
    const { event, channel, data } = membersOf(parseJson(String(bytes)));
    const { socket_id, activity_timeout, code, message, error } = membersOf(dataOf(data));
    const isOpen = this.socketIds[viewer] !== undefined;
    const words = wordsOf(message ?? error);
    if (event === 'pusher:connection_established' && !isOpen) this.open(viewer, String(socket_id), activity_timeout);
    else if (event === 'pusher:error' && (!isOpen || (Number(code) >= 4100 && Number(code) < 4300)))
      this.host.fail(viewer, 'refused by server', { isFinal: this.isFinalClose(viewer, Number(code)), words });
    else if (!isOpen) throw new ProtocolError('bad handshake');
    else if (event === 'pusher:ping') this.send(viewer, 'pusher:pong', {});
    else if (event === 'pusher_internal:subscription_succeeded') this.confirmations.confirm(viewer, String(channel));
    else if (event === 'pusher:error' || event === 'pusher:subscription_error') {
      // An error does not name its command. Those from 4300 up are about client events.
      if (this.confirmations.unconfirmed(viewer).length > 0 && !(Number(code) >= 4300))
        this.host.fail(viewer, 'subscription refused', { isFinal: true, words });
      else this.host.message(viewer, bytes, 0, bytes.length);
    }
  }

  private open(viewer: number, socketId: string, activitySeconds: unknown): void {
    const activityMs = Math.min(LONGEST_ACTIVITY_MS, Number(activitySeconds) * 1000 || Infinity);
    const silenceMs = activityMs + this.host.settings.pongTimeout;
    this.socketIds[viewer] = socketId;
    this.waitsMs.set(viewer, RETRY.lostMs);
    this.host.heartbeat(viewer, { sendEveryMs: activityMs / BEATS_BEFORE_PING, silenceMs });
    this.ask(viewer, this.channels(viewer));
    this.host.opened(viewer);
  }
}

/** Version 7 of the Pusher Channels protocol. `unwrap` gives what a bound callback gets. */
export const pusher: ProtocolFactory<Options> = overWebSocket<Options>((host) => new PusherClient(host));

export const definition: ProtocolDefinition<Options, { pongTimeout?: number | string }> = {
  create: pusher,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'auth', 'subscribe', 'event'],
  options: ({ positiveTimeMs }) => ({
    pongTimeout: positiveTimeMs.default(30_000).describe('How long a Pusher ping may go unanswered. Default 30s.'),
  }),
  *problems({ subscribe, auth: { secret, endpoint } }) {
    const names = subscribe.map((text) => String(membersOf(parseJson(text)).channel ?? text));
    if (names.length === 0) yield ['subscribe', 'pusher needs a channel, such as "{{topic}}"'];
    if (names.some((name) => name.startsWith('private-encrypted-')))
      yield ['subscribe', 'encrypted channels cannot be read'];
    if (names.some((name) => SIGNED.test(name)) && (secret === undefined) === (endpoint === undefined))
      yield ['auth', 'a private or presence channel needs either endpoint, the URL that signs it, or secret'];
    if (endpoint && !/^https?:\/\//i.test(endpoint)) yield ['auth.endpoint', 'must be an http:// or https:// URL'];
    yield* channelProblems(subscribe, ['member']);
  },
  sends: { problem: (text) => callProblem(text, 'pusher', '["client-typing", {"text": "hi"}]') },
  starter: {
    url: 'ws://127.0.0.1:6001/app/app-key',
    lines: ['subscribe: "{{topic}}"', `# auth: { secret: "\${APP_SECRET}" } # signs private and presence channels`],
    publish: {
      path: '/apps/app-id/events',
      lines: ['protocol: pusher', 'auth: { key: app-key, secret: app-secret }'],
    },
  },
};
