import type { ProtocolHost } from '../../contract/protocol.ts';

const CONNECT_URLS = /"connect_urls":\s*\[((?:\s*"[^"]*"\s*,?)*)\]/;
const ADDRESS = /(?<=")(?:[\w.-]+|\[[\da-f:.]+\]):\d{1,5}(?=")/gi;

// The defaults of the JavaScript client.
const ATTEMPTS_PER_SERVER = 10;
const RETRY_WAIT_MS = 2000;
const RETRY_JITTER_MS = 100;

/** The servers that a viewer tries in turn: those of the scenario, and the others that their cluster announces. */
export class NatsServers {
  readonly #host: ProtocolHost;
  readonly #given: readonly string[];
  /** The newest list that any viewer was sent, as its text and as `host:port`, less the scenario's own. */
  #announcedText = '';
  #announced: readonly string[] = [];
  /** By viewer: whether a server has ever let it in, its reconnects, and when it last began to go round the servers. */
  readonly #hasConnected: Uint8Array;
  readonly #turns: Uint32Array;
  readonly #roundAtMs: Float64Array;

  constructor(host: ProtocolHost, defaultPort: number) {
    this.#host = host;
    this.#given = host.settings.url
      .map((text) => URL.parse(text))
      .map((url) => `${url?.hostname}:${url?.port || defaultPort}`);
    this.#hasConnected = new Uint8Array(host.viewers);
    this.#turns = new Uint32Array(host.viewers);
    this.#roundAtMs = new Float64Array(host.viewers);
  }

  /** Reads an INFO line. A server in lame duck mode sends one that leaves itself out, and closes its clients later. */
  learn(info: string): void {
    const text = CONNECT_URLS.exec(info)?.[1] ?? '';
    if (text === this.#announcedText) return;
    this.#announcedText = text;
    this.#announced = (text.match(ADDRESS) ?? []).filter((address) => !this.#given.includes(address)).sort();
  }

  connected(viewer: number): void {
    this.#hasConnected[viewer] = 1;
  }

  forget(viewer: number): void {
    this.#hasConnected[viewer] = 0;
    this.#turns[viewer] = 0;
  }

  /** The announced server whose turn it is, or undefined for one of the scenario's. */
  next(viewer: number): URL | undefined {
    const announced = this.#announced;
    if (this.#hasConnected[viewer] === 0) {
      this.#roundAtMs[viewer] = performance.now();
      return undefined;
    }
    const turn = this.#turns[viewer]!++ % (announced.length + this.#given.length);
    if (turn >= announced.length) return undefined;
    const url = new URL(this.#host.url(viewer));
    url.host = announced[(turn + viewer) % announced.length]!;
    return url;
  }

  /** A first connection tries each of the scenario's servers once. Later ones go round all, with a pause between rounds. */
  retryMs(viewer: number, failures: number, random: number): number | undefined {
    if (this.#hasConnected[viewer] === 0) return failures + 1 < this.#given.length ? 0 : undefined;
    const servers = this.#given.length + this.#announced.length;
    if (failures >= ATTEMPTS_PER_SERVER * servers) return undefined;
    if (failures % servers > 0) return 0;
    const nowMs = performance.now();
    const isUntried = failures === 0 && servers > 1;
    const dueAtMs = isUntried ? nowMs : this.#roundAtMs[viewer]! + RETRY_WAIT_MS + RETRY_JITTER_MS * random;
    this.#roundAtMs[viewer] = Math.max(nowMs, dueAtMs);
    return this.#roundAtMs[viewer] - nowMs;
  }
}
