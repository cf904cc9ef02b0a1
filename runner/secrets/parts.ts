/** The pieces of a secret that a server, a command or an error may give back without the rest. */

import { looksRandom } from './credentials.ts';

const SHORTEST_BESIDE_PLACEHOLDER = 16;

export const withoutScheme = (credential: string): string => credential.replace(/^(Bearer|Basic|Token)\s+/i, '');

/** Gives the token without its scheme, one cookie, the password alone, and what Basic authentication encodes. */
export function partsOfCredential(credential: string): string[] {
  const literals = withoutScheme(credential).split(/\{\{[^{}]+\}\}/);
  if (literals.length > 1) return literals.filter((part) => part.length >= SHORTEST_BESIDE_PLACEHOLDER);
  const [bare = ''] = literals;
  const cookies = Array.from(bare.matchAll(/=([^;=]{8,})/g), (match) => match[1] ?? '');
  const login = /^Basic\s/i.test(credential) ? Buffer.from(bare, 'base64').toString() : bare;
  const password = login.includes(':') ? [login, login.slice(login.indexOf(':') + 1)] : [];
  return [bare, ...cookies, ...password];
}

/** Errors name a URL's host without the rest of it, a server echoes its path, and a file's name is made absolute. */
export function partsOfVariable(value: string): string[] {
  const url = URL.parse(value);
  if (!url?.host) return [value, withoutScheme(value), value.replace(/^(\.\.?\/)+/, '')];
  const isLoopback = /^(localhost|127\.|\[::1\])/.test(url.hostname);
  const hosts = isLoopback ? (url.port ? [url.host] : []) : [url.host, url.hostname];
  return [value, ...hosts, ...url.pathname.split('/').filter(looksRandom)];
}

/** A log is written a line at a time, so no line has the whole of a value that has several. */
export function linesOf(secret: string): string[] {
  return secret.split(/[\r\n]+/).map((line) => line.trim());
}

/** Gives the random stretches of a secret, even a part of which must be hidden. In a URL or path, a slash ends one. */
export function randomStretchesOf(secret: string): string[] {
  const isPlace = /^(?:\.{0,2}\/|[\w+.-]+:\/\/)/.test(secret);
  return (secret.match(isPlace ? /[\w+=-]{20,}/g : /[\w+/=-]{20,}/g) ?? []).filter(looksRandom);
}
