import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { Flow } from './flow.ts';
import type { Impairment } from './impairment.ts';

const LOOPBACK = '127.0.0.1';

/** A TCP proxy between one client and all its servers. With no impairment it passes everything on unchanged. */
export class Link {
  /** The name and the kind of the component that is the client. */
  readonly name: string;
  readonly kind: string;
  /** What a scenario calls the links of all such clients. */
  readonly route: string;
  protected impairment: Impairment | undefined;
  readonly #listeners: Server[] = [];
  /** Each open socket, with the flow that writes to it. */
  readonly #flows = new Map<Socket, Flow>();

  constructor(name: string, kind: string, route: string) {
    this.name = name;
    this.kind = kind;
    this.route = route;
  }

  /** Gives the URLs that lead to these through the proxy. */
  open(serverUrls: readonly string[]): Promise<string[]> {
    return Promise.all(
      serverUrls.map(async (text) => {
        const url = new URL(text);
        const listener = createServer({ noDelay: true }, (client) => this.#join(client, url));
        this.#listeners.push(listener);
        await once(listener.listen(0, LOOPBACK), 'listening');
        return `${url.protocol}//${LOOPBACK}:${(listener.address() as AddressInfo).port}`;
      }),
    );
  }

  impair(impairment: Impairment): void {
    this.impairment = impairment;
  }

  mend(): void {
    const impairment = this.impairment;
    this.impairment = undefined;
    impairment?.end?.();
    for (const flow of this.#flows.values()) flow.pump();
  }

  /** Sends a TCP reset to both ends of each connection, and says whether there was one. */
  reset(): boolean {
    const sockets = [...this.#flows.keys()];
    const open = sockets.filter((socket) => socket.readyState === 'open');
    for (const socket of open) socket.resetAndDestroy();
    for (const socket of sockets) socket.destroy();
    return open.length > 0;
  }

  close(): void {
    for (const listener of this.#listeners.splice(0)) listener.close();
    for (const socket of this.#flows.keys()) socket.destroy();
  }

  /** Makes the reader of what the server sends on one connection. A link that knows the protocol overrides it. */
  protected serverReader(forward: (bytes: Buffer) => void): (chunk: Buffer) => void {
    return forward;
  }

  #join(client: Socket, { hostname, port }: URL): void {
    const server = connect({ host: hostname, port: Number(port), noDelay: true });
    const toClient = new Flow('toClient', server, client, () => this.impairment);
    const toServer = new Flow('toServer', client, server, () => this.impairment);
    this.#flows.set(client, toClient).set(server, toServer);
    for (const socket of [client, server]) {
      // The close that follows an error is what the other end is told of.
      socket.on('error', () => undefined).on('close', () => this.#flows.delete(socket));
    }
    const readServer = this.serverReader((bytes) => toClient.send(bytes));
    client.on('data', (bytes) => toServer.send(bytes));
    server.on('data', readServer);
  }
}
