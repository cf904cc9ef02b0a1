import { StartError } from '../../contract/errors.ts';
import type { OwnPublish } from '../../contract/scenario.ts';
import type { Publisher, PublisherSettings } from './publisher.ts';

export type PublishProtocol = NonNullable<OwnPublish['protocol']>;

interface Entry {
  readonly schemes: readonly string[];
  load(): Promise<(settings: PublisherSettings) => Promise<Publisher>>;
}

/** Imported on demand, so that a run loads only the client library that it uses. */
const PUBLISHERS: Record<PublishProtocol, Entry> = {
  http: { schemes: ['http', 'https'], load: async () => (await import('./http.ts')).openHttpPublisher },
  websocket: { schemes: ['ws', 'wss'], load: async () => (await import('./websocket.ts')).openWebSocketPublisher },
  nats: { schemes: ['nats', 'tls'], load: async () => (await import('./nats.ts')).openNatsPublisher },
  mqtt: { schemes: ['mqtt', 'mqtts'], load: async () => (await import('./mqtt.ts')).openMqttPublisher },
};

/** Throws a `StartError` when it cannot connect. */
export async function openPublisher(protocol: PublishProtocol, settings: PublisherSettings): Promise<Publisher> {
  const open = await PUBLISHERS[protocol].load();
  return open(settings);
}

/** The URL may still hold placeholders. Throws a `StartError` for a scheme that no publisher has. */
export function publishProtocolOf(url: string): PublishProtocol {
  const scheme = url.split(':', 1)[0]!.toLowerCase();
  const protocols = Object.keys(PUBLISHERS) as PublishProtocol[];
  const protocol = protocols.find((name) => PUBLISHERS[name].schemes.includes(scheme));
  if (protocol !== undefined) return protocol;
  const known = protocols.flatMap((name) => PUBLISHERS[name].schemes).map((name) => `${name}://`);
  throw new StartError(`publish.url must start with one of ${known.join(', ')}.`);
}
