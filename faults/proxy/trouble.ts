export type Direction = 'toGateway' | 'toNats';

/** The oldest bytes that wait to cross the link. The end of a connection counts as one byte. */
export interface Waiting {
  readonly direction: Direction;
  readonly bytes: number;
  readonly waitedMs: number;
}

/** One whole NATS message on its way to a gateway. */
export interface PassingMessage {
  /** An event, and not the reply to a request. */
  readonly isLive: boolean;
  /** Sends it on. Each call sends one copy. */
  forward(): void;
}

/** What is wrong with one link. */
export interface Trouble {
  /** How many of the waiting bytes may cross now. It is asked again every few milliseconds about the rest. */
  admit?(waiting: Waiting): number;
  /** How much may wait before the sender feels it. Nothing, by default. */
  readonly inFlightBytes?: number;
  /** Decides what becomes of a message. */
  handle?(message: PassingMessage): void;
  /** Lets go of whatever it holds. */
  end?(): void;
  /** Whether it has done what it is for. */
  readonly hasActed: boolean;
}
