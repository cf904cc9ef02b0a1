import { DEFAULT_BACKOFF } from '../../contract/backoff.ts';
import type { Protocol } from '../../contract/protocol.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import type { Group } from '../../contract/scenario.ts';
import type { MeterParts, ViewerMeter } from './viewer-meter.ts';

/** As many as `ViewerTable.failures` holds. */
const MOST_FAILURES = 255;

interface RetryParts extends MeterParts {
  readonly meter: ViewerMeter;
}

/** Whether a viewer tries again after a failure, when, and where. */
export class Retries {
  readonly #parts: RetryParts;
  readonly #protocol: Protocol;
  readonly #seed: number;
  #draws = 0;

  constructor(parts: RetryParts, protocol: Protocol) {
    this.#parts = parts;
    this.#protocol = protocol;
    this.#seed = deriveSeed(parts.plan.seed, 'backoff');
  }

  /** The wait by the scenario's rule or else the standard client's. Undefined if the viewer stays away. */
  reconnectMs(viewer: number, isFinal: boolean): number | undefined {
    const reconnect = this.#reconnectOf(viewer);
    if (reconnect !== undefined) return reconnect === false ? undefined : this.backoffMs(viewer);
    if (!isFinal && this.#protocol.retryMs === undefined) return this.backoffMs(viewer);
    const waitMs = isFinal
      ? undefined
      : this.#protocol.retryMs!(viewer, this.#countFailure(viewer), this.#draw(viewer));
    if (waitMs === undefined) this.#parts.meter.gaveUp(viewer);
    return waitMs;
  }

  /** The wait of a viewer that always tries again. */
  backoffMs(viewer: number): number {
    const { base, max, jitter } = this.#reconnectOf(viewer) || DEFAULT_BACKOFF;
    return Math.min(max, base * 2 ** this.#countFailure(viewer)) * (1 - jitter * this.#draw(viewer));
  }

  /** Like a client behind a load balancer, the viewer will try another of the target's URLs or addresses. */
  moveOn(viewer: number): void {
    const { plan, viewerPlan } = this.#parts;
    const others = plan.target.url.length - 1;
    viewerPlan.endpoint[viewer] =
      (viewerPlan.endpoint[viewer]! + 1 + Math.floor(this.#draw(viewer) * others)) % (others + 1);
  }

  #reconnectOf(viewer: number): Group['reconnect'] {
    return this.#parts.plan.groups[this.#parts.viewerPlan.group[viewer]!]!.reconnect;
  }

  /** Gives the number of failures before this one. */
  #countFailure(viewer: number): number {
    const { failures } = this.#parts.table;
    const before = failures[viewer]!;
    failures[viewer] = Math.min(before + 1, MOST_FAILURES);
    return before;
  }

  #draw(viewer: number): number {
    return drawAt(this.#seed ^ this.#draws++, this.#parts.viewerPlan.number[viewer]!);
  }
}
