import { z } from 'zod';
import type { ProtocolFactory } from './protocol.ts';
import { bytes, count, positiveTimeMs } from './quantity-schemas.ts';
import type { Decoder, StateCheck, TokenSource } from './viewer.ts';

export const PROTOCOL_NAMES = ['websocket', 'sse', 'socket.io', 'nats', 'mqtt'] as const;
export type ProtocolName = (typeof PROTOCOL_NAMES)[number];

export const code = <T>(): z.ZodType<T, T> =>
  z.custom<T>((value) => typeof value === 'function', 'expected a function');
export const oneOrMore = z.union([z.string(), z.array(z.string()).min(1)]).transform((value) => [value].flat());

/** A dotted path into a JSON message, such as `data.items.0.seq`. */
export const fieldPath = z.string().min(1);
export const headers = z.record(z.string(), z.union([z.string(), z.number().transform(String)])).default({});
/** Text to send. A mapping or list is sent as JSON. */
export const messageText = z.union([
  z.string(),
  z.record(z.string(), z.json()).transform((value) => JSON.stringify(value)),
]);
const messages = z.union([messageText, z.array(messageText)]).transform((value) => [value].flat());
/** Paths and the values that a message must have there. */
const matcher = z.record(fieldPath, z.union([z.string(), z.number(), z.boolean()]));

export const tlsSchema = z.strictObject({
  /** PEM files. */
  ca: z.string().optional(),
  cert: z.string().optional(),
  key: z.string().optional(),
  serverName: z.string().optional(),
});

/** Credentials for NATS and MQTT, and the `auth` payload of Socket.IO. */
export const authSchema = z.record(z.string(), z.string()).default({});

const fields = z.strictObject({
  sequence: fieldPath.optional(),
  sentAt: fieldPath.optional(),
  topic: fieldPath.optional(),
  author: fieldPath.optional(),
  /** Keys of the body that the server may change, which are then not compared with what was written. */
  rewritten: oneOrMore.optional(),
  /** Where a message holds a list of events. A message that is itself a list needs none. */
  events: fieldPath.optional(),
  /** Anything that does not match is chatter. */
  where: matcher.optional(),
});

const snapshot = z.strictObject({
  url: oneOrMore,
  sequence: fieldPath,
  headers,
  cacheHeader: z.string().default('x-cache'),
  /** The most kept-alive connections that one worker opens for snapshots. */
  connections: count.default(512),
});

export const ownTargetSchema = z.strictObject({
  protocol: z.union([z.enum(PROTOCOL_NAMES), code<ProtocolFactory>()]),
  url: oneOrMore,
  headers,
  subprotocols: z.array(z.string()).default([]),
  /** Offer permessage-deflate. */
  compress: z.boolean().default(false),
  tls: tlsSchema.optional(),
  auth: authSchema,
  /** Messages to send once open. For NATS and MQTT, the subject or topic filter. */
  subscribe: messages.default([]),
  /** Messages that end the subscription to one topic. NATS and MQTT need none. */
  unsubscribe: messages.optional(),
  /** Whether an author is sent its own events. True when left out. */
  echo: z.boolean().optional(),
  /** The message that confirms a subscription, and where in it the topic's newest sequence is. */
  subscribed: z.strictObject({ where: matcher, sequence: fieldPath.optional() }).optional(),
  ping: z.strictObject({ every: positiveTimeMs, send: messageText }).optional(),
  /** Ask the server for what was missed after a reconnect: `Last-Event-ID`, or Socket.IO recovery. */
  resume: z.boolean().default(true),
  /** Socket.IO: only events of this name are read. */
  event: z.string().optional(),
  /** MQTT: the subscription's quality of service. */
  qos: z.literal([0, 1]).default(0),
  /** A file with one token a line, or a function. Fills `{{token}}`. */
  tokens: z.union([z.string(), code<TokenSource>()]).optional(),
  fields: fields.default({}),
  decode: code<Decoder>().optional(),
  state: z
    .custom<StateCheck>(
      (value) => typeof (value as StateCheck | undefined)?.apply === 'function',
      'expected an object with an apply function',
    )
    .optional(),
  snapshot: snapshot.optional(),
  maxSilence: positiveTimeMs.optional(),
  maxMessageSize: bytes.default(1e6),
});

/** Loose, since a workload adds keys. `stackSchemaFor` makes it strict. */
export const stackTargetSchema = z.looseObject({
  stack: z.string(),
  /** The engine and the gateways of a system that is already running. Without them, the run starts its own. */
  engine: z.string().optional(),
  urls: oneOrMore.optional(),
  /** Chosen from the audience and the open-file limit when left out. */
  gateways: count.optional(),
  natsServers: z.literal([1, 3]).default(1),
  /** What a gateway lets a viewer leave unread before it evicts it. */
  maxUnreadBytes: bytes.default(512_000),
  maxUnreadTime: positiveTimeMs.default(5000),
});

export type OwnTarget = z.output<typeof ownTargetSchema>;
export type StackTarget = z.output<typeof stackTargetSchema>;
export type TlsFiles = z.output<typeof tlsSchema>;
