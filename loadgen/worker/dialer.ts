import dns from 'node:dns';
import net from 'node:net';
import tls from 'node:tls';
import type { PlannedTarget, TlsMaterial } from '../plan/plan.ts';
import type { Scheme, Schemes } from '../protocols/schemes.ts';
import { connectTls } from './tls-connect.ts';

export function causeOf(error: Error): string {
  return (error as NodeJS.ErrnoException).code ?? 'socket error';
}

const LOOKUP_LIFE_MS = 5000;

export interface Address {
  readonly address: string;
  readonly port: number;
}

/** Opens TCP and TLS connections that read into a buffer of the caller's, with no allocation for each read. */
export class Dialer {
  readonly #material: TlsMaterial | undefined;
  readonly #schemes: Schemes;
  #secureContext: tls.SecureContext | undefined;
  readonly #lookups = new Map<string, Promise<dns.LookupAddress[]>>();
  readonly #reached = new Map<string, string>();

  constructor(target: Pick<PlannedTarget, 'tls' | 'schemes'>) {
    this.#material = target.tls;
    this.#schemes = target.schemes;
  }

  dial(url: URL, onread: net.OnReadOpts, onConnect: (this: net.Socket) => void, localAddress?: string): net.Socket {
    const { port, tls: whenTls } = this.#schemeOf(url);
    const options = { host: hostOf(url), port, localAddress, onread, noDelay: true, lookup: this.#lookup };
    if (whenTls === 'atOnce') return connectTls({ ...options, ...this.#tlsOptions(url) }, onConnect).setNoDelay(true);
    const socket = net.connect(options, onConnect);
    return socket.once('connect', () => this.#learn(url.hostname, socket.remoteAddress));
  }

  /** The address for a connection with no TLS. For a host name, it is known once some connection has reached it. */
  plainAddressOf(url: URL): Address | undefined {
    const { port, tls: whenTls } = this.#schemeOf(url);
    if (whenTls === 'atOnce' || whenTls === 'afterGreeting') return undefined;
    const host = hostOf(url);
    const address = this.#reached.get(url.hostname) ?? (net.isIP(host) ? host : undefined);
    return address === undefined ? undefined : { address, port };
  }

  /** A port in the URL takes the place of the scheme's own. */
  #schemeOf(url: URL): Scheme {
    const scheme = this.#schemes[url.protocol.slice(0, -1)];
    return { port: url.port === '' ? (scheme?.port ?? 0) : Number(url.port), tls: scheme?.tls ?? 'never' };
  }

  #learn(hostname: string, address: string | undefined): void {
    if (address === undefined || this.#reached.has(hostname)) return;
    this.#reached.set(hostname, address);
    setTimeout(() => this.#reached.delete(hostname), LOOKUP_LIFE_MS).unref();
  }

  upgrade(socket: net.Socket, url: URL): tls.TLSSocket {
    return connectTls({ socket, host: hostOf(url), ...this.#tlsOptions(url) });
  }

  #tlsOptions(url: URL): tls.ConnectionOptions {
    this.#secureContext ??= tls.createSecureContext(this.#material);
    const host = hostOf(url);
    return {
      secureContext: this.#secureContext,
      servername: this.#material?.servername ?? (net.isIP(host) ? '' : host),
    };
  }

  /** Viewers share one DNS look-up. One each would queue on the thread pool, and count as the target's time. */
  readonly #lookup: net.LookupFunction = (host, options, done) => {
    let found = this.#lookups.get(host);
    if (found === undefined) {
      found = dns.promises.lookup(host, { all: true });
      this.#lookups.set(host, found);
      setTimeout(() => this.#lookups.delete(host), LOOKUP_LIFE_MS).unref();
    }
    found.then(
      (addresses) => (options.all ? done(null, addresses) : done(null, addresses[0]!.address, addresses[0]!.family)),
      (error: Error) => done(error, []),
    );
  };
}

function hostOf(url: URL): string {
  const host = url.hostname;
  return host.startsWith('[') ? host.slice(1, -1) : host;
}
