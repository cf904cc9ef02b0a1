import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { messageOf } from '../../contract/errors.ts';
import { STREAM } from '../../engine/event-log.ts';
import { call } from '../../loadgen/http/call.ts';
import { isSuccess } from '../../loadgen/http/status.ts';
import { GATEWAY_PATHS } from '../../stack-api/wire.ts';

/** One election on NATS 2.9 takes up to 9 s, and a split vote starts another. */
const ELECTED_WITHIN_MS = 30_000;
const ANSWER_WITHIN_MS = 500;
const ASK_AGAIN_MS = 50;
const HEALTH_WITHIN_MS = 2000;

/** A workload with services has logs of its own beside the events', and each elects its leader by itself. */
type Logs = 'events' | 'all';

async function askLeaders(natsUrls: string[], logs: Logs): Promise<void> {
  const nats = await connect({ servers: natsUrls, reconnect: false, timeout: 4 * ANSWER_WITHIN_MS });
  try {
    const { streams } = await jetstreamManager(nats, { checkAPI: false, timeout: ANSWER_WITHIN_MS });
    for await (const stream of logs === 'all' ? streams.names() : [STREAM]) {
      const { cluster } = await streams.info(stream);
      if (natsUrls.length > 1 && !cluster?.leader) throw new Error(`${stream} has no leader`);
    }
  } finally {
    await nats.close();
  }
}

/**
 * Resolves once NATS serves the logs, which on a cluster can be seconds after its servers greet clients. It asks
 * NATS itself, so whatever the engine and the gateways need after that still counts as their recovery.
 */
export async function untilLogServes(natsUrls: string[], stopped: AbortSignal, logs: Logs): Promise<void> {
  const deadlineMs = performance.now() + ELECTED_WITHIN_MS;
  while (!stopped.aborted) {
    try {
      return await askLeaders(natsUrls, logs);
    } catch (error) {
      if (performance.now() > deadlineMs) throw new Error(`NATS does not serve the event log: ${messageOf(error)}`);
      await sleep(ASK_AGAIN_MS);
    }
  }
}

/** A service that is still rebuilding what a store lost says so on its health route. */
export async function areHealthy(origins: readonly string[]): Promise<boolean> {
  const asked = origins.map((origin) => call(origin + GATEWAY_PATHS.health, { timeoutMs: HEALTH_WITHIN_MS }));
  return (await Promise.all(asked)).every(({ status, failure }) => failure === undefined && isSuccess(status));
}
