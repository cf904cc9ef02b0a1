import type { FailureDetails } from '../../contract/protocol.ts';

/** The server broke its protocol or a limit. Failures are counted by the message, so it is a few fixed words. */
export class ProtocolError extends Error {
  readonly how: FailureDetails | undefined;

  constructor(cause: string, how?: FailureDetails) {
    super(cause);
    this.how = how;
  }
}
