import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { STAY_CONNECTED, SUBJECTS, type WireSnapshot } from '../stack-api/wire.ts';
import type { CachedSnapshot } from '../stack-api/workload.ts';

const SNAPSHOT_REQUEST = { attempts: 4, repeatAfterMs: 400, timeoutMs: 1500 } as const;

/** The gateway's link to NATS, which it never gives up on. */
export class Upstream extends EventEmitter<{ reconnect: [] }> {
  readonly nats: NatsConnection;
  #isConnected = true;

  /** Waits for as long as NATS is away. */
  static async connect(urls: readonly string[]): Promise<Upstream> {
    // A frozen server is left after 2 s. The client counts pings and not time, so its own stall costs one at most.
    return new Upstream(await connect({ ...STAY_CONNECTED, servers: [...urls], maxPingOut: 3, timeout: 2000 }));
  }

  private constructor(nats: NatsConnection) {
    super();
    this.nats = nats;
    void this.#followStatus();
  }

  get isConnected(): boolean {
    return this.#isConnected;
  }

  async fetchSnapshot(topic: string): Promise<CachedSnapshot> {
    const reply = await this.#requestUntilAnswered(SUBJECTS.snapshot(topic));
    const { throughSequence } = reply.json<WireSnapshot>();
    if (!Number.isSafeInteger(throughSequence)) throw new Error('the engine did not answer with a snapshot');
    return { throughSequence, body: Buffer.from(reply.data) };
  }

  /** The link may have dropped a request or may only be slow, so a repeat does not cancel those before it. */
  async #requestUntilAnswered(subject: string): Promise<Msg> {
    const { attempts, repeatAfterMs, timeoutMs } = SNAPSHOT_REQUEST;
    const requests: Promise<Msg>[] = [];
    for (;;) {
      if (!this.#isConnected) throw new Error('NATS is away');
      requests.push(this.nats.request(subject, undefined, { timeout: timeoutMs }));
      const first = Promise.any(requests);
      if (requests.length === attempts) return first;
      const reply = await Promise.race([first, sleep(repeatAfterMs, undefined, { ref: false })]);
      if (reply) return reply;
    }
  }

  async #followStatus(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type !== 'disconnect' && type !== 'reconnect') continue;
      this.#isConnected = type === 'reconnect';
      if (this.#isConnected) this.emit('reconnect');
    }
    this.#isConnected = false;
  }
}
