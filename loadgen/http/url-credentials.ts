import { unescape as decodePercents } from 'node:querystring';

export interface Credentials {
  readonly user: string | undefined;
  readonly password: string | undefined;
}

/** A stray `%` stays as it is, where `decodeURIComponent` would throw. */
export function urlCredentials(url: URL): Credentials {
  return { user: decodePercents(url.username) || undefined, password: decodePercents(url.password) || undefined };
}

export function withoutCredentials(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}${url.search}`;
}
