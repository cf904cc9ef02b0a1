import { hash } from 'node:crypto';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import type { ProtocolDefinition } from './definition.ts';
import { authTemplate, LOGIN_KEYS, natsLoginOf } from './login.ts';
import { NatsServers } from './nats-servers.ts';
import { isNatsSubject } from './nats-subject.ts';
import { HANDSHAKE_KEYS } from './over-websocket.ts';
import { type PacketParser, PacketStream } from './packet-stream.ts';
import { RepeatedText, spells } from './repeated-text.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';
import { isWebSocketUrl, tcpOrWebSocket } from './tcp-or-websocket.ts';
import { topicMessages } from './topic-messages.ts';
import { matchesWildcard } from './wildcards.ts';

const CR = 13;
const LF = 10;
const SPACE = 32;
const ZERO = 48;
const MAX_LINE_BYTES = 32 * 1024;

const PORT = 4222;
/** The standard client gives a server up when a ping is due and two have had no answer. */
const SILENT_PINGS = 3;

/** The server's own text may name a subject or a user, so failures are counted by these parts of it. */
const KNOWN_ERRORS =
  /authorization violation|authentication (timeout|expired|revoked)|permissions violation|slow consumer|stale connection|maximum (connections|subscriptions)|invalid subject/;

const STOPPED = 0;
const AWAITING_INFO = 1;
const CONNECTED = 2;

const WILDCARDS = { separator: '.', one: '*', rest: '>', restMayBeEmpty: false };
/** Where `MSG ` ends. An `HMSG ` is one longer. */
const SUBJECT_AT = 4;

function wordStart(bytes: Buffer, lineStart: number, wordEnd: number): number {
  let at = wordEnd;
  while (at > lineStart && bytes[at - 1]! > SPACE) at--;
  return at;
}

function decimal(bytes: Buffer, start: number, end: number): number {
  if (start >= end) throw new ProtocolError('bad packet');
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) throw new ProtocolError('bad packet');
    value = value * 10 + digit;
  }
  return value;
}

/** A subscription's id is a number made from its subject, so that no viewer has to remember any. */
function idOf(subject: string): number {
  return Number.parseInt(hash('sha1', subject).slice(0, 12), 16);
}

export interface NatsOptions {
  pingInterval: number;
}

class NatsClient implements Protocol, PacketParser {
  readonly confirms = true;
  private readonly host: ProtocolHost<NatsOptions>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly subjects: ReturnType<typeof topicMessages>;
  /** By viewer: the PINGs that follow its SUBs and have had no PONG. */
  private readonly unconfirmed: Uint32Array;
  /** By viewer: its heartbeat's PINGs that have had no PONG. They all come before those that follow SUBs. */
  private readonly pings: Uint32Array;
  /** By viewer: whether its login has been refused since a server last let it in. */
  private readonly wasRefused: Uint8Array;
  private readonly servers: NatsServers;
  private readonly subjectText = new RepeatedText();
  private readonly phases: Uint8Array;
  private readonly stream: PacketStream;

  constructor(host: ProtocolHost<NatsOptions>) {
    const { subscribe } = host.settings;
    this.host = host;
    this.auth = authTemplate(host);
    this.subjects = topicMessages(host, subscribe.length > 0 ? subscribe : ['{{topic}}'], 'none');
    this.unconfirmed = new Uint32Array(host.viewers);
    this.pings = new Uint32Array(host.viewers);
    this.wasRefused = new Uint8Array(host.viewers);
    this.servers = new NatsServers(host, PORT);
    this.phases = new Uint8Array(host.viewers);
    this.stream = new PacketStream(host, this);
  }

  prepare(viewer: number): Promise<URL> | undefined {
    const url = this.servers.next(viewer);
    return url && Promise.resolve(url);
  }

  retryMs(viewer: number, failures: number, random: number): number | undefined {
    return this.servers.retryMs(viewer, failures, random);
  }

  forget(viewer: number): void {
    this.wasRefused[viewer] = 0;
    this.servers.forget(viewer);
  }

  beat(viewer: number): void {
    if (this.unconfirmed[viewer]! > 0) return;
    this.pings[viewer]!++;
    this.host.write(viewer, 'PING\r\n');
  }

  start(viewer: number): void {
    this.phases[viewer] = AWAITING_INFO;
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.stream.read(viewer, bytes, start, end);
  }

  stop(viewer: number): void {
    this.phases[viewer] = STOPPED;
    this.stream.stop(viewer);
  }

  subscribe(viewer: number, topic: string): void {
    this.ask(viewer, '', this.subjects.forTopic(viewer, topic));
  }

  unsubscribe(viewer: number, topic: string): void {
    const lines = this.subjects.forTopic(viewer, topic).map((subject) => `UNSUB ${idOf(subject)}\r\n`);
    if (lines.length > 0) this.host.write(viewer, lines.join(''));
  }

  matchesWildcard(filter: string, subject: string): boolean {
    return matchesWildcard(filter, subject, WILDCARDS);
  }

