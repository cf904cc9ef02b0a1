import type { CountedDoubtKind } from '../../contract/doubt.ts';
import type { FIGURES } from '../../contract/figures.ts';
import { QuotedCauses } from './quoted-causes.ts';

type Declared = (typeof FIGURES)[keyof typeof FIGURES];

export type Outcome = 'delivered' | 'recovered' | 'superseded' | 'lost';

export type CauseKind =
  | 'connectFailures'
  | 'disconnects'
  | 'snapshotFailures'
  | 'publishFailures'
  | 'requestFailures'
  | 'unreadable'
  | 'passedOver'
  | 'breaches'
  | 'corruptions'
  | CountedDoubtKind;

type CounterOf<Figure> = Figure extends { counter: infer Name extends string } ? Name : never;

/** The counters that figures declare, and those that other figures are worked out from. */
export type Counter =
  | CounterOf<Declared>
  | 'chatter'
  | 'misrouted'
  | `defect:${string}`
  | 'offered'
  | 'wrongState'
  | 'checkedState'
  | `snapshot:${'hit' | 'miss' | 'unmarked'}`
  | `bytes:${'stream' | 'snapshots'}`
  | `request:${string}:${'turns' | 'untimed' | 'failed' | 'missed'}`
  | `check:${string}:${'samples' | 'sum'}`
  | `cause:${CauseKind}:${string}`;

/**
 * A tagged delivery is in its `tag:` series alone, and a lost one in `lost:` and its tag, if it has one. They are added
 * to `deliveryAge` when tallies are merged.
 */
export type Series =
  Extract<Declared, { series: string }>['series'] | `${'tag' | 'lost' | 'request' | 'ownWrite'}:${string}`;

/** The series of a delivery's age. */
export function ageSeries(isLost: boolean, tag: string | undefined): Series {
  return isLost ? `lost:${tag ?? ''}` : tag === undefined ? 'deliveryAge' : `tag:${tag}`;
}

export const isAgeSeries = (series: Series): boolean => series === 'deliveryAge' || /^(tag|lost):/.test(series);

/** Tallies are kept by slots of this length, so windows begin and end on a multiple of it. */
export const SLOT_MS = 100;
/** Times are counted in whole ticks. */
export const TICK_MS = 0.1;
/** The cohort of what belongs to no viewer. */
export const NO_COHORT = -1;

/** What one cohort did in one slot. Samples are flat pairs of ticks and weight. */
export interface Cell {
  readonly slot: number;
  readonly cohort: number;
  readonly counts: Partial<Record<Counter, number>>;
  readonly samples: { readonly series: Series; readonly measured: number[]; readonly floor: number[] }[];
}

/** Tallies by viewer. `atMs` is when the thing began: for a delivery, when its event was due. */
export interface Recorder {
  count(viewer: number, counter: Counter, atMs: number, weight: number): void;
  sample(viewer: number, series: Series, atMs: number, valueMs: number, lagMs: number): void;
  delivery(
    viewer: number,
    outcome: Outcome,
    tag: string | undefined,
    dueAtMs: number,
    ageMs: number,
    lagMs: number,
    weight: number,
  ): void;
}

const MAX_TICKS = 2 ** 30 - 1;

/** Rounds up to the precision of the histograms that it will be merged into, which bounds the distinct values. */
function ticksOf(ms: number): number {
  const ticks = ms <= 0 ? 0 : Math.min(Math.ceil(ms / TICK_MS - 1e-6), MAX_TICKS) | 0;
  return ticks < 2048 ? ticks : ticks | ((1 << (21 - Math.clz32(ticks))) - 1);
}

/** Weights by value. Deliveries come in runs of one age, and a run costs two additions. */
class Weights {
  readonly #byTicks = new Map<number, number>();
  #runTicks = 0;
  #runWeight = 0;

  add(ticks: number, weight: number): void {
    if (ticks !== this.#runTicks) {
      this.#endRun();
      this.#runTicks = ticks;
    }
    this.#runWeight += weight;
  }

