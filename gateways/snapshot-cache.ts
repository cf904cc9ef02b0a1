import { setTimeout as sleep } from 'node:timers/promises';
import type { CachedSnapshot, SnapshotOrigin, SnapshotSource } from '../stack-api/workload.ts';

/** The caller needs a sequence that the origin has not reached. */
export class SnapshotAhead extends Error {}

export interface CacheSettings {
  readonly timeToLiveMs: number;
  /** The wait after a refill that failed or fell short, which bounds the fetches that hopeless requests can cause. */
  readonly coolDownMs: number;
  readonly maxTopics: number;
  nowMs(): number;
}

export const CACHE_LIFE_MS = 1000;

const USUAL: CacheSettings = {
  timeToLiveMs: CACHE_LIFE_MS,
  coolDownMs: 200,
  maxTopics: 10_000,
  nowMs: () => performance.now(),
};

type Answer = Awaited<ReturnType<SnapshotSource>>;

interface Entry {
  /** `hit` is shared, so that a hit allocates nothing. */
  cached?: { readonly throughSequence: number; readonly expiresAtMs: number; readonly hit: Promise<Answer> };
  refill?: Promise<CachedSnapshot> | undefined;
  coolUntilMs: number;
}

/**
 * Keeps each topic's snapshot for a short time, with one refill in flight. New events do not invalidate it: a viewer
 * has those from its stream, and says so with `atLeast` when it does need a newer one.
 */
export function snapshotCache(origin: SnapshotOrigin, overrides: Partial<CacheSettings> = {}): SnapshotSource {
  const { timeToLiveMs, coolDownMs, maxTopics, nowMs } = { ...USUAL, ...overrides };
  /** In the order of their last refill. */
  const entries = new Map<string, Entry>();

  function keep(topic: string, entry: Entry): void {
    entries.delete(topic);
    for (const [oldest, { refill }] of entries) {
      if (entries.size < maxTopics) break;
      if (!refill) entries.delete(oldest);
    }
    if (entries.size >= maxTopics) throw new Error('too many topics are being fetched');
    entries.set(topic, entry);
  }

  async function refill(topic: string, entry: Entry, atLeast: number): Promise<CachedSnapshot> {
    const waitMs = entry.coolUntilMs - nowMs();
    if (waitMs > 0) await sleep(waitMs);
    let wasUseful = false;
    try {
      const snapshot = await origin(topic);
      const { throughSequence } = snapshot;
      const hit = Promise.resolve({ snapshot, fetched: false });
      entry.cached = { throughSequence, expiresAtMs: nowMs() + timeToLiveMs, hit };
      wasUseful = throughSequence >= atLeast;
      return snapshot;
    } finally {
      if (!wasUseful) entry.coolUntilMs = nowMs() + coolDownMs;
    }
  }

  async function awaitRefill(topic: string, entry: Entry, atLeast: number): Promise<Answer> {
    // A refill that began before this request may predate the sequence that it needs. The next one cannot.
    const earlier = entry.refill && (await entry.refill);
    if (earlier && earlier.throughSequence >= atLeast) return { snapshot: earlier, fetched: false };
    const fetched = entry.refill === undefined;
    if (entry.refill === undefined) {
      keep(topic, entry);
      entry.refill = refill(topic, entry, atLeast).finally(() => {
        entry.refill = undefined;
      });
    }
    const snapshot = await entry.refill;
    if (snapshot.throughSequence >= atLeast) return { snapshot, fetched };
    throw new SnapshotAhead(`${topic} has only reached sequence ${snapshot.throughSequence}`);
  }

  return (topic, atLeast) => {
    const entry = entries.get(topic) ?? { coolUntilMs: 0 };
    const { cached } = entry;
    const isHit = cached && cached.throughSequence >= atLeast && nowMs() < cached.expiresAtMs;
    return isHit ? cached.hit : awaitRefill(topic, entry, atLeast);
  };
}
