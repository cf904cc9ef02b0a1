import { randomBytes } from 'node:crypto';
import mqttPacket, { type Packet } from 'mqtt-packet';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import type { ProtocolDefinition } from './definition.ts';
import { authTemplate, LOGIN_KEYS, loginOf } from './login.ts';
import { HANDSHAKE_KEYS } from './over-websocket.ts';
import { failViewer, type PacketParser, PacketStream } from './packet-stream.ts';
import { RepeatedText } from './repeated-text.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';
import { tcpOrWebSocket } from './tcp-or-websocket.ts';
import { topicMessages } from './topic-messages.ts';
import { matchesWildcard } from './wildcards.ts';

// The library would otherwise keep a buffer for each of the 65,536 two-byte numbers, in every worker.
mqttPacket.writeToStream.cacheNumbers = false;

const TYPES = { connack: 2, publish: 3, suback: 9, unsuback: 11, pingresp: 13 } as const;
const MAX_LENGTH_BYTES = 4;
/** The longest topic, its length and a packet id. */
const MAX_PUBLISH_OVERHEAD_BYTES = 65_535 + 4;
const MAX_KEEP_ALIVE_SECONDS = 65_535;
/** As in MQTT.js, which counts halves of the keep-alive time since the last PINGRESP. */
const PING_AT_HALVES = 2;
const RETRY_WAIT_MS = 1000;
/** By CONNACK return code. */
const REFUSALS = [
  '',
  'unacceptable protocol version',
  'identifier rejected',
  'server unavailable',
  'bad user name or password',
  'not authorized',
];
const PINGREQ = mqttPacket.generate({ cmd: 'pingreq' });
const DISCONNECT = mqttPacket.generate({ cmd: 'disconnect' });
const PUBACK = 0x40;

const STOPPED = 0;
const AWAITING_CONNACK = 1;
const CONNECTED = 2;

const WILDCARDS = { separator: '/', one: '+', rest: '#', restMayBeEmpty: true };
const MAX_PACKET_ID = 65_535;

export interface MqttOptions {
  qos: 0 | 1;
  keepalive: number;
}

/** Packets are read in place: the library's parser needs an instance for each viewer, and copies every packet. */
class MqttClient implements Protocol, PacketParser {
  readonly confirms = true;
  private readonly host: ProtocolHost<MqttOptions>;
  private readonly auth: (viewer: number) => Record<string, string>;
  private readonly clientId: (viewer: number) => string;
  private readonly filters: ReturnType<typeof topicMessages>;
  /** By viewer: its SUBSCRIBEs that have had no SUBACK, and the id of its last packet. */
  private readonly unconfirmed: Uint32Array;
  private readonly packetIds: Uint16Array;
  private readonly halves: Uint8Array;
  private readonly topicText = new RepeatedText();
  private readonly phases: Uint8Array;
  private readonly stream: PacketStream;

  constructor(host: ProtocolHost<MqttOptions>) {
    const { subscribe } = host.settings;
    this.host = host;
    this.auth = authTemplate(host);
    // A broker drops the older of two clients with one id, and that would be counted against it.
    this.clientId = host.template(`{{runId}}-{{viewer}}-${randomBytes(4).toString('hex')}`, 'none');
    this.filters = topicMessages(host, subscribe.length > 0 ? subscribe : ['{{topic}}'], 'none');
    this.unconfirmed = new Uint32Array(host.viewers);
    this.packetIds = new Uint16Array(host.viewers);
    this.halves = new Uint8Array(host.viewers);
    this.phases = new Uint8Array(host.viewers);
    this.stream = new PacketStream(host, this);
  }