  pairs(): number[] {
    this.#endRun();
    return [...this.#byTicks].flat();
  }

  #endRun(): void {
    if (this.#runWeight === 0) return;
    this.#byTicks.set(this.#runTicks, (this.#byTicks.get(this.#runTicks) ?? 0) + this.#runWeight);
    this.#runWeight = 0;
  }
}

class OpenCell {
  readonly slot: number;
  readonly cohort: number;
  readonly counts = new Map<Counter, { weight: number }>();
  readonly samples = new Map<Series, { measured: Weights; floor: Weights }>();

  /** Nearly every count and sample is of the same kind as the last, which then needs no look-up. */
  #lastCounter: Counter | undefined;
  #lastCount = { weight: 0 };
  #lastSeries: Series | undefined;
  #lastSamples: { measured: Weights; floor: Weights } | undefined;

  constructor(slot: number, cohort: number) {
    this.slot = slot;
    this.cohort = cohort;
  }

  count(counter: Counter, weight: number): void {
    if (counter !== this.#lastCounter) {
      this.#lastCounter = counter;
      this.#lastCount = this.counts.get(counter) ?? { weight: 0 };
      this.counts.set(counter, this.#lastCount);
    }
    this.#lastCount.weight += weight;
  }

  sample(series: Series, valueMs: number, lagMs: number, weight: number): void {
    if (series !== this.#lastSeries) {
      this.#lastSeries = series;
      this.#lastSamples = this.samples.get(series) ?? { measured: new Weights(), floor: new Weights() };
      this.samples.set(series, this.#lastSamples);
    }
    const samples = this.#lastSamples!;
    samples.measured.add(ticksOf(valueMs), weight);
    samples.floor.add(ticksOf(valueMs - lagMs), weight);
  }
}

/** Gathers counts and samples between two reports to the controller. Its size does not depend on how many there are. */
export class Tally {
  /** For the causes of failures that are counted here. */
  readonly quoted = new QuotedCauses();
  readonly #slots = new Map<number, OpenCell[]>();
  #lastSlot = -1;
  #lastCells: OpenCell[] = [];

  at(atMs: number, cohort: number = NO_COHORT): OpenCell {
    const slot = atMs > 0 ? Math.floor(atMs / SLOT_MS) : 0;
    if (slot !== this.#lastSlot) {
      this.#lastSlot = slot;
      this.#lastCells = this.#slots.get(slot) ?? [];
      this.#slots.set(slot, this.#lastCells);
    }
    const cell = this.#lastCells[cohort + 1] ?? new OpenCell(slot, cohort);
    this.#lastCells[cohort + 1] = cell;
    return cell;
  }

  take(): Cell[] {
    const cells = [...this.#slots.values()].flat().map(({ slot, cohort, counts, samples }) => ({
      slot,
      cohort,
      counts: Object.fromEntries([...counts].map(([counter, { weight }]) => [counter, weight])),
      samples: [...samples].map(([series, { measured, floor }]) => ({
        series,
        measured: measured.pairs(),
        floor: floor.pairs(),
      })),
    }));
    this.#slots.clear();
    this.#lastSlot = -1;
    return cells;
  }

  /** A recovered event counts against the cohort in which the viewer fell behind, and not the one in which it caught up. */
  byViewer(cohortOf: (viewer: number) => number, fellBehindIn: (viewer: number) => number = cohortOf): Recorder {
    const tagSeries: Record<string, Series> = Object.create(null);
    return {
      count: (viewer, counter, atMs, weight) => this.at(atMs, cohortOf(viewer)).count(counter, weight),
      sample: (viewer, series, atMs, valueMs, lagMs) =>
        this.at(atMs, cohortOf(viewer)).sample(series, valueMs, lagMs, 1),
      delivery: (viewer, outcome, tag, dueAtMs, ageMs, lagMs, weight) => {
        const cell = this.at(dueAtMs, outcome === 'recovered' ? fellBehindIn(viewer) : cohortOf(viewer));
        if (tag !== undefined) tagSeries[tag] ??= ageSeries(false, tag);
        cell.count(outcome, weight);
        const series = outcome === 'lost' ? ageSeries(true, tag) : tag === undefined ? 'deliveryAge' : tagSeries[tag]!;
        cell.sample(series, ageMs, lagMs, weight);
      },
    };
  }
}
