import type { Snapshot } from '../../contract/viewer.ts';
import { cacheCounter } from '../http/cache-mark.ts';
import type { CookieJars } from '../http/cookie-jars.ts';
import { headerLines, viewerLines } from '../http/request-head.ts';
import type { PlannedTarget } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { cachesByTopic, type DecodeCache } from '../reading/decode-cache.ts';
import type { MessageReader } from '../reading/message-reader.ts';
import type { TopicNames } from '../reading/topic-names.ts';
import { wordsIn } from '../reading/unreadable.ts';
import type { Dialer } from '../sockets/dialer.ts';
import type { Recorder } from '../tally/tally.ts';
import { compileHeaders, compileTemplate, type Placeholders } from '../template.ts';
import { type PoolLimits, RequestPool } from './request-pool.ts';
import type { Traced } from './trace.ts';
import type { WorkerClock } from './worker-clock.ts';

export interface SnapshotWaiter {
  isWanted(): boolean;
  /** `lagMs` is how much of the wait was this process's doing. */
  got(snapshot: Snapshot, lagMs: number): void;
  /** `words` are the body of the reply, if one came. */
  failed(cause: string, words?: string): void;
}

export interface SnapshotParts extends Traced {
  readonly viewerPlan: ViewerPlan;
  readonly clock: WorkerClock;
  readonly dialer: Dialer;
  readonly cookies: CookieJars;
  readonly placeholders: Placeholders<number>;
  readonly names: TopicNames;
  readonly reader: MessageReader;
  readonly recorder: Recorder;
}

/** Fetches and reads viewers' snapshots, and counts what the cache said of each. */
export class Snapshots {
  readonly #parts: SnapshotParts;
  readonly #cacheHeader: string;
  readonly #limits: PoolLimits;
  readonly #urls: ((viewer: number, topic: string) => string)[];
  readonly #headers: (viewer: number, topic: string) => Record<string, string>;
  readonly #pools = new Map<string, RequestPool>();
  readonly #cacheOf: (topic: number) => DecodeCache<Snapshot | undefined>;
  readonly #lastUrls: { text: string; url: URL; pool: RequestPool }[] = [];
  #atLeast = 0;

  constructor(target: PlannedTarget, timeoutMs: number, parts: SnapshotParts) {
    const snapshot = target.snapshot!;
    const placeholders = { ...parts.placeholders, atLeast: () => this.#atLeast };
    this.#parts = parts;
    this.#cacheOf = cachesByTopic(parts.viewerPlan.topic, { decode: parts.reader.snapshot.bind(parts.reader) });
    this.#cacheHeader = snapshot.cacheHeader.toLowerCase();
    this.#urls = snapshot.url.map((text) => compileTemplate(text, 'url', placeholders));
    this.#headers = compileHeaders(snapshot.headers, placeholders);
    const connections = Math.ceil(snapshot.connections / new Set(snapshot.url).size);
    this.#limits = { connections, maxBodyBytes: target.maxMessageSize, timeoutMs };
  }

  fetch(viewer: number, topic: number, atLeast: number, waiter: SnapshotWaiter): void {
    const { names, clock, recorder, trace, cookies } = this.#parts;
    const name = names.nameOf(topic);
    this.#atLeast = atLeast;
    const { url, pool } = this.#destination(viewer, name);
    pool.send({
      url,
      headerLines: viewerLines(headerLines(this.#headers(viewer, name)), cookies.header(viewer, url)),
      isWanted: waiter.isWanted,
      failed: waiter.failed,
      answered: (head, body, queuedMs, wireBytes) => {
        if (waiter.isWanted()) cookies.keep(viewer, url, head.values('set-cookie'));
        const snapshot = head.status === 200 ? this.#cacheOf(topic).get(body, 0, body.length) : undefined;
        const counter = cacheCounter(head.header(this.#cacheHeader));
        trace?.({ type: 'snapshot', viewer, text: body.toString(), sequence: snapshot?.sequence, counter });
        if (snapshot === undefined) {
          const cause = head.status === 200 ? 'no readable sequence at snapshot.sequence' : `HTTP ${head.status}`;
          waiter.failed(cause, wordsIn(body));
          return;
        }
        recorder.count(viewer, counter, clock.atMs, 1);
        recorder.count(viewer, 'bytes:snapshots', clock.atMs, wireBytes);
        if (waiter.isWanted()) waiter.got(snapshot, clock.lagMs + queuedMs);
      },
    });
  }

  sweep(nowMs: number): void {
    for (const pool of this.#pools.values()) pool.sweep(nowMs);
  }

  #destination(viewer: number, topic: string): { url: URL; pool: RequestPool } {
    const { viewerPlan, dialer, clock } = this.#parts;
    const endpoint = viewerPlan.endpoint[viewer]! % this.#urls.length;
    const text = this.#urls[endpoint]!(viewer, topic);
    if (this.#lastUrls[endpoint]?.text !== text) {
      const url = new URL(text);
      const pool = this.#pools.get(url.origin) ?? new RequestPool(dialer, clock, this.#limits);
      this.#pools.set(url.origin, pool);
      this.#lastUrls[endpoint] = { text, url, pool };
    }
    return this.#lastUrls[endpoint];
  }
}
