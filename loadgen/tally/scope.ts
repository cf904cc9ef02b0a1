import hdr, { type Histogram } from 'hdr-histogram-js';
import type { Checks } from '../../contract/driver.ts';
import { type Declaration, nest } from '../../contract/figure-declaration.ts';
import type { ValuesOf } from '../../contract/figure-schema.ts';
import { type Having, VIEWER_FIGURES } from '../../contract/figures.ts';
import type { Figures, Latency, RequestFigures } from '../../contract/result.ts';
import { checkFigures } from './checks.ts';
import { corruptionIn, type WasReturned } from './corruption.ts';
import { Moments } from './moments.ts';
import { type Cell, type Counter, isAgeSeries, type Series, TICK_MS } from './tally.ts';

/** Which figures this target gives a way to measure. The others are null, and never zero. */
export interface Measurable {
  /** Whether events can be told apart, and so loss and order be known. */
  readonly sequences: boolean;
  /** Whether each event's topic is known. */
  readonly routing?: boolean;
  /** Set if deliveries were compared with what was written: whether any had this key of this shape of body. */
  readonly wasReturned?: WasReturned | undefined;
  readonly switches?: boolean;
  readonly tls?: boolean;
  readonly publishes: boolean;
  readonly gaps: boolean;
  readonly slowDrops: boolean;
  readonly silences: boolean;
  /** The scheduled loads and the declared checks, which have figures even with no samples. */
  readonly requests?: readonly string[];
  readonly checks?: Checks | undefined;
}

/** A histogram of times from 0.1 ms to 29 hours. A sparse one is slower, and holds only the values that it has had. */
export function newHistogram(digits: 2 | 3, storage: 'fixed' | 'sparse' = 'fixed'): Histogram {
  return hdr.build({
    bitBucketSize: storage === 'fixed' ? 64 : 'packed',
    autoResize: false,
    lowestDiscernibleValue: 1,
    highestTrackableValue: 2 ** 30,
    numberOfSignificantValueDigits: digits,
  });
}

export function recordPairs(histogram: Histogram, pairs: readonly number[]): void {
  for (let at = 0; at < pairs.length; at += 2) histogram.recordValueWithCount(pairs[at]!, pairs[at + 1]!);
}

export function percentilesOf(histogram: Histogram | undefined): Latency['floor'] {
  const at = (percentile: number): number | null =>
    histogram?.totalCount ? histogram.getValueAtPercentile(percentile) / Math.round(1 / TICK_MS) : null;
  return { p50: at(50), p90: at(90), p99: at(99), p999: at(99.9), max: at(100) };
}

/** The figures of a table that name neither a counter nor a series, and so must be worked out by the caller. */
type Derived<Table> = Record<
  Exclude<keyof Table, keyof Having<Table, { counter: string } | { series: string }>>,
  number | null
>;

export const isConnectFailure = (counter: string): boolean => counter.startsWith('cause:connectFailures:');

export class Counts {
  readonly all = new Map<Counter, number>();

  add(cell: Cell): void {
    for (const [counter, weight] of Object.entries(cell.counts) as [Counter, number][]) {
      this.all.set(counter, this.of(counter) + weight);
    }
  }

  of(counter: Counter): number {
    return this.all.get(counter) ?? 0;
  }

  get failedConnects(): number {
    return [...this.all].reduce((sum, [counter, count]) => sum + (isConnectFailure(counter) ? count : 0), 0);
  }

  /** Once any reply says what the cache did, one that does not is taken for a miss, so that the rate is never flattered. */
  snapshots(): Figures['snapshots'] {
    const hits = this.of('snapshot:hit');
    const marked = hits + this.of('snapshot:miss');
    const requests = marked + this.of('snapshot:unmarked');
    return {
      requests,
      failed: this.of('snapshot:failed'),
      originFetches: marked > 0 ? requests - hits : null,
      hitRate: marked > 0 ? hits / requests : null,
    };
  }
}

/** The merged tallies of some set of viewers over some part of the run. */
export class Scope {
  readonly counts = new Counts();
  readonly moments = new Moments();
  readonly histograms = new Map<Series, { measured: Histogram; floor: Histogram }>();
  #peakViewers = 0;
  #viewerMs = 0;

  add(cell: Cell): void {
    this.counts.add(cell);
    this.moments.count(cell);
    for (const samples of cell.samples) {
      if (isAgeSeries(samples.series)) this.#recordAges(cell.slot, samples);
      else this.#record(samples.series, cell.slot, samples);
    }
  }

  /** This many of its viewers were connected for the last `spanMs`. */
  recordConnected(viewers: number, spanMs: number): void {
    this.#peakViewers = Math.max(this.#peakViewers, viewers);
    this.#viewerMs += viewers * spanMs;
  }

  histogramsOf(series: Series): { measured: Histogram; floor: Histogram } | undefined {
    return this.histograms.get(series) ?? (series === 'arrivedAge' ? this.histograms.get('deliveryAge') : undefined);
  }

