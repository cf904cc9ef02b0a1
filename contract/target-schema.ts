import { z } from 'zod';
import { bytes, count, positiveTimeMs } from './quantity-schemas.ts';
import type { Decoder, StateCheck, TokenSource } from './viewer.ts';

export const code = <T>(): z.ZodType<T, T> =>
  z.custom<T>((value) => typeof value === 'function', 'expected a function');
export const oneOrMore = z.union([z.string(), z.array(z.string()).min(1)]).transform((value) => [value].flat());

/** A dotted path into a JSON message, such as `data.items.0.seq`. */
export const fieldPath = z.string().min(1);
export const headers = z
  .record(z.string(), z.union([z.string(), z.number().transform(String)]))
  .default({})
  .describe('HTTP headers. Their values never reach a result.');
/** Text to send. A mapping or list is sent as JSON. */
export const messageText = z.union([
  z.string(),
  z.record(z.string(), z.json()).transform((value) => JSON.stringify(value)),
]);
const messages = z.union([messageText, z.array(messageText)]).transform((value) => [value].flat());
/** Paths and the values that a message must have there. */
export const matcher = z.record(fieldPath, z.union([z.string(), z.number(), z.boolean()]));

export const tlsSchema = z.strictObject({
  ca: z.string().optional().describe('The certificate authority to trust.'),
  cert: z.string().optional().describe('A client certificate.'),
  key: z.string().optional().describe('The key of the client certificate.'),
  serverName: z.string().optional().describe('The name to ask for and verify, in place of the host.'),
});

export const authSchema = z
  .record(z.string(), z.string())
  .default({})
  .describe('Credentials for NATS and MQTT, or the auth payload of Socket.IO.');

const fields = z.strictObject({
  sequence: fieldPath.optional().describe("The path to the event's number, or @id for the id of an SSE event."),
  sentAt: fieldPath.optional().describe("The path to the event's timestamp."),
  topic: fieldPath.optional().describe("The path to the name of the event's topic."),
  author: fieldPath.optional().describe("The path to the event's author, where a topic has several."),
  rewritten: oneOrMore.optional().describe('Keys of the body that the server may change.'),
  events: fieldPath.optional().describe('The path to a list of events, where a message holds several.'),
  where: matcher
    .optional()
    .describe('Dotted paths, and the value that an event has at each. Other messages are not events.'),
});

const snapshot = z.strictObject({
  url: oneOrMore.describe('Fetched with GET.'),
  sequence: fieldPath.describe('The path in the reply to the last sequence that it covers.'),
  headers,
  cacheHeader: z.string().default('x-cache').describe('The reply header that says whether a cache answered.'),
  connections: count.default(512).describe('The most kept-alive connections of one worker. Default 512.'),
});

/** The keys that protocols share. A scenario's `target` also has `protocol`, and each protocol's own options. */
export const sharedTargetSchema = z.strictObject({
  url: oneOrMore.describe('Where viewers connect. They are shared among a list.'),
  headers,
  subprotocols: z.array(z.string()).default([]).describe('WebSocket subprotocols to offer.'),
  compress: z.boolean().default(false).describe('Offer permessage-deflate.'),
  tls: tlsSchema.optional().describe("PEM files, relative to the scenario. A publisher with none uses the target's."),
  auth: authSchema,
  subscribe: messages
    .default([])
    .describe('Messages to send once open. For NATS and MQTT, the subjects or topic filters.'),
  unsubscribe: messages
    .optional()
    .describe('Messages that end the subscription to one topic. NATS and MQTT need none.'),
  echo: z.boolean().optional().describe('Whether an author is sent its own events. Default true.'),
  subscribed: z
    .strictObject({
      where: matcher.describe('Dotted paths, and the value that a message must have at each.'),
      sequence: fieldPath.optional().describe("The path in it to the topic's newest sequence."),
    })
    .optional()
    .describe('The message that confirms a subscription.'),
  ping: z
    .strictObject({
      every: positiveTimeMs.describe('The time from one to the next.'),
      send: messageText.describe('The message. A mapping is sent as JSON.'),
    })
    .optional()
    .describe('An application-level ping.'),
  resume: z
    .boolean()
    .default(true)
    .describe('Ask for what was missed after a reconnect: Last-Event-ID, or Socket.IO recovery.'),
  event: z.string().optional().describe('Read only events of this name, for SSE and Socket.IO.'),
  tokens: z
    .union([z.string(), code<TokenSource>()])
    .optional()
    .describe('A file with one token a line, or a function, to fill {{token}}.'),
  split: z.string().min(1).optional().describe('What stands between messages, where a frame holds several.'),
  encoding: z
    .union([
      z.enum(['json', 'msgpack', 'gzip']),
      z.strictObject({
        protobuf: z.string().describe('A .proto file, relative to the scenario.'),
        type: z.string().describe('The name of the message type in it.'),
      }),
    ])
    .optional()
    .describe('How the messages that viewers receive are encoded. Default json.'),
  fields: fields.default({}).describe('Dotted paths into each JSON message.'),
  decode: code<Decoder>().optional().describe('A function from bytes to events. TypeScript scenarios only.'),
  state: z
    .custom<StateCheck>(
      (value) => typeof (value as StateCheck | undefined)?.apply === 'function',
      'expected an object with an apply function',
    )
    .optional()
    .describe("How to verify each viewer's state. TypeScript scenarios only."),
  snapshot: snapshot.optional().describe('Where a viewer fetches the current state.'),
  maxSilence: positiveTimeMs
    .optional()
    .describe('The longest that a topic may be quiet. Needed when there is no publish.'),
  maxMessageSize: bytes.default(1e6).describe("A larger message ends that viewer's connection. Default 1MB."),
});

export type SharedTarget = z.output<typeof sharedTargetSchema>;
export type TlsFiles = z.output<typeof tlsSchema>;
