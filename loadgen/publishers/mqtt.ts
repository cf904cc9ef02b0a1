import { randomBytes } from 'node:crypto';
import { Socket } from 'node:net';
import type { IClientOptions } from 'mqtt';
import { messageOf, StartError } from '../../contract/errors.ts';
import { withoutCredentials } from '../http/url-credentials.ts';
import { loginOf } from '../protocols/login.ts';
import { definition as viewers } from '../protocols/mqtt.ts';
import { PublishError } from './cause.ts';
import { openConnectedPublisher } from './connected-publisher.ts';
import type { PublisherDefinition, PublisherSettings, PublishOutcome } from './publisher.ts';
import type { Connection } from './standing-connection.ts';

/** A broker answers a wildcard in a PUBLISH by closing the connection, which would leave other fates unknown. */
const TOPIC_NAME = /^[^#+\0]+$/;

async function connect(url: URL, headers: Record<string, string>, settings: PublisherSettings): Promise<Connection> {
  const { default: mqtt, ErrorWithReasonCode } = await import('mqtt');
  const { user, password } = loginOf(settings.auth, url);
  const client = mqtt.connect(withoutCredentials(url), {
    ...(settings.tls as IClientOptions),
    wsOptions: { ...settings.tls, headers } as IClientOptions['wsOptions'],
    clientId: settings.auth.clientId ?? `grandstand${randomBytes(6).toString('hex')}`,
    username: user ?? (password === undefined ? undefined : ''),
    password,
    protocolVersion: 4,
    connectTimeout: settings.timeoutMs,
    // The library's own reconnecting would send unacknowledged publishes again.
    reconnectPeriod: 0,
  });
  const ended = new Promise<void>((resolve) => client.once('close', resolve));
  try {
    await new Promise((resolve, reject) => {
      client.once('connect', resolve).on('error', reject);
      void ended.then(() => reject(new PublishError('connection lost')));
    });
  } catch (error) {
    client.end(true);
    if (messageOf(error) === 'connack timeout') throw new PublishError('timeout');
    throw error instanceof ErrorWithReasonCode ? new PublishError(`connect refused ${error.code}`) : error;
  }
  if (client.stream instanceof Socket) client.stream.setNoDelay(true);

  return {
    ended,
    async send(topic: string, body: string): Promise<PublishOutcome> {
      const name = settings.subject(topic);
      if (!TOPIC_NAME.test(name)) return { fate: 'refused', cause: 'invalid topic' };
      if (!client.connected) return { fate: 'refused', cause: 'not connected' };
      try {
        await client.publishAsync(name, body, { qos: 1 });
        return { fate: 'accepted' };
      } catch {
        return { fate: 'unknown', cause: 'connection lost' };
      }
    },
    ping: (): Promise<void> =>
      new Promise((resolve) => {
        client.on('packetreceive', function onPacket({ cmd }): void {
          if (cmd !== 'pingresp') return;
          client.off('packetreceive', onPacket);
          resolve();
        });
        client.sendPing();
      }),
    end: (): void => void client.end(true),
  };
}

export const mqttPublisher: PublisherDefinition = {
  schemes: viewers.schemes,
  keys: ['auth', 'subject'],
  webSocketKeys: ['headers'],
  authKeys: viewers.authKeys,
  isBroker: true,
  async open(settings) {
    if (settings.wantsReply) throw new StartError('publish.ack needs a reply, and an MQTT broker sends none.');
    return openConnectedPublisher(settings, connect);
  },
};
