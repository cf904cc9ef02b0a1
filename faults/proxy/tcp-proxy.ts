import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import type { FaultCatalog } from '../fault-kind.ts';
import type { LinkOrder } from '../link.ts';
import { Flow, resetSocket } from './flow.ts';
import { Traffic } from './traffic.ts';

/** The kernel cuts it down to its own limit. */
const BACKLOG = 65_535;

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Passes TCP connections on, unchanged unless a fault impairs them. */
export class TcpProxy {
  /** The share of the link's connections that it carries, where other processes carry the rest. */
  share = 1;
  /** Hears the code of each error in taking a connection or in passing it on. */
  onError: ((code: string) => void) | undefined;
  protected readonly traffic: Traffic = new Traffic();
  readonly #kinds: FaultCatalog['kinds'];
  readonly #listeners: Server[] = [];
  /** Each open socket, with the flow that writes to it. */
  readonly #flows = new Map<Socket, Flow>();
  #hasActed = false;

  constructor(kinds: FaultCatalog['kinds']) {
    this.#kinds = kinds;
  }

  get connections(): number {
    return Math.ceil(this.#flows.size / 2);
  }

  /** Gives the port. `accept` gets each client before anything has been read from it. */
  async listen(address: Address, accept: (client: Socket) => void): Promise<number> {
    const listener = createServer({ pauseOnConnect: true }, accept);
    this.#listeners.push(listener);
    await once(listener.listen({ ...address, backlog: BACKLOG }), 'listening');
    listener.on('error', this.#report);
    return (listener.address() as AddressInfo).port;
  }

  /** Connects a client to the server. */
  join(client: Socket, to: Address): void {
    // The close that follows an error is what the other end is told of.
    client.on('error', () => undefined);
    if (this.traffic.impairment?.onReset) {
      this.#reset([client]);
      return;
    }
    client.setNoDelay().allowHalfOpen = true;
    const server = connect({ ...to, noDelay: true, allowHalfOpen: true }).on('error', this.#report);
    const toClient = new Flow('toClient', server, client, this.traffic);
    const toServer = new Flow('toServer', client, server, this.traffic);
    this.#flows.set(client, toClient).set(server, toServer);
    for (const socket of [client, server]) socket.on('close', () => this.#flows.delete(socket));
    const readServer = this.serverReader((bytes) => toClient.send(bytes));
    client.on('data', (bytes) => toServer.send(bytes)).resume();
    server.on('data', readServer);
  }

  impair({ key, value, seed }: LinkOrder): void {
    const kind = this.#kinds[key];
    if (kind?.on !== 'links') throw new Error(`this link takes no ${key}`);
    const acted = (): void => {
      this.#hasActed = true;
    };
    this.#hasActed = false;
    this.traffic.impairment = kind.impairment(value, { acted, seed, share: () => this.share });
    if (this.traffic.impairment.onReset) this.#reset([...this.#flows.keys()]);
  }

  /** Says whether the fault changed anything that crossed. */
  mend(): boolean {
    const { impairment } = this.traffic;
    this.traffic.impairment = undefined;
    impairment?.end?.();
    for (const flow of this.#flows.values()) flow.pump();
    return this.#hasActed;
  }

  close(): void {
    for (const listener of this.#listeners.splice(0)) listener.close();
    for (const socket of this.#flows.keys()) socket.destroy();
  }

  /** Makes the reader of what the server sends on one connection. A proxy that knows the protocol overrides it. */
  protected serverReader(forward: (bytes: Buffer) => void): (chunk: Buffer) => void {
    return forward;
  }

  readonly #report = ({ code = '' }: NodeJS.ErrnoException): void => this.onError?.(code);

  #reset(sockets: readonly Socket[]): void {
    for (const socket of sockets.filter(({ destroyed }) => !destroyed)) {
      resetSocket(socket);
      this.traffic.impairment?.onReset?.();
    }
  }
}
