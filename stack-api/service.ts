/** The plumbing that the bundled system offers a workload's services. `docs/adding-a-workload.md` describes it for people. */

import type { Redis } from 'ioredis';
import type { z } from 'zod';
import type { RecordCheck } from '../contract/driver.ts';
import type { Rules } from './rules.ts';
import type { Submission } from './wire.ts';

export interface RouteRequest {
  /** The `:name` parts of the route's path, as they were sent. */
  readonly params: Readonly<Record<string, string>>;
  readonly query: URLSearchParams;
  /** Reads the JSON body. Rejects, for a 4xx that names the field, if it does not fit. */
  body<Body>(schema: z.ZodType<Body>): Promise<Body>;
}

/** What it gives is sent as JSON with 200. It throws a `Rejection` for any other status. */
export type Route = (request: RouteRequest) => unknown;

export interface LogEntry<Value> {
  /** Positions count from 1, with no gaps. */
  readonly position: number;
  readonly value: Value;
}

/** Gets each entry in order, and the next batch only once it has resolved. */
export type BatchHandler<Value> = (entries: readonly LogEntry<Value>[]) => void | Promise<void>;

export interface LogReader<Value> {
  /** Reads from after a position to where the log ended at the call, and gives that end. */
  replay(after: number, handle: BatchHandler<Value>): Promise<number>;
}

/** A file-backed JetStream stream of JSON values. While it cannot be reached, calls reject and routes answer 503. */
export interface Log<Value> extends LogReader<Value> {
  /**
   * An `id` that was appended in the last two minutes is not appended again, and gets its first position. If NATS has
   * kept the id and lost the entry, the call rejects.
   */
  append(value: Value, id?: string): Promise<{ position: number; isRepeat: boolean }>;
  /**
   * Follows the log through a durable consumer, and resolves once it has caught up. A batch that throws is tried
   * again. Acknowledgements trail by a second, so after a crash at least the last second's entries come again.
   * `gatherMs` is how long entries are left to gather into a batch.
   */
  consume(consumer: string, handle: BatchHandler<Value>, gatherMs?: number): Promise<void>;
}

/** Small JSON values that outlive any crash. Keys hold letters, digits, `-` and `_`. */
export interface Store {
  get<Value>(key: string): Promise<Value | undefined>;
  put(key: string, value: unknown): Promise<void>;
}

/** What viewers watch. Each event is logged, folded and sent to the gateways, and snapshots are served from the fold. */
export interface LiveTopics<State> {
  /** Runs in turn with the topic's other submissions, through `Rules.admit`, and gives the event's sequence. */
  submit(topic: string, submission: Submission & { sentAt: number }): Promise<number>;
  state(topic: string): State;
  head(topic: string): number;
}

export interface ServiceHost {
  /** `path` is exact but for parts such as `:id`. */
  route(method: 'GET' | 'POST' | 'PUT' | 'DELETE', path: string, route: Route): void;
  /** The log is created on first use. A name holds letters, digits, `-` and `_`. */
  log<Value>(name: string): Promise<Log<Value>>;
  store(): Promise<Store>;
  /** Rebuilds the topics from their log. Only one service of a workload may call it, and only once. */
  openTopics<State, Data>(rules: Rules<State, Data>): Promise<LiveTopics<State>>;
  /** Gives a client that reconnects for ever. While Redis is away commands reject at once, until `ready` is emitted. */
  redis(): Promise<Redis>;
  /** The HTTP origin of one of the workload's services. */
  urlOf(service: string): string;
  /** Runs a task at each multiple of the period on the wall clock, never two at once. One that throws is logged. */
  every(periodMs: number, task: (dueAtEpochMs: number) => void | Promise<void>): void;
  /** Counts accepted input events, which `amplification` is measured against. */
  countInputs(count: number): void;
  readonly record: RecordCheck;
}
