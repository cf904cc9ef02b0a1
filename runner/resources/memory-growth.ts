/** Tells a leak from the memory that an audience and warming up need. */

export interface MemoryReading {
  readonly atMs: number;
  readonly memoryBytes: number;
  readonly hasRestarted: boolean;
  /** Viewers connected to the whole target. */
  readonly viewers: number;
  /** Whether the plan has the audience still growing. */
  readonly isJoining: boolean;
  /** Unplanned disconnects in the run so far. */
  readonly disconnects: number;
}

export interface Growth {
  readonly memoryGrowth: number | null;
  readonly steadyTime: number;
  readonly steadyShare: number | null;
}

type Point = Pick<MemoryReading, 'atMs' | 'memoryBytes'>;

interface Stretches {
  /** When the first began. */
  readonly fromMs: number | undefined;
  readonly spanMs: number;
  readonly riseBytes: number;
}

const LEAST_WARM_UP_MS = 10_000;
const MOST_WARM_UP_MS = 60_000;
const WARM_UP_SHARE = 0.1;
const LEAST_POINTS = 10;
/** A stretch keeps about this many points at most, however long the run is. */
const MOST_POINTS = 1000;
/** The load may be this far past the last reading though none was missed. */
const NOT_YET_READ_MS = 2000;
/** Churn makes a steady audience waver by this share, and a small one by twice its square root. */
const WAVER_SHARE = 0.05;
/** When this share of the audience is cut off at once, it may come back to another component. */
const MOVED_SHARE = 0.02;
const LEAST_MOVED = 3;

const lowest = (points: readonly Point[]): number => Math.min(...points.map(({ memoryBytes }) => memoryBytes));
const highest = (points: readonly Point[]): number => Math.max(...points.map(({ memoryBytes }) => memoryBytes));

/**
 * A garbage collector makes memory rise and fall, so this compares the lowest points of the first and the last fifth.
 * For an even leak those lie four fifths apart, which is made up for as far as the last readings bear it out.
 */
function riseOf(points: readonly Point[]): number {
  const size = Math.ceil(points.length / 5);
  const [first, last] = [points.slice(0, size), points.slice(-size)];
  const evenRise = ((lowest(last) - lowest(first)) * (points.length - 1)) / (points.length - size);
  const floorRise = Math.min(evenRise, highest(last) - lowest(first));
  // A leak that began within the last fifth has not yet raised its lowest point.
  const lateRise = lowest(points.slice(-3)) - highest(first);
  return Math.max(0, floorRise, lateRise);
}

/**
 * Adds up the rise of memory over the steady stretches of a run. A stretch begins once the component has had time to
 * warm up since it started and since the audience last changed, and ends when either happens again.
 */
export class MemoryGrowth {
  readonly #warmUpMs: number;
  readonly #spacingMs: number;
  #last: MemoryReading | undefined;
  #joinedAtMs = 0;
  #changed = { atMs: 0, viewers: 0 };
  #stretch: Point[] = [];
  #ended: Stretches = { fromMs: undefined, spanMs: 0, riseBytes: 0 };

  constructor(durationMs: number) {
    this.#warmUpMs = Math.min(MOST_WARM_UP_MS, Math.max(LEAST_WARM_UP_MS, WARM_UP_SHARE * durationMs));
    this.#spacingMs = durationMs / MOST_POINTS;
  }

  add(reading: MemoryReading): void {
    const { atMs, viewers } = reading;
    if (this.#isChange(reading)) {
      this.#ended = this.#withStretch();
      this.#stretch = [];
      this.#changed = { atMs, viewers };
    }
    this.#last = reading;
    if (reading.isJoining) this.#joinedAtMs = atMs;
    const isWarm = atMs - this.#changed.atMs >= this.#warmUpMs;
    if (isWarm && atMs - (this.#stretch.at(-1)?.atMs ?? -Infinity) >= this.#spacingMs) this.#stretch.push(reading);
  }

  /** `untilMs` is how far the load has come, which is past the last reading if the component is down. */
  figures(untilMs: number): Growth {
    const { fromMs, spanMs, riseBytes } = this.#withStretch();
    if (fromMs === undefined) return { memoryGrowth: null, steadyTime: 0, steadyShare: null };
    // Restarts may have put off the first stretch.
    const couldBeginMs = Math.min(fromMs, this.#joinedAtMs + this.#warmUpMs);
    const sinceMs = Math.max(spanMs, untilMs - couldBeginMs - this.#spacingMs - NOT_YET_READ_MS);
    return { memoryGrowth: Math.round(riseBytes), steadyTime: Math.round(spanMs), steadyShare: spanMs / sinceMs };
  }

  #isChange({ hasRestarted, isJoining, viewers, disconnects }: MemoryReading): boolean {
    const usual = this.#changed.viewers;
    return (
      hasRestarted ||
      viewers === 0 ||
      isJoining ||
      Math.abs(viewers - usual) > Math.max(2 * Math.sqrt(usual), WAVER_SHARE * usual) ||
      disconnects - (this.#last?.disconnects ?? 0) > Math.max(LEAST_MOVED, MOVED_SHARE * usual)
    );
  }

  #withStretch(): Stretches {
    const points = this.#stretch;
    const { fromMs, spanMs, riseBytes } = this.#ended;
    const [first, last] = [points[0], points.at(-1)];
    if (first === undefined || last === undefined || points.length < LEAST_POINTS) return this.#ended;
    return {
      fromMs: fromMs ?? first.atMs,
      spanMs: spanMs + last.atMs - first.atMs,
      riseBytes: riseBytes + riseOf(points),
    };
  }
}
