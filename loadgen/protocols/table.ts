import type { ProtocolDefinition } from './definition.ts';

/** Each protocol is imported on demand, so that a worker holds only the protocol that it speaks. */
export const PROTOCOL_FILES = {
  websocket: () => import('./websocket.ts'),
  sse: () => import('./sse.ts'),
  'long-poll': () => import('./long-poll.ts'),
  'socket.io': () => import('./socket-io.ts'),
  nats: () => import('./nats.ts'),
  mqtt: () => import('./mqtt.ts'),
  'graphql-ws': () => import('./graphql-ws.ts'),
  stomp: () => import('./stomp.ts'),
  actioncable: () => import('./actioncable.ts'),
  phoenix: () => import('./phoenix.ts'),
  signalr: () => import('./signalr.ts'),
  centrifugo: () => import('./centrifugo.ts'),
  pusher: () => import('./pusher.ts'),
};

export type ProtocolName = keyof typeof PROTOCOL_FILES;

export async function loadProtocol(name: string): Promise<ProtocolDefinition> {
  // The scenario's schema has made sure of the name, and of the options that the protocol expects in its settings.
  return (await PROTOCOL_FILES[name as ProtocolName]()).definition as ProtocolDefinition;
}
