import type { ProtocolHost } from '../../contract/protocol.ts';
import { type Credentials, urlCredentials } from '../http/url-credentials.ts';

export interface NatsLogin {
  readonly user?: string | undefined;
  readonly pass?: string | undefined;
  readonly token?: string | undefined;
}

/** The keys of `auth` that `loginOf` reads. */
export const LOGIN_KEYS = ['user', 'username', 'pass', 'password'];

/** The scenario's `auth`, filled in for one viewer and not escaped. */
export function authTemplate(host: ProtocolHost): (viewer: number) => Record<string, string> {
  const fills = Object.entries(host.settings.auth).map(([key, text]) => [key, host.template(text, 'none')] as const);
  return (viewer: number) => Object.fromEntries(fills.map(([key, fill]) => [key, fill(viewer)]));
}

/** Takes NATS's names and MQTT's alike. `auth` wins over the URL. */
export function loginOf(auth: Record<string, string>, url: URL): Credentials {
  const { user, password } = urlCredentials(url);
  return { user: auth.user ?? auth.username ?? user, password: auth.pass ?? auth.password ?? password };
}

/** As in NATS's own clients, a URL with a user and no password holds a token. */
export function natsLoginOf(auth: Record<string, string>, url: URL): NatsLogin {
  const { user, password } = loginOf(auth, url);
  if (password === undefined && !('user' in auth || 'username' in auth)) return { token: auth.token ?? user };
  return { user, pass: password, token: auth.token };
}

/** The scenario's `headers`, filled in for one viewer, for the requests that a protocol makes. */
export function headersTemplate(host: ProtocolHost): (viewer: number) => Record<string, string> {
  const fills = Object.entries(host.settings.headers).map(
    ([key, text]) => [key, host.template(text, 'header')] as const,
  );
  return (viewer: number) => Object.fromEntries(fills.map(([key, fill]) => [key, fill(viewer)]));
}
