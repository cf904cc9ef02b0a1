import { AckPolicy, DeliverPolicy, type JetStreamManager } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import type { BatchHandler, LogEntry } from '../stack-api/service.ts';
import { LogUnavailable, orUnavailable } from './log-unavailable.ts';

const BATCH = 1000;

const FETCH_TIMEOUT_MS = 2000;

/**
 * Hands on a stream's entries from after a position to where it ends now, and gives that end. It rejects at a gap or
 * a silence, where an ordered consumer would stall for most of a minute.
 */
export async function replay<Value>(
  manager: JetStreamManager,
  stream: string,
  after: number,
  handle: BatchHandler<Value>,
): Promise<number> {
  const end = (await orUnavailable(manager.streams.info(stream))).state.last_seq;
  if (end <= after) return end;
  const info = await orUnavailable(
    manager.consumers.add(stream, {
      ack_policy: AckPolicy.None,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: after + 1,
      inactive_threshold: nanos(60_000),
      mem_storage: true,
      num_replicas: 1,
    }),
  );
  const consumer = manager.jetstream().consumers.getConsumerFromInfo(info);

  async function fetchAfter(position: number): Promise<LogEntry<Value>[]> {
    const entries: LogEntry<Value>[] = [];
    const messages = await consumer.fetch({ max_messages: Math.min(BATCH, end - position), expires: FETCH_TIMEOUT_MS });
    for await (const message of messages) entries.push({ position: message.seq, value: message.json<Value>() });
    return entries;
  }

  try {
    for (let position = after; position < end; ) {
      const entries = await orUnavailable(fetchAfter(position));
      if (entries.at(-1)?.position !== position + entries.length)
        throw new LogUnavailable(`${stream} did not give what follows position ${position}`);
      await handle(entries);
      position += entries.length;
    }
    return end;
  } finally {
    // The server drops an inactive consumer by itself if this fails.
    consumer.delete().catch(() => undefined);
  }
}
