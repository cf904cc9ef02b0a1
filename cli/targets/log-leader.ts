import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { messageOf } from '../../contract/errors.ts';
import { STREAM } from '../../engine/event-log.ts';

/** One election on NATS 2.9 takes up to 9 s, and a split vote starts another. */
const ELECTED_WITHIN_MS = 30_000;
const ANSWER_WITHIN_MS = 500;
const ASK_AGAIN_MS = 50;

async function askLeader(natsUrls: string[]): Promise<void> {
  const nats = await connect({ servers: natsUrls, reconnect: false, timeout: 4 * ANSWER_WITHIN_MS });
  try {
    const { streams } = await jetstreamManager(nats, { checkAPI: false, timeout: ANSWER_WITHIN_MS });
    const { cluster } = await streams.info(STREAM);
    if (natsUrls.length > 1 && !cluster?.leader) throw new Error('it has no leader');
  } finally {
    await nats.close();
  }
}

/**
 * Resolves once NATS serves the event log, which on a cluster can be seconds after its servers greet clients. It asks
 * NATS itself, so whatever the engine and the gateways need after that still counts as their recovery.
 */
export async function untilLogServes(natsUrls: string[], stopped: AbortSignal): Promise<void> {
  const deadlineMs = performance.now() + ELECTED_WITHIN_MS;
  while (!stopped.aborted) {
    try {
      return await askLeader(natsUrls);
    } catch (error) {
      if (performance.now() > deadlineMs) throw new Error(`NATS does not serve the event log: ${messageOf(error)}`);
      await sleep(ASK_AGAIN_MS);
    }
  }
}