  /** A message is passed on with no allocation. */
  packet(viewer: number, bytes: Buffer, start: number, end: number): number {
    const limit = Math.min(end, start + MAX_LINE_BYTES);
    let lf = start;
    while (lf < limit && bytes[lf] !== LF) lf++;
    if (lf - start === MAX_LINE_BYTES) throw new ProtocolError('control line too large');
    if (lf === end) return start;
    if (lf === start || bytes[lf - 1] !== CR) throw new ProtocolError('bad packet');

    const lineEnd = lf - 1;
    const hasHeaders = spells(bytes, start, start + 5, 'HMSG ');
    if (!hasHeaders && !spells(bytes, start, start + 4, 'MSG ')) {
      this.readControl(viewer, bytes.toString('utf8', start, lineEnd));
      return lf + 1;
    }
    if (this.phases[viewer] === AWAITING_INFO) throw new ProtocolError('bad packet');

    // The line ends in the total size, and for HMSG the size of the headers comes before that.
    const totalAt = wordStart(bytes, start, lineEnd);
    const totalBytes = decimal(bytes, totalAt, lineEnd);
    const headerBytes = hasHeaders ? decimal(bytes, wordStart(bytes, start, totalAt - 1), totalAt - 1) : 0;
    if (totalBytes > this.host.settings.maxMessageSize) throw new ProtocolError('message too large');
    if (headerBytes > totalBytes) throw new ProtocolError('bad packet');
    const stop = lf + 1 + totalBytes;
    if (stop + 2 > end) return start;
    if (bytes[stop] !== CR || bytes[stop + 1] !== LF) throw new ProtocolError('bad packet');
    const subjectAt = start + SUBJECT_AT + (hasHeaders ? 1 : 0);
    let subjectEnd = subjectAt;
    while (subjectEnd < lineEnd && bytes[subjectEnd]! > SPACE) subjectEnd++;
    this.host.message(
      viewer,
      bytes,
      lf + 1 + headerBytes,
      stop,
      undefined,
      this.subjectText.decode(bytes, subjectAt, subjectEnd),
    );
    return stop + 2;
  }

  private readControl(viewer: number, line: string): void {
    const phase = this.phases[viewer];
    if (line === 'PING') {
      this.host.write(viewer, 'PONG\r\n');
    } else if (line === 'PONG') {
      if (phase === CONNECTED) this.readPong(viewer);
    } else if (line.startsWith('INFO ')) {
      this.servers.learn(line);
      if (phase === AWAITING_INFO) this.connect(viewer, line);
    } else if (line.startsWith('-ERR')) {
      throw this.errorIn(viewer, line);
    } else if (line !== '+OK') {
      throw new ProtocolError('bad packet');
    }
  }

  private readPong(viewer: number): void {
    if (this.pings[viewer]! > 0) this.pings[viewer]!--;
    else if (this.unconfirmed[viewer]! > 0) {
      this.unconfirmed[viewer]!--;
      this.wasRefused[viewer] = 0;
      this.servers.connected(viewer);
      this.host.subscribed(viewer);
    }
  }

  /** The standard client never asks again for a forbidden subject, and stops when its login is refused twice. */
  private errorIn(viewer: number, line: string): ProtocolError {
    const words = line.replace(/^-ERR\s*'?|'$/g, '');
    const cause = KNOWN_ERRORS.exec(words.toLowerCase())?.[0] ?? 'server error';
    const isOfLogin = cause.startsWith('auth');
    const isFinal = cause === 'permissions violation' || (isOfLogin && this.wasRefused[viewer] === 1);
    if (isOfLogin) this.wasRefused[viewer] = 1;
    return new ProtocolError(cause, { isFinal, words: words.toLowerCase() === cause ? undefined : words });
  }

  private connect(viewer: number, info: string): void {
    const url = this.host.url(viewer);
    const subjects = this.subjects.forConnection(viewer);
    if (!subjects.every(isNatsSubject)) throw new ProtocolError('invalid subject');

    const upgrades = url.protocol === 'tls:' || (/"tls_required":\s*true/.test(info) && !isWebSocketUrl(url.protocol));
    if (upgrades) {
      if (!this.host.secure || !/"tls_(required|available)":\s*true/.test(info)) {
        throw new ProtocolError('TLS not available');
      }
      this.host.secure(viewer);
    }

    const { user, pass, token } = natsLoginOf(this.auth(viewer), url);
    const options = {
      verbose: false,
      protocol: 1,
      headers: true,
      tls_required: upgrades,
      user,
      pass,
      auth_token: token,
    };
    this.phases[viewer] = CONNECTED;
    this.unconfirmed[viewer] = 0;
    this.pings[viewer] = 0;
    const { pingInterval } = this.host.settings;
    this.host.heartbeat(viewer, { sendEveryMs: pingInterval, silenceMs: SILENT_PINGS * pingInterval });
    this.ask(viewer, `CONNECT ${JSON.stringify(options)}\r\n`, subjects);
    this.host.opened(viewer);
  }

  /** The server works through a connection's commands in order, so its PONG says that the SUBs are in place. */
  private ask(viewer: number, before: string, subjects: readonly string[]): void {
    this.unconfirmed[viewer]!++;
    this.host.write(
      viewer,
      `${before}${subjects.map((subject) => `SUB ${subject} ${idOf(subject)}\r\n`).join('')}PING\r\n`,
    );
  }
}

/** Core NATS. Each message's payload, less any headers, is one message. */
export const nats: ProtocolFactory<NatsOptions> = tcpOrWebSocket((host) => new NatsClient(host));

export const definition: ProtocolDefinition<NatsOptions, { pingInterval?: string | number }> = {
  create: nats,
  schemes: { nats: { port: PORT, tls: 'ifAsked' }, tls: { port: PORT, tls: 'afterGreeting' }, ...WEBSOCKET_SCHEMES },
  keys: ['auth', 'subscribe', 'split', 'encoding'],
  webSocketKeys: HANDSHAKE_KEYS,
  authKeys: [...LOGIN_KEYS, 'token'],
  isBroker: true,
  options: ({ positiveTimeMs }) => ({
    pingInterval: positiveTimeMs.default(120_000).describe('How often a NATS viewer pings its server. Default 2m.'),
  }),
  starter: { url: 'nats://127.0.0.1:4222', lines: [`# auth: { token: "\${TOKEN}" }`] },
};
