import type { Impairment } from '../../faults/proxy/impairment.ts';
import { Link } from '../../faults/proxy/link.ts';
import { SUBJECTS } from '../../stack-api/wire.ts';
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
export class NatsLink extends Link {
  declare protected impairment: MessageImpairment | undefined;

  constructor(gatewayName: string) {
    super(gatewayName, 'gateway', UPSTREAM);
  }

  protected override serverReader(send: (bytes: Buffer) => void): (chunk: Buffer) => void {
    // Frames are followed all the time, since a fault may begin in the middle of one.
    const framesIn = natsFrameReader();
    return (chunk) => {
      for (const { bytes, subject } of framesIn(chunk)) {
        if (subject === undefined || this.impairment?.handle === undefined) send(bytes);
        else this.impairment.handle({ isLive: subject.startsWith(LIVE_PREFIX), forward: () => send(bytes) });
      }
    };
  }
}
