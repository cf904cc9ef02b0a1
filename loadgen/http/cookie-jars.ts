import { createRequire } from 'node:module';
import { unescape as decodePercents } from 'node:querystring';
import type * as ToughCookie from 'tough-cookie';

/** Far smaller than the library's own cookie, since a load balancer may give one to every viewer. */
interface Kept {
  readonly pair: string;
  readonly scope: Scope;
  readonly expiresAtEpochMs: number;
}

/** All of a cookie but its value and its end. Viewers share these. */
interface Scope {
  readonly name: string;
  readonly domain: string;
  readonly path: string;
  readonly isHostOnly: boolean;
  readonly isSecure: boolean;
}

/** A browser's limits. */
const MAX_COOKIES = 180;
const MAX_COOKIE_CHARS = 4096;
const MAX_SHARED_SCOPES = 1024;
/** A shorter value is a setting or a server's name, which would match ordinary text. */
const SHORTEST_SECRET = 12;
const LOOPBACK = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/;

/** Loaded by the first cookie, and at once, since the viewer's next request must carry it. */
let library: typeof ToughCookie | undefined;

/** A browser trusts loopback as it does TLS. */
const isTrusted = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || protocol === 'wss:' || LOOPBACK.test(hostname);

const isSame = (one: Scope, other: Scope): boolean =>
  one.name === other.name && one.domain === other.domain && one.path === other.path;

/** The cookies of each of a worker's viewers, by RFC 6265. */
export class CookieJars {
  readonly #jars = new Map<number, readonly Kept[]>();
  readonly #scopes = new Map<string, Scope>();
  readonly #hide: ((secret: string) => void) | undefined;

  /** `hide` is given each value that may be a session's. */
  constructor(hide?: (secret: string) => void) {
    this.#hide = hide;
  }

  /** The value of the `Cookie` header, if the viewer has any for this URL. */
  header(viewer: number, url: URL): string | undefined {
    const jar = this.#jars.get(viewer);
    if (jar === undefined) return undefined;
    const { domainMatch, pathMatch } = library!;
    const nowMs = Date.now();
    const sent = jar.filter(
      ({ scope, expiresAtEpochMs }) =>
        expiresAtEpochMs > nowMs &&
        (scope.domain === url.hostname || (!scope.isHostOnly && domainMatch(url.hostname, scope.domain))) &&
        pathMatch(url.pathname, scope.path) &&
        (!scope.isSecure || isTrusted(url)),
    );
    sent.sort((one, other) => other.scope.path.length - one.scope.path.length);
    return sent.map(({ pair }) => pair).join('; ') || undefined;
  }

  /** Takes the values of a reply's `Set-Cookie` headers, and ignores those that a browser would. */
  keep(viewer: number, url: URL, setCookies: readonly string[]): void {
    for (const text of setCookies) {
      const cookie = this.#parse(text, url);
      if (cookie === undefined) continue;
      const jar = this.#jars.get(viewer) ?? [];
      const at = jar.findIndex(({ scope }) => isSame(scope, cookie.scope));
      const value = cookie.pair.slice(cookie.pair.indexOf('=') + 1).replaceAll('"', '');
      if (value.length >= SHORTEST_SECRET && jar[at]?.pair !== cookie.pair) this.#hide?.(decodePercents(value));
      this.#jars.set(viewer, at < 0 ? jar.slice(1 - MAX_COOKIES).concat(cookie) : jar.with(at, cookie));
    }
  }

  forget(viewer: number): void {
    this.#jars.delete(viewer);
  }

  #parse(text: string, url: URL): Kept | undefined {
    library ??= createRequire(import.meta.url)('tough-cookie') as typeof ToughCookie;
    const cookie = text.length > MAX_COOKIE_CHARS ? undefined : library.Cookie.parse(text, { loose: true });
    if (cookie === undefined || (cookie.secure && !isTrusted(url))) return undefined;
    const domain = cookie.domain ?? url.hostname;
    const isAllowed =
      domain === url.hostname ||
      (library.domainMatch(url.hostname, domain) &&
        library.getPublicSuffix(domain, { allowSpecialUseDomain: true, ignoreError: true }));
    if (!isAllowed) return undefined;
    const path = cookie.path ?? library.defaultPath(url.pathname);
    return {
      // A copy, since a part of a text keeps the whole of it in memory.
      pair: Buffer.from(cookie.cookieString(), 'latin1').toString(),
      scope: this.#shared({ name: cookie.key, domain, path, isHostOnly: !cookie.domain, isSecure: cookie.secure }),
      expiresAtEpochMs: cookie.expiryTime() ?? Infinity,
    };
  }

  #shared(scope: Scope): Scope {
    const key = `${scope.name};${scope.domain};${scope.path};${scope.isHostOnly};${scope.isSecure}`;
    if (this.#scopes.size < MAX_SHARED_SCOPES && !this.#scopes.has(key)) this.#scopes.set(key, scope);
    return this.#scopes.get(key) ?? scope;
  }
}
