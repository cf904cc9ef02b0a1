import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import type { ProtocolDefinition } from './definition.ts';
import { HANDSHAKE_KEYS, overWebSocket } from './over-websocket.ts';
import { WEBSOCKET_SCHEMES } from './schemes.ts';
import { topicMessages } from './topic-messages.ts';

export function plainMessages(host: ProtocolHost): Protocol {
  const { subscribe, unsubscribe = [], ping } = host.settings;
  const subscriptions = topicMessages(host, subscribe, 'json');
  const unsubscriptions = unsubscribe.map((text) => host.template(text, 'json'));
  const pingText = host.template(ping?.send ?? '', 'json');
  return {
    confirms: false,
    start(viewer: number): void {
      for (const text of subscriptions.forConnection(viewer)) host.write(viewer, text);
      host.opened(viewer);
    },
    subscribe(viewer: number, topic: string): void {
      for (const text of subscriptions.forTopic(viewer, topic)) host.write(viewer, text);
    },
    unsubscribe(viewer: number, topic: string): void {
      for (const fill of unsubscriptions) host.write(viewer, fill(viewer, topic));
    },
    read: host.message,
    sendMessage: host.write,
    stop(): void {},
    keepAlive: ping && { everyMs: ping.every, send: (viewer: number): void => host.write(viewer, pingText(viewer)) },
  };
}

/** Each WebSocket message, text or binary, is one message. */
export const websocket: ProtocolFactory = overWebSocket(plainMessages);

export const definition: ProtocolDefinition = {
  create: websocket,
  schemes: WEBSOCKET_SCHEMES,
  keys: [...HANDSHAKE_KEYS, 'subscribe', 'unsubscribe', 'ping', 'split', 'encoding'],
  sends: {},
  starter: {
    url: 'ws://127.0.0.1:8080/live',
    lines: [
      `# headers: { Authorization: "Bearer \${TOKEN}" }`,
      `# subscribe: '{"join":"{{topic}}"}' # sent once the socket is open`,
    ],
  },
};
