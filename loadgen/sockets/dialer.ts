import dns from 'node:dns';
import { isIP } from 'node:net';
import type { PlannedTarget } from '../plan/plan.ts';
import { type Schemes, schemeOf } from '../protocols/schemes.ts';
import { causeOf, type Socket, type SocketLayer, type SocketListener, type TlsPeer } from './socket.ts';

const LOOKUP_LIFE_MS = 5000;

export interface DialOptions {
  /** Where to connect, in place of the addresses of the URL's name. */
  readonly address?: string | undefined;
  readonly from?: string | undefined;
  readonly session?: Buffer | undefined;
  /** The most that one read takes. */
  readonly readBytes?: number | undefined;
}

/** The addresses of a name, IPv4 first, each with those of its own IP version. */
type Families = readonly (readonly string[])[];

interface Lookup {
  found: Families | Promise<Families>;
  turn: number;
}

/** Opens connections to URLs, on one socket layer. */
export class Dialer {
  readonly #layer: SocketLayer;
  readonly #servername: string | undefined;
  readonly #schemes: Schemes;
  readonly #lookups = new Map<string, Lookup>();
  /** Viewers in a row nearly always share one URL. */
  #last: { url: URL; host: string; isLiteral: boolean; port: number; isSecure: boolean } | undefined;

  constructor(layer: SocketLayer, target: Pick<PlannedTarget, 'tls' | 'schemes'>) {
    this.#layer = layer;
    this.#servername = target.tls?.servername;
    this.#schemes = target.schemes;
  }

  /** Readies TLS now if one of these URLs needs it, so that the first viewer does not wait for that. */
  prepareFor(urls: readonly string[]): void {
    const isSecure = (url: string): boolean =>
      ['atOnce', 'afterGreeting'].includes(this.#schemes[schemeOf(url)]?.tls ?? '');
    if (urls.some(isSecure)) this.#layer.prepareTls();
  }

  /** Connections to a name with several addresses take them in turn. */
  dial<Owner>(url: URL, owner: Owner, listener: SocketListener<Owner>, options: DialOptions = {}): Socket<Owner> {
    const { host, isLiteral, port, isSecure } = this.#partsOf(url);
    const { from, readBytes } = options;
    const address = options.address ?? (isLiteral ? host : undefined);
    const tls = isSecure ? this.peerOf(url, options.session) : undefined;
    const socket = this.#layer.socket(owner, listener);
    if (readBytes !== undefined && readBytes < socket.readBytes) socket.readBytes = readBytes;
    if (address !== undefined) {
      socket.connect({ address, port, from, tls, fallback: undefined });
      return socket;
    }
    const lookup = this.#lookUp(host);
    const turn = lookup.turn++;
    const connect = (families: Families): void => {
      const [first, fallback] = families.map((addresses) => addresses[turn % addresses.length]);
      socket.connect({ address: first!, port, from, tls, fallback });
    };
    if (lookup.found instanceof Promise) lookup.found.then(connect, (error: Error) => socket.fail(causeOf(error)));
    else connect(lookup.found);
    return socket;
  }

  peerOf(url: URL, session: Buffer | undefined): TlsPeer {
    return { name: (this.#servername ?? this.#partsOf(url).host).replace(/\.$/, ''), session };
  }

  #partsOf(url: URL): { host: string; isLiteral: boolean; port: number; isSecure: boolean } {
    if (this.#last?.url === url) return this.#last;
    const scheme = this.#schemes[url.protocol.slice(0, -1)];
    const host = url.hostname.replace(/^\[|\]$/g, '');
    const port = url.port === '' ? (scheme?.port ?? 0) : Number(url.port);
    this.#last = { url, host, isLiteral: isIP(host) !== 0, port, isSecure: scheme?.tls === 'atOnce' };
    return this.#last;
  }

  /** Viewers share one DNS look-up. One each would queue on the thread pool, and count as the target's time. */
  #lookUp(host: string): Lookup {
    const known = this.#lookups.get(host);
    if (known !== undefined) return known;
    const found = dns.promises.lookup(host, { all: true }).then((all) => {
      lookup.found = [4, 6]
        .map((version) => all.filter(({ family }) => family === version).map(({ address }) => address))
        .filter((addresses) => addresses.length > 0);
      return lookup.found;
    });
    const lookup: Lookup = { found, turn: Math.floor(Math.random() * 1000) };
    this.#lookups.set(host, lookup);
    setTimeout(() => this.#lookups.delete(host), LOOKUP_LIFE_MS).unref();
    return lookup;
  }
}
