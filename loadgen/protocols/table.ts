import type { ProtocolFactory } from '../../contract/protocol.ts';
import type { ProtocolName } from '../../contract/target-schema.ts';

/** Imported on demand, so that a worker holds only the protocol that it speaks. */
const PROTOCOLS: Record<ProtocolName, () => Promise<ProtocolFactory>> = {
  websocket: async () => (await import('./websocket.ts')).websocket,
  sse: async () => (await import('./sse.ts')).sse,
  'socket.io': async () => (await import('./socket-io.ts')).socketIo,
  nats: async () => (await import('./nats.ts')).nats,
  mqtt: async () => (await import('./mqtt.ts')).mqtt,
};

export function loadProtocol(name: ProtocolName): Promise<ProtocolFactory> {
  return PROTOCOLS[name]();
}
