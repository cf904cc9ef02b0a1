import { formatCount } from '../../contract/format.ts';
import type { Model } from './model.ts';
import type { ViewerBatch } from './viewer-batch.ts';
import { WorkQueue } from './work-queue.ts';

/** The listen backlog: the most connections that a gateway can find waiting. */
const ACCEPTS_PER_TURN = 512;
/** With up to this many gateways, each has figures of its own, as in a real run. */
const MOST_NAMED = 8;

/** Gateways that the same faults strike, and that so behave alike. They are modelled as one, whatever their number. */
export class Pool {
  readonly index: number;
  readonly name: string;
  readonly gateways: readonly number[];
  readonly queue: WorkQueue;
  /** The batches are in the order that they connected, which is the order that events are sent in. */
  readonly members = new Set<ViewerBatch>();
  isUp = true;
  /** The next event whose fan-out has not begun. */
  nextEvent = 0;
  #cache = { through: -1, readyAtMs: 0, expiresAtMs: 0, missesLeft: 0 };

  constructor(index: number, gateways: readonly number[]) {
    this.index = index;
    this.name = nameOf(gateways);
    this.gateways = gateways;
    this.queue = new WorkQueue(gateways.length, ACCEPTS_PER_TURN);
  }

  /**
   * Asks the snapshot cache, for some viewers who need the events before `atLeast`. A refill is one miss on each of
   * the gateways, and all who come while it is in flight wait for it.
   */
  askCache(
    viewers: number,
    atLeast: number,
    nowMs: number,
    times: { readonly refillMs: number; readonly lifeMs: number },
  ): { misses: number; readyAtMs: number } {
    if (this.#cache.through < atLeast || nowMs >= this.#cache.expiresAtMs) {
      const readyAtMs = nowMs + times.refillMs;
      const through = Math.max(atLeast, this.nextEvent);
      this.#cache = { through, readyAtMs, expiresAtMs: readyAtMs + times.lifeMs, missesLeft: this.gateways.length };
    }
    const misses = Math.min(viewers, this.#cache.missesLeft);
    this.#cache.missesLeft -= misses;
    return { misses, readyAtMs: this.#cache.readyAtMs };
  }
}

export function nameOf(gateways: readonly number[]): string {
  const first = `gateway-${gateways[0]! + 1}`;
  return gateways.length === 1 ? first : `${first} and ${formatCount(gateways.length - 1)} more`;
}

export function poolsOf({ layout, outages }: Model): Pool[] {
  const struck = outages.map(({ gateways }) => new Set(gateways));
  const byOutages = new Map<string, number[]>();
  for (let gateway = 0; gateway < layout.gateways; gateway++) {
    const key = layout.gateways <= MOST_NAMED ? String(gateway) : struck.map((set) => set.has(gateway)).join();
    const alike = byOutages.get(key) ?? [];
    byOutages.set(key, alike);
    alike.push(gateway);
  }
  return [...byOutages.values()].map((gateways, index) => new Pool(index, gateways));
}
