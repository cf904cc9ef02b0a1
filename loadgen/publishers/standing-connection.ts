import { causeOf, PublishError } from './cause.ts';
import type { PublishOutcome } from './publisher.ts';

/** One connection, which neither reconnects nor sends anything again by itself. */
export interface Connection {
  /** Writes before it returns, so that calls keep their order. A rejection means that the fate is unknown. */
  send(topic: string, body: string): Promise<PublishOutcome>;
  ping(): Promise<unknown>;
  /** Set where a late reply would be taken for the next publish's, so that a timeout must end the connection. */
  readonly matchesRepliesByOrder?: boolean;
  /** Resolves once it has ended, for any reason. */
  readonly ended: Promise<unknown>;
  end(): void;
}

const RECONNECT_MS = 250;

/** Keeps a connection up. While it is away publishes are refused, since one sent late would be out of order. */
export class StandingConnection {
  /** Resolves when the first attempt is over, with its error if it failed. */
  readonly opened: Promise<unknown>;
  private readonly connect: () => Promise<Connection>;
  private readonly timeoutMs: number;
  private readonly waiting = new Set<(error: Error) => void>();
  private connection: Connection | undefined;
  private retry: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(connect: () => Promise<Connection>, timeoutMs: number) {
    this.connect = connect;
    this.timeoutMs = timeoutMs;
    this.opened = this.attempt();
  }

  async send(topic: string, body: string): Promise<PublishOutcome> {
    await this.opened;
    const { connection } = this;
    if (connection === undefined) return { fate: 'refused', cause: 'not connected' };
    try {
      return await this.bounded(connection, connection.send(topic, body));
    } catch (error) {
      return { fate: 'unknown', cause: causeOf(error) };
    }
  }

  async roundTripMs(): Promise<number> {
    const { connection } = this;
    if (connection === undefined) throw new PublishError('not connected');
    const startMs = performance.now();
    await this.bounded(connection, connection.ping());
    return performance.now() - startMs;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retry);
    if (this.connection !== undefined) this.drop(this.connection);
  }

  private async attempt(): Promise<unknown> {
    try {
      const connection = await this.connect();
      this.connection = connection;
      void connection.ended.then(() => this.drop(connection));
      if (this.isClosed) this.drop(connection);
      return undefined;
    } catch (error) {
      this.retryLater();
      return error;
    }
  }

  private drop(connection: Connection): void {
    if (this.connection !== connection) return;
    this.connection = undefined;
    connection.end();
    // An answer that came in with the close is still on its way through the library's promises.
    const waiting = [...this.waiting];
    setImmediate(() => {
      for (const reject of waiting) reject(new PublishError('connection lost'));
    });
    this.retryLater();
  }

  private retryLater(): void {
    if (!this.isClosed) this.retry = setTimeout(() => void this.attempt(), RECONNECT_MS);
  }

  /** Rejects at the timeout, or when the connection is lost. */
  private async bounded<T>(connection: Connection, answer: Promise<T>): Promise<T> {
    let giveUp!: (error: Error) => void;
    const abandoned = new Promise<never>((_, reject) => {
      giveUp = reject;
    });
    const timer = setTimeout(() => {
      giveUp(new PublishError('timeout'));
      if (connection.matchesRepliesByOrder) this.drop(connection);
    }, this.timeoutMs);
    this.waiting.add(giveUp);
    try {
      return await Promise.race([answer, abandoned]);
    } finally {
      clearTimeout(timer);
      this.waiting.delete(giveUp);
    }
  }
}
