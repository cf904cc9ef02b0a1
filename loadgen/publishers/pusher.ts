import { createHash, createHmac } from 'node:crypto';
import { HTTP_SCHEMES } from '../protocols/schemes.ts';
import { HttpPublisher } from './http.ts';
import type { PublisherDefinition } from './publisher.ts';

/** The query that signs one POST to Pusher's HTTP API. Its keys must be in this order. */
function signedQuery({ key, secret = '' }: Record<string, string>, path: string, body: string): string {
  const seconds = Math.floor(Date.now() / 1000);
  const md5 = createHash('md5').update(body).digest('hex');
  const query = `auth_key=${key}&auth_timestamp=${seconds}&auth_version=1.0&body_md5=${md5}`;
  return `${query}&auth_signature=${createHmac('sha256', secret).update(`POST\n${path}\n${query}`).digest('hex')}`;
}

export const pusherPublisher: PublisherDefinition<{ eventName: string }> = {
  schemes: HTTP_SCHEMES,
  keys: ['headers', 'auth', 'subject'],
  authKeys: ['key', 'secret'],
  isBroker: true,
  options: ({ z }) => ({
    eventName: z.string().min(1).default('message').describe('The name of each Pusher event. Default message.'),
  }),
  *problems({ url, auth }) {
    if (auth.key === undefined || auth.secret === undefined) yield ['auth', "pusher needs the app's key and secret"];
    if (url !== '' && !/\/apps\/[^/?#]+\/events$/.test(url)) yield ['url', 'for pusher ends in /apps/<app id>/events'];
  },
  async open(settings) {
    const http = new HttpPublisher(settings, (url, body) => signedQuery(settings.auth, url.pathname, body));
    await http.roundTripMs();
    return {
      serial: http.serial,
      send: (topic, data) =>
        http.send(topic, JSON.stringify({ name: settings.eventName, channels: [settings.subject(topic)], data })),
      roundTripMs: () => http.roundTripMs(),
      close: () => http.close(),
    };
  },
};