  latency(series: Series): Latency {
    const histograms = this.histogramsOf(series);
    const count = histograms?.measured.totalCount ?? 0;
    return { count, ...percentilesOf(histograms?.measured), floor: percentilesOf(histograms?.floor) };
  }

  /** The values of a table's figures. One that requires what this run cannot see is null. */
  valuesOf<Table extends Record<string, Declaration>>(
    table: Table,
    can: Measurable,
    derived: Derived<Table>,
  ): ValuesOf<Table> {
    const read = (name: string, { counter, series, requires }: Declaration): unknown => {
      if (series !== undefined) return this.latency(series as Series);
      if (requires !== undefined && !can[requires]) return null;
      return counter === undefined ? derived[name as keyof Derived<Table>] : this.counts.of(counter as Counter);
    };
    const values = Object.entries(table).map(([name, declaration]) => [name, read(name, declaration)] as const);
    return nest(values, (members) => members) as ValuesOf<Table>;
  }

  figures(can: Measurable, planned: number = this.counts.of('offered')): Figures {
    const of = (counter: Counter): number => this.counts.of(counter);
    const snapshots = this.counts.snapshots();
    const resyncs = of('resync:gap') + of('resync:reconnect') + of('resync:correction');
    const tags = [...this.histograms.keys()].filter((series) => series.startsWith('tag:'));
    const sent = [...this.histograms.keys()].flatMap((series) => /^request:(.*)/.exec(series)?.[1] ?? []);
    return {
      ...this.valuesOf(VIEWER_FIGURES, can, {
        'viewers.planned': planned,
        'viewers.peak': this.#peakViewers,
        failedConnects: this.counts.failedConnects,
        'deliveries.expected': of('delivered') + of('recovered') + of('superseded') + of('lost'),
        'deliveries.misrouted': can.routing || of('misrouted') > 0 ? of('misrouted') : null,
        'deliveries.corrupted': can.wasReturned ? corruptionIn(this.counts.all, can.wasReturned).total : null,
        wrongState: of('checkedState') > 0 ? of('wrongState') : null,
        'resyncs.total': resyncs,
        'resyncs.perViewerMinute': this.#viewerMs > 0 ? resyncs / (this.#viewerMs / 60_000) : null,
        'snapshots.requests': snapshots.requests,
        'snapshots.originFetches': snapshots.originFetches,
        'snapshots.hitRate': snapshots.hitRate,
      }),
      tags: Object.fromEntries(
        tags.map((series) => [series.slice('tag:'.length), { deliveryAge: this.latency(series) }]),
      ),
      requests: Object.fromEntries([...(can.requests ?? []), ...sent].map((name) => [name, this.#requests(name)])),
      checks: Object.fromEntries(
        Object.entries(can.checks ?? {}).map(([name, check]) => [
          name,
          checkFigures(check, of(`check:${name}:samples`), of(`check:${name}:sum`)),
        ]),
      ),
    };
  }

  #requests(name: string): RequestFigures {
    const latency = this.latency(`request:${name}`);
    const seenAfter = this.latency(`ownWrite:${name}`);
    const count = latency.count + this.counts.of(`request:${name}:untimed`);
    const failed = this.counts.of(`request:${name}:failed`);
    const missed = seenAfter.count > 0 ? this.counts.of(`request:${name}:missed`) : null;
    return {
      count,
      failed: count > 0 ? failed : null,
      successRate: count > 0 ? (count - failed) / count : null,
      latency,
      ownWrites: { checked: seenAfter.count, missed, seenAfter },
    };
  }

  /** Until something is lost, `arrivedAge` is `deliveryAge` and takes no memory of its own. */
  #recordAges(slot: number, samples: Cell['samples'][number]): void {
    const [kind, tag] = samples.series.split(/:(.*)/);
    if (kind === 'lost' && !this.histograms.has('arrivedAge')) {
      const arrived = { measured: newHistogram(3), floor: newHistogram(3) };
      const soFar = this.histograms.get('deliveryAge');
      if (soFar !== undefined) for (const key of ['measured', 'floor'] as const) arrived[key].add(soFar[key]);
      this.histograms.set('arrivedAge', arrived);
      const worst = this.moments.worst.get('deliveryAge');
      if (worst !== undefined) this.moments.worst.set('arrivedAge', worst);
    }
    if (kind !== 'lost' && this.histograms.has('arrivedAge')) this.#record('arrivedAge', slot, samples);
    if (tag) this.#record(`tag:${tag}`, slot, samples);
    this.#record('deliveryAge', slot, samples);
  }

  #record(series: Series, slot: number, samples: Cell['samples'][number]): void {
    this.moments.sample(series, slot, samples.measured);
    const histograms = this.histograms.get(series) ?? { measured: newHistogram(3), floor: newHistogram(3) };
    this.histograms.set(series, histograms);
    recordPairs(histograms.measured, samples.measured);
    recordPairs(histograms.floor, samples.floor);
  }
}
