import type { OwnPublish } from '../../contract/scenario.ts';
import type { Publisher, PublisherSettings } from './publisher.ts';

export type PublishProtocol = NonNullable<OwnPublish['protocol']>;

/** Imported on demand, so that a run loads only the client library that it uses. */
const PUBLISHERS: Record<PublishProtocol, () => Promise<(settings: PublisherSettings) => Promise<Publisher>>> = {
  http: async () => (await import('./http.ts')).openHttpPublisher,
  websocket: async () => (await import('./websocket.ts')).openWebSocketPublisher,
  nats: async () => (await import('./nats.ts')).openNatsPublisher,
  mqtt: async () => (await import('./mqtt.ts')).openMqttPublisher,
};

/** Throws a `StartError` when it cannot connect. */
export async function openPublisher(protocol: PublishProtocol, settings: PublisherSettings): Promise<Publisher> {
  const open = await PUBLISHERS[protocol]();
  return open(settings);
}
