import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { SUBJECTS } from '../../stack-api/wire.ts';
import { Flow } from './flow.ts';
import { NatsFrames } from './nats-frames.ts';
import type { Trouble } from './trouble.ts';

const LOOPBACK = '127.0.0.1';
const LIVE_PREFIX = SUBJECTS.live('');

/** A TCP proxy between one gateway and all the NATS servers. With no trouble it passes everything on unchanged. */
export class UpstreamLink {
  /** The gateway's name. */
  readonly name: string;
  readonly #servers: Server[] = [];
  /** Each open socket, with the flow that writes to it. */
  readonly #flows = new Map<Socket, Flow>();
  #trouble: Trouble | undefined;

  constructor(gatewayName: string) {
    this.name = gatewayName;
  }

  /** Gives the URLs that lead to these through the proxy. */
  open(natsUrls: readonly string[]): Promise<string[]> {
    return Promise.all(
      natsUrls.map(async (url) => {
        const server = createServer({ noDelay: true }, (gateway) => this.#join(gateway, new URL(url)));
        this.#servers.push(server);
        await once(server.listen(0, LOOPBACK), 'listening');
        return `nats://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
      }),
    );
  }

  impair(trouble: Trouble): void {
    this.#trouble = trouble;
  }

  mend(): void {
    const trouble = this.#trouble;
    this.#trouble = undefined;
    trouble?.end?.();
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
    for (const server of this.#servers.splice(0)) server.close();
    for (const socket of this.#flows.keys()) socket.destroy();
  }

  #join(gateway: Socket, { hostname, port }: URL): void {
    const nats = connect({ host: hostname, port: Number(port), noDelay: true });
    const toGateway = new Flow('toGateway', nats, gateway, () => this.#trouble);
    const toNats = new Flow('toNats', gateway, nats, () => this.#trouble);
    this.#flows.set(gateway, toGateway).set(nats, toNats);
    for (const socket of [gateway, nats]) {
      // The close that follows an error is what the other end is told of.
      socket.on('error', () => undefined).on('close', () => this.#flows.delete(socket));
    }
    gateway.on('data', (bytes) => toNats.send(bytes));
    // Frames are followed all the time, since a fault may begin in the middle of one.
    const frames = new NatsFrames();
    nats.on('data', (chunk) => {
      for (const { bytes, subject } of frames.read(chunk)) {
        const forward = (): void => toGateway.send(bytes);
        if (subject === undefined || this.#trouble?.handle === undefined) forward();
        else this.#trouble.handle({ isLive: subject.startsWith(LIVE_PREFIX), forward });
      }
    });
  }
}
