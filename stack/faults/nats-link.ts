import type { FaultCatalog } from '../../faults/fault-kind.ts';
import type { Link } from '../../faults/link.ts';
import type { Impairment } from '../../faults/proxy/impairment.ts';
import { TcpProxy } from '../../faults/proxy/tcp-proxy.ts';
import { SUBJECTS } from '../../stack-api/wire.ts';
import { LOOPBACK } from '../processes/ports.ts';
import { natsFrameReader } from './nats-frames.ts';

const LIVE_PREFIX = SUBJECTS.live('');

/** What a scenario calls the links from the gateways to NATS. */
export const UPSTREAM = 'upstream';

/** One whole NATS message on its way to a gateway. */
export interface PassingMessage {
  /** Whether it is an event, and not the reply to a request. */
  readonly isLive: boolean;
  /** Sends it on. Each call sends one copy. */
  forward(): void;
}

export interface MessageImpairment extends Impairment {
  /** Decides what becomes of a message. */
  handle?(message: PassingMessage): void;
}

/** The link from one gateway to all the NATS servers, which lets a fault act on whole messages. */
export class NatsLink extends TcpProxy implements Link {
  readonly route: string = UPSTREAM;
  readonly client: Link['client'];

  constructor(gatewayName: string, { kinds }: FaultCatalog) {
    super(kinds);
    this.client = { name: gatewayName, kind: 'gateway' };
  }

  /** Gives the URLs that lead to these through the proxy. */
  open(natsUrls: readonly string[]): Promise<string[]> {
    return Promise.all(
      natsUrls.map(async (url) => {
        const to = { host: LOOPBACK, port: Number(new URL(url).port) };
        return `nats://${LOOPBACK}:${await this.listen({ host: LOOPBACK, port: 0 }, (client) => this.join(client, to))}`;
      }),
    );
  }

  protected override serverReader(send: (bytes: Buffer) => void): (chunk: Buffer) => void {
    // Frames are followed all the time, since a fault may begin in the middle of one.
    const framesIn = natsFrameReader();
    return (chunk) => {
      for (const { bytes, subject } of framesIn(chunk)) {
        const impairment: MessageImpairment | undefined = this.traffic.impairment;
        if (subject === undefined || impairment?.handle === undefined) send(bytes);
        else impairment.handle({ isLive: subject.startsWith(LIVE_PREFIX), forward: () => send(bytes) });
      }
    };
  }
}
