import { setTimeout as sleep } from 'node:timers/promises';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  jetstreamManager,
  StorageType,
  type StreamConfig,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../contract/errors.ts';

export const TIMEOUT_MS = 1000;
const RETRY_AFTER_MS = 100;

export function managerOf(nats: NatsConnection): Promise<JetStreamManager> {
  return jetstreamManager(nats, { timeout: TIMEOUT_MS, checkAPI: false });
}

/** Creates a file-backed stream if there is none. Rejects while JetStream has no leader. */
export async function ensureStream(
  manager: JetStreamManager,
  config: Partial<StreamConfig> & { name: string },
): Promise<void> {
  try {
    await manager.streams.info(config.name);
  } catch (error) {
    if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
    await manager.streams.add({ storage: StorageType.File, ...config });
  }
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
