import { isIP } from 'node:net';
import { urlToHttpOptions } from 'node:url';
import { LOGIN_KEYS, loginOf } from '../protocols/login.ts';
import { PublishError } from './cause.ts';
import { openConnectedPublisher } from './connected-publisher.ts';
import type { PublisherDefinition, PublisherSettings, PublishOutcome } from './publisher.ts';
import type { Connection } from './standing-connection.ts';

const PORT = 6379;

/** The first word of Redis's own error, such as NOPERM. The rest may name a user or a channel. */
const refusalIn = (error: unknown): string | undefined =>
  error instanceof Error && error.name === 'ReplyError' ? (/^[A-Z]+/.exec(error.message)?.[0] ?? 'ERR') : undefined;

async function connect(url: URL, _headers: unknown, settings: PublisherSettings): Promise<Connection> {
  const { Redis } = await import('ioredis');
  const { user, password } = loginOf(settings.auth, url);
  const host = urlToHttpOptions(url).hostname ?? '';
  const servername = settings.tls?.servername ?? (isIP(host) ? undefined : host);
  const client = new Redis({
    host,
    port: Number(url.port || PORT),
    username: user || undefined,
    password,
    tls: url.protocol === 'rediss:' ? { ...settings.tls, servername } : undefined,
    lazyConnect: true,
    // A user who may only publish is not allowed the commands that these send.
    enableReadyCheck: false,
    disableClientInfo: true,
    // The library's own reconnecting would send unanswered publishes again.
    retryStrategy: null,
    enableOfflineQueue: false,
    disconnectTimeout: 0,
  });
  const ended = new Promise((resolve) => client.once('end', resolve));
  const ping = (): Promise<unknown> =>
    client.ping().catch((error: unknown) => (refusalIn(error) === 'NOPERM' ? undefined : Promise.reject(error)));
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((resolve, reject) => {
      timer = setTimeout(reject, settings.timeoutMs, new PublishError('timeout'));
      client.on('error', reject).connect().then(ping).then(resolve, reject);
    });
  } catch (error) {
    client.disconnect();
    const refusal = refusalIn(error);
    throw refusal === undefined ? error : new PublishError(refusal);
  } finally {
    clearTimeout(timer);
  }

  return {
    ended,
    ping,
    async send(topic: string, body: string): Promise<PublishOutcome> {
      if (client.status !== 'ready' || !client.stream.writable) return { fate: 'refused', cause: 'not connected' };
      try {
        await client.publish(settings.subject(topic), body);
        return { fate: 'accepted' };
      } catch (error) {
        const cause = refusalIn(error);
        return cause === undefined ? { fate: 'unknown', cause: 'connection lost' } : { fate: 'refused', cause };
      }
    },
    end: (): void => client.disconnect(),
  };
}

/** Sends each event with PUBLISH, to the channel that `subject` names. */
export const redisPublisher: PublisherDefinition = {
  schemes: { redis: { port: PORT, tls: 'never' }, rediss: { port: PORT, tls: 'atOnce' } },
  keys: ['auth', 'subject'],
  authKeys: LOGIN_KEYS,
  isBroker: true,
  open: (settings) => openConnectedPublisher(settings, connect),
};