  start(viewer: number): void {
    const auth = this.auth(viewer);
    const { user, password } = loginOf(auth, this.host.url(viewer));
    this.phases[viewer] = AWAITING_CONNACK;
    try {
      this.send(viewer, {
        cmd: 'connect',
        clientId: auth.clientId ?? this.clientId(viewer),
        keepalive: Math.min(MAX_KEEP_ALIVE_SECONDS, Math.ceil(this.host.settings.keepalive / 1000)),
        // MQTT 3.1.1 allows no password without a user name.
        username: user ?? (password === undefined ? undefined : ''),
        password: password === undefined ? undefined : Buffer.from(password),
      });
    } catch (error) {
      failViewer(this.host, viewer, error);
    }
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.stream.read(viewer, bytes, start, end);
  }

  stop(viewer: number): void {
    this.phases[viewer] = STOPPED;
    this.stream.stop(viewer);
  }

  subscribe(viewer: number, topic: string): void {
    const filters = this.filters.forTopic(viewer, topic);
    // A topic with no filter of its own comes by a wildcard, which is confirmed by asking for it again.
    this.ask(viewer, filters.length > 0 ? filters : this.filters.forConnection(viewer));
  }

  unsubscribe(viewer: number, topic: string): void {
    const unsubscriptions = this.filters.forTopic(viewer, topic);
    if (unsubscriptions.length > 0)
      this.send(viewer, { cmd: 'unsubscribe', messageId: this.nextId(viewer), unsubscriptions });
  }

  matchesWildcard(filter: string, subject: string): boolean {
    return matchesWildcard(filter, subject, WILDCARDS);
  }

  retryMs(): number {
    return RETRY_WAIT_MS;
  }

  beat(viewer: number): void {
    const halves = ++this.halves[viewer]!;
    if (halves === PING_AT_HALVES) this.host.write(viewer, PINGREQ);
    else if (halves > PING_AT_HALVES) this.host.fail(viewer, 'heartbeat timed out');
  }

  leave(viewer: number): void {
    this.sendIfConnected(viewer, DISCONNECT);
  }

  packet(viewer: number, bytes: Buffer, start: number, end: number): number {
    let at = start + 1;
    let length = 0;
    for (let index = 0, more = true; more; index++) {
      if (index === MAX_LENGTH_BYTES) throw new ProtocolError('bad packet');
      if (at === end) return start;
      length |= (bytes[at]! & 0x7f) << (7 * index);
      more = bytes[at++]! > 0x7f;
    }
    const type = bytes[start]! >> 4;
    if (!this.isExpected(viewer, type, length)) throw new ProtocolError('bad packet');
    if (length > this.host.settings.maxMessageSize + MAX_PUBLISH_OVERHEAD_BYTES) {
      throw new ProtocolError('message too large');
    }
    const stop = at + length;
    if (stop > end) return start;

    if (type === TYPES.publish) this.readPublish(viewer, (bytes[start]! >> 1) & 3, bytes, at, stop);
    else if (type === TYPES.connack) this.connected(viewer, bytes[at + 1]!);
    else if (type === TYPES.suback) this.confirm(viewer, bytes.subarray(at + 2, stop));
    else if (type === TYPES.pingresp) this.halves[viewer] = 0;
    return stop;
  }

  private isExpected(viewer: number, type: number, length: number): boolean {
    const phase = this.phases[viewer];
    if (phase === AWAITING_CONNACK) return type === TYPES.connack && length === 2;
    if (type === TYPES.publish) return length >= 2;
    if (type === TYPES.suback)
      return (
        this.unconfirmed[viewer]! > 0 && length > 2 && length <= 2 + Math.max(1, this.host.settings.subscribe.length)
      );
    if (type === TYPES.unsuback) return length === 2;
    return type === TYPES.pingresp && length === 0;
  }

