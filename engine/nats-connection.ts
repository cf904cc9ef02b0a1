import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../contract/errors.ts';
import { STAY_CONNECTED } from '../stack-api/wire.ts';

export const TIMEOUT_MS = 1000;
const RETRY_AFTER_MS = 100;

/** A frozen server keeps its sockets open and its port accepting. The engine leaves it in 1.5 s, and skips it in 1 s. */
export function connectAndStay(urls: string[]): Promise<NatsConnection> {
  return connect({ ...STAY_CONNECTED, name: 'engine', servers: urls, maxPingOut: 2, timeout: 1000 });
}

/** Tries until it works or the connection is closed for good, and logs each new reason for the wait. */
export async function retryUntilDone<Value>(nats: NatsConnection, attempt: () => Promise<Value>): Promise<Value> {
  let lastReason = '';
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (nats.isClosed()) throw error;
      const reason = messageOf(error);
      if (reason !== lastReason) console.error(`Waiting for the log: ${reason}`);
      lastReason = reason;
      await sleep(RETRY_AFTER_MS);
    }
  }
}
