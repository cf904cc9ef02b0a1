import { once } from 'node:events';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  jetstreamManager,
  StorageType,
  type StreamConfig,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Redis } from 'ioredis';
import type { Log, Store } from '../stack-api/service.ts';
import type { WireEvent } from '../stack-api/wire.ts';
import { consumeDurably } from './durable-consumer.ts';
import { type Entry, follows, STREAM } from './event-log.ts';
import { LogUnavailable, orUnavailable } from './log-unavailable.ts';
import { connectAndStay, retryUntilDone, TIMEOUT_MS } from './nats-connection.ts';
import { replay } from './replay.ts';

const STORE = 'STORE';
/** This is long enough for a busy machine. A caller that would wait longer is better off asking again. */
const WRITE_TIMEOUT_MS = 5000;

export interface StorageAddresses {
  readonly natsUrls: string[];
  readonly replicas: number;
  readonly redisUrl?: string | undefined;
}

/** One process's connections to the system's logs, its store and Redis. Services and audits both use it. */
export class Storage {
  readonly nats: NatsConnection;
  readonly manager: JetStreamManager;
  readonly #addresses: StorageAddresses;
  #redis: Promise<Redis> | undefined;

  /** Waits for as long as NATS is away. */
  static async connect(addresses: StorageAddresses): Promise<Storage> {
    const nats = await connectAndStay(addresses.natsUrls);
    return new Storage(nats, await jetstreamManager(nats, { timeout: TIMEOUT_MS, checkAPI: false }), addresses);
  }

  private constructor(nats: NatsConnection, manager: JetStreamManager, addresses: StorageAddresses) {
    this.nats = nats;
    this.manager = manager;
    this.#addresses = addresses;
  }

  async log<Value>(name: string): Promise<Log<Value>> {
    const { nats, manager } = this;
    const [stream, subject] = [`LOG-${name}`, `logs.${name}`];
    await this.ensureStream({ name: stream, subjects: [subject] });
    const client = manager.jetstream();
    return {
      async append(value, id) {
        const options = { msgID: id, timeout: WRITE_TIMEOUT_MS };
        const ack = await orUnavailable(client.publish(subject, JSON.stringify(value), options));
        if (ack.duplicate && (await idAt(manager, stream, ack.seq)) !== id?.trim())
          throw new LogUnavailable(`${stream} knows this id, but does not hold its entry`);
        return { position: ack.seq, isRepeat: ack.duplicate };
      },
      replay: (after, handle) => replay(manager, stream, after, handle),
      consume: (consumer, handle, gatherMs = 0) =>
        consumeDurably(nats, manager, { stream, name: consumer, handle, gatherMs }),
    };
  }

  async store(): Promise<Store> {
    const { nats, manager } = this;
    await this.ensureStream({ name: STORE, subjects: ['store.*'], max_msgs_per_subject: 1 });
    const client = manager.jetstream();
    return {
      async get<Value>(key: string) {
        const message = await retryUntilDone(nats, () =>
          manager.streams.getMessage(STORE, { last_by_subj: `store.${key}` }),
        );
        return message?.json<Value>();
      },
      async put(key, value) {
        await orUnavailable(client.publish(`store.${key}`, JSON.stringify(value), { timeout: WRITE_TIMEOUT_MS }));
      },
    };
  }

  /** Adds to each topic's list what its log has past a position, and gives the position to go on from. */
  readTopics(after: number, events: Map<string, WireEvent[]>): Promise<number> {
    return replay<Entry>(this.manager, STREAM, after, (entries) => {
      for (const { value } of entries) {
        const list = events.get(value.event.topic) ?? [];
        events.set(value.event.topic, list);
        if (follows(list.length, value)) list.push(value.event);
      }
    });
  }

  redis(): Promise<Redis> {
    this.#redis ??= connectRedis(this.#addresses.redisUrl);
    return this.#redis;
  }

  async close(): Promise<void> {
    this.#redis?.then(
      (redis) => redis.disconnect(),
      () => undefined,
    );
    await this.nats.close();
  }

  /** Creates a file-backed stream if there is none. It waits for as long as JetStream has no leader. */
  ensureStream(config: Partial<StreamConfig> & { name: string }): Promise<unknown> {
    const { streams } = this.manager;
    return retryUntilDone(this.nats, () =>
      streams.info(config.name).catch((error: unknown) => {
        if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
        return streams.add({ storage: StorageType.File, ...config, num_replicas: this.#addresses.replicas });
      }),
    );
  }
}

/** Before NATS 2.11 a cluster calls an append a duplicate, at position 0, while the first is in flight or after losing it. */
async function idAt(manager: JetStreamManager, stream: string, position: number): Promise<string | undefined> {
  if (position === 0) return undefined;
  const message = await orUnavailable(manager.streams.getMessage(stream, { seq: position }));
  return message?.header.get('Nats-Msg-Id');
}

async function connectRedis(url: string | undefined): Promise<Redis> {
  if (url === undefined) throw new Error('There is no Redis, because the workload does not set needsRedis.');
  const { Redis } = await import('ioredis');
  const redis = new Redis(url, {
    enableAutoPipelining: true,
    // A restarted Redis is empty, so a command that waited for it would run against data that is not rebuilt yet.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    retryStrategy: () => 100,
  });
  // Each command that the outage touches rejects by itself.
  redis.on('error', () => undefined);
  while (redis.status !== 'ready') await once(redis, 'ready').catch(() => undefined);
  return redis;
}