  /** At QoS 0 this allocates only when the topic differs from the last message's. */
  private readPublish(viewer: number, qos: number, bytes: Buffer, start: number, end: number): void {
    const topicEnd = start + 2 + ((bytes[start]! << 8) | bytes[start + 1]!);
    const payloadAt = qos === 0 ? topicEnd : topicEnd + 2;
    if (qos > 1 || payloadAt > end) throw new ProtocolError('bad packet');
    if (end - payloadAt > this.host.settings.maxMessageSize) throw new ProtocolError('message too large');
    this.host.message(viewer, bytes, payloadAt, end, undefined, this.topicText.decode(bytes, start + 2, topicEnd));
    if (qos === 1) this.sendIfConnected(viewer, Buffer.from([PUBACK, 2, bytes[topicEnd]!, bytes[topicEnd + 1]!]));
  }

  private connected(viewer: number, returnCode: number): void {
    if (returnCode !== 0)
      throw new ProtocolError(`connect refused ${returnCode}`, { isFinal: true, words: REFUSALS[returnCode] });
    this.phases[viewer] = CONNECTED;
    this.unconfirmed[viewer] = 0;
    this.packetIds[viewer] = 0;
    this.halves[viewer] = 0;
    this.host.heartbeat(viewer, { sendEveryMs: this.host.settings.keepalive / PING_AT_HALVES });
    this.ask(viewer, this.filters.forConnection(viewer));
    this.host.opened(viewer);
  }

  private ask(viewer: number, filters: readonly string[]): void {
    const { qos } = this.host.settings;
    this.unconfirmed[viewer]!++;
    this.send(viewer, {
      cmd: 'subscribe',
      messageId: this.nextId(viewer),
      subscriptions: filters.map((topic) => ({ topic, qos })),
    });
  }

  private nextId(viewer: number): number {
    this.packetIds[viewer] = (this.packetIds[viewer]! % MAX_PACKET_ID) + 1;
    return this.packetIds[viewer];
  }

  private confirm(viewer: number, grants: Buffer): void {
    if (grants.some((qos) => qos > 2)) throw new ProtocolError('subscription refused', { isFinal: true });
    if (grants.some((qos) => qos < this.host.settings.qos)) this.host.downgraded?.(viewer, 'QoS 0 in place of QoS 1');
    this.unconfirmed[viewer]!--;
    this.host.subscribed(viewer);
  }

  private send(viewer: number, packet: Packet): void {
    let bytes: Buffer;
    try {
      bytes = mqttPacket.generate(packet);
    } catch {
      throw new ProtocolError(`invalid ${packet.cmd} settings`);
    }
    this.host.write(viewer, bytes);
  }

  private sendIfConnected(viewer: number, bytes: Buffer): void {
    if (this.phases[viewer]! > AWAITING_CONNACK) this.host.write(viewer, bytes);
  }
}

/** MQTT 3.1.1 with a clean session. Each PUBLISH's payload is one message. */
export const mqtt: ProtocolFactory<MqttOptions> = tcpOrWebSocket((host) => new MqttClient(host), ['mqtt']);

export const definition: ProtocolDefinition<MqttOptions, { qos?: 0 | 1; keepalive?: string | number }> = {
  create: mqtt,
  schemes: { mqtt: { port: 1883, tls: 'never' }, mqtts: { port: 8883, tls: 'atOnce' }, ...WEBSOCKET_SCHEMES },
  keys: ['auth', 'subscribe', 'split', 'encoding'],
  webSocketKeys: HANDSHAKE_KEYS,
  authKeys: [...LOGIN_KEYS, 'clientId'],
  isBroker: true,
  options: ({ z, positiveTimeMs }) => ({
    keepalive: positiveTimeMs.default(60_000).describe('How often an MQTT viewer pings its broker. Default 60s.'),
    qos: z.literal([0, 1]).default(0).describe("The MQTT subscription's quality of service."),
  }),
  *problems({ auth: { clientId } }) {
    if (clientId !== undefined && !/\{\{(?!(topics?|group|runId)\}\})/.test(clientId))
      yield ['auth.clientId', 'needs {{viewer}}, or the broker drops each viewer when the next connects'];
  },
  starter: { url: 'mqtt://127.0.0.1:1883', lines: [`# auth: { username: load-test, password: "\${PASSWORD}" }`] },
};
