/** What the bundled system says on its sockets. `docs/bundled/overview.md` describes it for people. */

/** Topics become NATS subject tokens and header values. */
export const TOPIC_PATTERN = /^[A-Za-z0-9_-]{1,64}$/;

/** The most topics that one viewer may hold. */
export const MAX_SUBSCRIPTIONS = 32;

/** Paths on a gateway. Each is exact, and a query is ignored. */
export const GATEWAY_PATHS = {
  stream: '/live',
  snapshot: '/snapshot',
  health: '/health',
  metrics: '/metrics',
} as const;

export const SNAPSHOT_HEADERS = {
  topic: 'x-topic',
  /** The oldest `throughSequence` that is of use to the caller. */
  atLeast: 'x-at-least',
  /** In the reply: `MISS` on the one request that caused a fetch from the engine, and `HIT` on all others. */
  cache: 'x-cache',
} as const;

/** Paths on the engine. `GET /health` and `GET /metrics` are as on a gateway. */
export const ENGINE_PATHS = {
  /** POST a `Submission`, and get a `Receipt`. GET gives the topic's `WireEvent`s, read afresh from the log. */
  events: (topic: string): string => `/topics/${topic}/events`,
  snapshot: (topic: string): string => `/topics/${topic}/snapshot`,
  /** On every service: the workload's routes, each as `METHOD /path`. */
  routes: '/routes',
} as const;

export const SUBJECTS = {
  /** Each `WireEvent`, once it is in the log, as the very bytes that viewers get. */
  live: (topic: string): string => `live.${topic}`,
  /** Request with no body; the reply is a `WireSnapshot`. */
  snapshot: (topic: string): string => `snapshot.${topic}`,
  /** Request with a `CatchUpRequest`; the reply is a `CatchUpReply`. */
  catchUp: 'catch-up',
} as const;

/** From a viewer. `viewer` is any label of the client's choosing, and comes back in eviction reports. */
export interface SubscribeMessage {
  type: 'subscribe';
  topic: string;
  viewer?: string;
}

/** From a viewer. It has no reply, and one for a topic that the viewer does not hold is passed over. */
export interface UnsubscribeMessage {
  type: 'unsubscribe';
  topic: string;
}

/** From a viewer that wants to tell a quiet topic from a broken system. The reply is a `StatusMessage`. */
export interface AskStatusMessage {
  type: 'status';
}

/** To a viewer, behind all the events that were sent to it before. */
export interface StatusMessage {
  type: 'status';
  /** Whether the engine has lately answered the gateway, which lacks no event of the viewer's topics. */
  upToDate: boolean;
}

/** To a viewer. Every event after `head` follows, once and in order. */
export interface SubscribedMessage {
  type: 'subscribed';
  topic: string;
  head: number;
}

export interface Submission<Data = unknown> {
  /** A submission that repeats an id is applied once, and gets the first one's receipt. */
  id: string;
  /** Epoch milliseconds. The time of arrival, when left out. */
  sentAt?: number;
  data: Data;
  /** Passed on to viewers, to test with large messages. */
  padding?: string;
}

export interface Receipt {
  sequence: number;
}

/** Sequences are dense for each topic, from 1. */
export interface WireEvent<Data = unknown> {
  type: 'event';
  topic: string;
  sequence: number;
  sentAt: number;
  data: Data;
  padding?: string;
}

/** A topic with no events has a snapshot too, through sequence 0. */
export interface WireSnapshot<State = unknown> {
  topic: string;
  throughSequence: number;
  state: State;
}

/** For each topic, the newest sequence that the gateway has, or null to learn the head and nothing else. */
export type CatchUpRequest = Record<string, number | null>;

/**
 * An entry for each topic that was null or is behind. `events` are the JSON texts that follow the gateway's sequence,
 * in order. They stop short of `head` when the reply is full or the log must be read, and the gateway then asks again.
 */
export type CatchUpReply = Record<string, { head: number; events: string[] }>;

/** A client should come back after a code from 4000 to 4099, and should not after one from 4100. */
export const CLOSE_CODES = { restarting: 4000, tooSlow: 4001, badMessage: 4100 } as const;

/** The options with which the engine and the gateways connect to NATS. The client's defaults give up after ten tries. */
export const STAY_CONNECTED = {
  waitOnFirstConnect: true,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 100,
  reconnectJitter: 100,
  pingInterval: 500,
  // The given URLs may be fault proxies, which the addresses that a cluster advertises would bypass.
  ignoreClusterUpdates: true,
  // Each request would otherwise capture stack traces, in case it fails.
  noAsyncTraces: true,
} as const;
