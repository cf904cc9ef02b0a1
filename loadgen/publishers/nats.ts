import { isIP } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ConnectionOptions, errors, NatsConnection, WsConnectionOptions } from '@nats-io/nats-core';
import type { ClientOptions } from 'ws';
import { withoutCredentials } from '../http/url-credentials.ts';
import { natsLoginOf } from '../protocols/login.ts';
import { definition as viewers } from '../protocols/nats.ts';
import { isNatsSubject } from '../protocols/nats-subject.ts';
import { isWebSocketUrl } from '../protocols/tcp-or-websocket.ts';
import { PublishError } from './cause.ts';
import { openConnectedPublisher } from './connected-publisher.ts';
import { MAX_REPLY_BYTES, type PublisherDefinition, type PublisherSettings, type PublishOutcome } from './publisher.ts';
import type { Connection } from './standing-connection.ts';

const DENIED: PublishOutcome = { fate: 'refused', cause: 'permissions violation' };

class NatsPublisherConnection implements Connection {
  readonly ended: Promise<unknown>;
  private readonly client: NatsConnection;
  private readonly settings: PublisherSettings;
  private readonly errors: typeof errors;
  /** By subject, the server's refusals that no send has yet claimed. */
  private readonly denials = new Map<string, number>();

  constructor(client: NatsConnection, settings: PublisherSettings, errorClasses: typeof errors) {
    this.client = client;
    this.errors = errorClasses;
    this.settings = settings;
    this.ended = client.closed();
    if (!settings.wantsReply) void this.countDenials();
  }

  async send(topic: string, body: string): Promise<PublishOutcome> {
    const subject = this.settings.subject(topic);
    if (!isNatsSubject(subject)) return { fate: 'refused', cause: 'invalid subject' };
    if (this.client.isClosed()) return { fate: 'refused', cause: 'not connected' };
    if (Buffer.byteLength(body) > (this.client.info?.max_payload ?? Number.POSITIVE_INFINITY)) {
      return { fate: 'refused', cause: 'message too large' };
    }
    try {
      return await (this.settings.wantsReply ? this.request(subject, body) : this.publish(subject, body));
    } catch (error) {
      const { PermissionViolationError, RequestError, TimeoutError } = this.errors;
      if (error instanceof RequestError && error.isNoResponders()) return { fate: 'refused', cause: 'no responders' };
      // A denied subscription to the reply says nothing about the publish.
      const { cause } = error as Error;
      if (cause instanceof PermissionViolationError && cause.operation === 'publish') return DENIED;
      return { fate: 'unknown', cause: error instanceof TimeoutError ? 'timeout' : 'connection lost' };
    }
  }

  ping(): Promise<void> {
    return this.client.flush();
  }

  end(): void {
    this.client.close().catch(() => {});
  }

  private async publish(subject: string, body: string): Promise<PublishOutcome> {
    this.client.publish(subject, body);
    await this.client.flush();
    // A refusal comes ahead of the PONG, but reaches us through a longer chain of promises.
    await nextTurn();
    const denials = this.denials.get(subject) ?? 0;
    if (denials === 0) return { fate: 'accepted' };
    this.denials.set(subject, denials - 1);
    return DENIED;
  }

  private async request(subject: string, body: string): Promise<PublishOutcome> {
    const reply = await this.client.request(subject, body, { timeout: this.settings.timeoutMs });
    return { fate: 'accepted', reply: reply.data.length > MAX_REPLY_BYTES ? undefined : reply.string() };
  }

  private async countDenials(): Promise<void> {
    for await (const status of this.client.status()) {
      if (status.type !== 'error' || !(status.error instanceof this.errors.PermissionViolationError)) continue;
      this.denials.set(status.error.subject, (this.denials.get(status.error.subject) ?? 0) + 1);
    }
  }
}

async function dialTcp(url: URL, options: ConnectionOptions, settings: PublisherSettings): Promise<NatsConnection> {
  const { connect: tcpConnect } = await import('@nats-io/transport-node');
  const plain: ConnectionOptions = { ...options, servers: url.host };
  const insists = url.protocol === 'tls:';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (!insists && settings.tls === undefined && !isIP(host)) return tcpConnect(plain);
  // With neither a host nor a server name, the certificate would be checked against "localhost".
  const tls = { ...settings.tls, host, servername: settings.tls?.servername ?? (isIP(host) ? undefined : host) };
  try {
    return await tcpConnect({ ...plain, tls: tls as ConnectionOptions['tls'] });
  } catch (error) {
    if (!String(error).includes("does not support 'tls'")) throw error;
    if (insists) throw new PublishError('TLS not available');
    // The library insists on TLS when given any options for it, but these are only in case the server asks.
    return tcpConnect(plain);
  }
}

async function dialWebSocket(
  url: URL,
  options: ConnectionOptions,
  socketOptions: ClientOptions,
): Promise<NatsConnection> {
  const { wsconnect } = await import('@nats-io/nats-core');
  const { WebSocket } = await import('ws');
  /** The library waits for the closing handshake, which a frozen server never answers. */
  class AbruptWebSocket extends WebSocket {
    override close(): void {
      super.close(1000);
      this.terminate();
    }
  }
  const servers = withoutCredentials(url);
  return new Promise((resolve, reject) => {
    const overWebSocket: WsConnectionOptions = {
      ...options,
      servers,
      wsFactory: async () => ({
        // The library would keep only the text of an error, which has no code.
        socket: new AbruptWebSocket(servers, socketOptions).on('error', (error) => {
          reject('code' in error ? error : new PublishError('no WebSocket handshake'));
        }) as never,
        encrypted: url.protocol === 'wss:',
      }),
    };
    wsconnect(overWebSocket).then(resolve, reject);
  });
}

async function connect(url: URL, headers: Record<string, string>, settings: PublisherSettings): Promise<Connection> {
  const { errors } = await import('@nats-io/nats-core');
  const options: ConnectionOptions = {
    ...natsLoginOf(settings.auth, url),
    // The library's own reconnecting would buffer publishes, and send them late.
    reconnect: false,
    ignoreClusterUpdates: true,
    timeout: settings.timeoutMs,
  };
  try {
    const client = isWebSocketUrl(url.protocol)
      ? await dialWebSocket(url, options, {
          ...(settings.tls as ClientOptions),
          headers,
        })
      : await dialTcp(url, options, settings);
    return new NatsPublisherConnection(client, settings, errors);
  } catch (error) {
    if (error instanceof errors.AuthorizationError) throw new PublishError('authorization violation');
    throw error instanceof errors.TimeoutError ? new PublishError('timeout') : error;
  }
}

export const natsPublisher: PublisherDefinition = {
  schemes: viewers.schemes,
  keys: ['auth', 'subject', 'ack', 'accepted'],
  webSocketKeys: ['headers'],
  authKeys: viewers.authKeys,
  isBroker: true,
  open: (settings) => openConnectedPublisher(settings, connect),
};
