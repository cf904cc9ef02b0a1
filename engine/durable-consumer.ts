import { setTimeout as sleep } from 'node:timers/promises';
import { AckPolicy, type JetStreamManager, type JsMsg } from '@nats-io/jetstream';
import { type NatsConnection, nanos } from '@nats-io/transport-node';
import type { BatchHandler, LogEntry } from '../stack-api/service.ts';
import { retryUntilDone } from './nats-connection.ts';
import { replay } from './replay.ts';

/** One acknowledgement covers all before it, so one a second is enough. */
const ACK_AFTER_MS = 1000;
const REDELIVER_AFTER_MS = 5000;
const MAX_UNACKNOWLEDGED = 200_000;
/**
 * NATS 2.9 silently drops a pull if an entry comes just as it expires, and the consumer then stalls until it has missed
 * two heartbeats. So a pull lasts long enough never to expire, and heartbeats detect one that was lost.
 */
const PULL_LASTS_MS = 3_600_000;
const HEARTBEAT_MS = 1000;

export interface ConsumerOptions<Value> {
  readonly stream: string;
  readonly name: string;
  readonly handle: BatchHandler<Value>;
  readonly gatherMs: number;
}

/**
 * Follows a stream until the connection closes, and resolves once it has caught up. JetStream redelivers old entries
 * after newer ones, so entries that are missing are read from the stream, and the handler never sees a gap.
 */
export async function consumeDurably<Value>(
  nats: NatsConnection,
  manager: JetStreamManager,
  { stream, name, handle, gatherMs }: ConsumerOptions<Value>,
): Promise<void> {
  const info = await retryUntilDone(nats, () =>
    manager.consumers.add(stream, {
      durable_name: name,
      ack_policy: AckPolicy.All,
      ack_wait: nanos(REDELIVER_AFTER_MS),
      max_ack_pending: MAX_UNACKNOWLEDGED,
    }),
  );
  let through = info.ack_floor.stream_seq;
  const arrived: JsMsg[] = [];
  let isWorking = false;
  let isAckDue = false;

  async function handOn(entries: readonly LogEntry<Value>[]): Promise<void> {
    await retryUntilDone(nats, async () => handle(entries));
    through += entries.length;
  }

  const catchUp = (): Promise<number> => retryUntilDone(nats, () => replay(manager, stream, through, handOn));

  function acknowledgeLater(message: JsMsg): void {
    if (isAckDue) return;
    isAckDue = true;
    setTimeout(() => {
      isAckDue = false;
      if (!nats.isClosed()) message.ack();
    }, ACK_AFTER_MS).unref();
  }

  async function work(): Promise<void> {
    isWorking = true;
    while (arrived.length > 0) {
      if (gatherMs > 0) await sleep(gatherMs);
      const messages = arrived.splice(0);
      const newest = messages.reduce((a, b) => (b.seq > a.seq ? b : a));
      const entries: LogEntry<Value>[] = [];
      for (const message of messages)
        if (message.seq === through + entries.length + 1)
          entries.push({ position: message.seq, value: message.json<Value>() });
      if (entries.length > 0) await handOn(entries);
      if (newest.seq > through) await catchUp();
      acknowledgeLater(newest);
    }
    isWorking = false;
  }

  await catchUp();
  const consumer = manager.jetstream().consumers.getConsumerFromInfo(info);
  await consumer.consume({
    max_messages: 1000,
    expires: PULL_LASTS_MS,
    idle_heartbeat: HEARTBEAT_MS,
    // Otherwise a failed attempt to resume waits for as long as a pull lasts.
    bind: true,
    callback(message) {
      arrived.push(message);
      if (isWorking) return;
      work().catch((error: unknown) => {
        if (!nats.isClosed()) throw error;
      });
    },
  });
}
