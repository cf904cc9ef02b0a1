import { unreachable } from './cause.ts';
import { type Publisher, type PublisherSettings, type PublishOutcome, topicsToOpen } from './publisher.ts';
import { type Connection, StandingConnection } from './standing-connection.ts';

/** Opens one connection, and must give up by itself after `settings.timeoutMs`. */
export type Connect = (url: URL, headers: Record<string, string>, settings: PublisherSettings) => Promise<Connection>;

/** A publisher with one standing connection for each distinct URL and set of headers. */
export async function openConnectedPublisher(
  settings: PublisherSettings,
  connect: Connect,
  serial = false,
): Promise<Publisher> {
  const connections = new Map<string, StandingConnection>();
  let isClosed = false;

  function connectionFor(topic: string): StandingConnection {
    const url = settings.url(topic);
    const headers = settings.headers(topic);
    const key = JSON.stringify([url, headers]);
    const connection =
      connections.get(key) ??
      new StandingConnection(async () => connect(new URL(url), headers, settings), settings.timeoutMs);
    connections.set(key, connection);
    return connection;
  }

  async function close(): Promise<void> {
    isClosed = true;
    for (const connection of connections.values()) connection.close();
  }

  const topics = topicsToOpen(settings);
  const errors = await Promise.all(topics.map((topic) => connectionFor(topic).opened));
  const failed = errors.findIndex((error) => error !== undefined);
  if (failed >= 0) {
    await close();
    throw unreachable(settings.url(topics[failed]!), errors[failed]);
  }

  return {
    serial,
    close,
    async send(topic: string, body: string): Promise<PublishOutcome> {
      return isClosed ? { fate: 'refused', cause: 'not connected' } : connectionFor(topic).send(topic, body);
    },
    async roundTripMs(): Promise<number> {
      try {
        return await connectionFor(topics[0]!).roundTripMs();
      } catch (error) {
        throw unreachable(settings.url(topics[0]!), error);
      }
    },
  };
}
