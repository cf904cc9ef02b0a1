import mqttPacket from 'mqtt-packet';
import type { Cell } from '../cells.ts';
import { FIRST_TOPIC } from './event.ts';

/** As much of a protocol's server as lets a viewer subscribe to one topic. None sends or asks for heartbeats. */
export interface Dialect {
  /** What the scenario's target needs for it. */
  readonly target: Record<string, unknown>;
  readonly isBinary?: true;
  readonly greeting?: string;
  /** Matches the viewer's message that subscribes. */
  readonly subscribes: RegExp;
  answer(message: string): string | Buffer | undefined;
  /** An event in the envelope that a real server gives it. `viewer` counts from 1, in the order of joining. */
  wrap(json: string, sequence: number, viewer: number): string | Buffer;
}

const NEVER = '1h';
const fieldsAt = (path: string): object => ({ sequence: `${path}.seq`, sentAt: `${path}.ts` });
const cableIdentifier = (more?: object): string => JSON.stringify({ channel: 'Scores', match: FIRST_TOPIC, ...more });

function actionCable({ perViewer }: Cell): Dialect {
  const hasOwn = perViewer === 'envelope';
  return {
    target: {
      subscribe: { channel: 'Scores', match: '{{topic}}', ...(hasOwn && { user: '{{viewer}}' }) },
      staleThreshold: NEVER,
    },
    greeting: '{"type":"welcome"}',
    subscribes: /"subscribe"/,
    answer: (message) => JSON.stringify({ identifier: JSON.parse(message).identifier, type: 'confirm_subscription' }),
    wrap: (json, _sequence, viewer) =>
      `{"identifier":${JSON.stringify(cableIdentifier(hasOwn ? { user: `${viewer}` } : {}))},"message":${json}}`,
  };
}

const DIALECTS: Partial<Record<Cell['protocol'], Dialect>> = {
  'graphql-ws': {
    target: { subscribe: 'subscription { score(match: "{{topic}}") { seq ts } }', fields: fieldsAt('data.score') },
    subscribes: /"subscribe"/,
    answer: (message) => (message.includes('connection_init') ? '{"type":"connection_ack"}' : undefined),
    wrap: (json) => `{"id":"0-${FIRST_TOPIC}","type":"next","payload":{"data":{"score":${json}}}}`,
  },
  // These are RabbitMQ's headers, whose message id names the viewer's session.
  stomp: {
    target: { subscribe: '/topic/{{topic}}' },
    subscribes: /^SUBSCRIBE/,
    answer: (message) =>
      message.startsWith('CONNECT')
        ? 'CONNECTED\nversion:1.2\nheart-beat:0,0\n\n\0'
        : `RECEIPT\nreceipt-id:0-${FIRST_TOPIC}\n\n\0`,
    wrap: (json, sequence, viewer) =>
      `MESSAGE\nsubscription:0-${FIRST_TOPIC}\ndestination:/topic/${FIRST_TOPIC}\n` +
      `message-id:T_0-${FIRST_TOPIC}@@session-${`${viewer}`.padStart(22, 'x')}@@${sequence}\nredelivered:false\n` +
      `content-type:application/json\ncontent-length:${json.length}\n\n${json}\0\n`,
  },
  phoenix: {
    target: { subscribe: 'room:{{topic}}', heartbeatInterval: NEVER },
    subscribes: /"phx_join"/,
    answer: (message) => JSON.stringify([...JSON.parse(message).slice(0, 3), 'phx_reply', { status: 'ok' }]),
    wrap: (json) => `[null,null,"room:${FIRST_TOPIC}","score",${json}]`,
  },
  signalr: {
    target: {
      subscribe: '["Join", "{{topic}}"]',
      skipNegotiation: true,
      keepAliveInterval: NEVER,
      serverTimeout: NEVER,
    },
    subscribes: /"Join"/,
    answer(message) {
      const { invocationId } = JSON.parse(message.slice(0, -1));
      return `${JSON.stringify(invocationId ? { type: 3, invocationId } : {})}\x1e`;
    },
    wrap: (json) => `{"type":1,"target":"Score","arguments":[${json}]}\x1e`,
  },
  centrifugo: {
    target: { subscribe: '{{topic}}', fields: fieldsAt('data') },
    subscribes: /"subscribe"/,
    answer: (message) =>
      message.includes('"connect"') ? '{"id":1,"connect":{}}' : '{"id":2,"subscribe":{"recoverable":true,"epoch":"a"}}',
    wrap: (json, sequence) => `{"push":{"channel":"${FIRST_TOPIC}","pub":{"data":${json},"offset":${sequence}}}}`,
  },
  pusher: {
    target: { subscribe: '{{topic}}' },
    greeting: '{"event":"pusher:connection_established","data":{"socket_id":"1.1","activity_timeout":120}}',
    subscribes: /"pusher:subscribe"/,
    answer: () => `{"event":"pusher_internal:subscription_succeeded","data":"{}","channel":"${FIRST_TOPIC}"}`,
    wrap: (json) => JSON.stringify({ event: 'score', data: json, channel: FIRST_TOPIC }),
  },
  nats: {
    target: {},
    isBinary: true,
    greeting: 'INFO {}\r\n',
    subscribes: /^SUB /m,
    answer: () => 'PONG\r\n',
    wrap: (json) => `MSG ${FIRST_TOPIC} 123456789012345 ${json.length}\r\n${json}\r\n`,
  },
  mqtt: {
    target: { keepalive: NEVER },
    isBinary: true,
    subscribes: /^\x82/,
    answer: (message) =>
      mqttPacket.generate(
        message.startsWith('\x10')
          ? { cmd: 'connack', returnCode: 0, sessionPresent: false }
          : { cmd: 'suback', messageId: 1, granted: [0] },
      ),
    wrap: (payload) =>
      mqttPacket.generate({ cmd: 'publish', topic: FIRST_TOPIC, payload, qos: 0, dup: false, retain: false }),
  },
};

/** Undefined where the cell's events have no envelope. */
export const dialectOf = (cell: Cell): Dialect | undefined =>
  cell.protocol === 'actioncable' ? actionCable(cell) : DIALECTS[cell.protocol];
