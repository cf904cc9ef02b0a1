import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { overWebSocket } from './over-websocket.ts';

export { overWebSocket, type WebSocketOptions } from './over-websocket.ts';

function plainMessages(host: ProtocolHost): Protocol {
  const { subscribe, ping } = host.settings;
  const subscriptions = subscribe.map((text) => host.template(text, 'json'));
  const pingText = host.template(ping?.send ?? '', 'json');
  return {
    confirms: false,
    start(viewer: number): void {
      for (const subscription of subscriptions) host.write(viewer, subscription(viewer));
      host.opened(viewer);
    },
    read: host.message,
    sendMessage: host.write,
    stop(): void {},
    keepAlive: ping && { everyMs: ping.every, send: (viewer: number): void => host.write(viewer, pingText(viewer)) },
  };
}

/** Each WebSocket message, text or binary, is one message. */
export const websocket: ProtocolFactory = overWebSocket(plainMessages);
