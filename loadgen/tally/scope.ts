import hdr, { type Histogram } from 'hdr-histogram-js';
import type { Checks } from '../../contract/driver.ts';
import type { Figures, Latency, Measurements, RequestFigures } from '../../contract/result.ts';
import { checkFigures } from './checks.ts';
import { corruptionIn } from './corruption.ts';
import { type Cell, type Counter, isAgeSeries, type Series, TICK_MS } from './tally.ts';

/** Which figures this target gives a way to measure. The others are null, and never zero. */
export interface Measurable {
  /** Whether events can be told apart, and so loss and order be known. */
  readonly sequences: boolean;
  /** Whether each event's topic is known. */
  readonly routing?: boolean;
  /** Set if deliveries were compared with what was written: whether any had this key of this shape of body. */
  readonly wasReturned?: ((shape: number, key: string) => boolean) | undefined;
  readonly switches?: boolean;
  readonly publishes: boolean;
  readonly gaps: boolean;
  readonly slowDrops: boolean;
  readonly silences: boolean;
  /** The scheduled loads and the declared checks, which have figures even with no samples. */
  readonly requests?: readonly string[];
  readonly checks?: Checks | undefined;
}

/** From 0.1 ms to 29 hours. A sparse one is slower, and holds only the values that it has had. */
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
  readonly histograms = new Map<Series, { measured: Histogram; floor: Histogram }>();
  #peakViewers = 0;
  #viewerMs = 0;

  add(cell: Cell): void {
    this.counts.add(cell);
    for (const samples of cell.samples) {
      if (isAgeSeries(samples.series)) this.#recordAges(samples);
      else this.#record(samples.series, samples);
    }
  }

  /** This many of its viewers were connected for the last `spanMs`. */
  attend(viewers: number, spanMs: number): void {
    this.#peakViewers = Math.max(this.#peakViewers, viewers);
    this.#viewerMs += viewers * spanMs;
  }

  latency(series: Series): Latency {
    const histograms =
      this.histograms.get(series) ?? (series === 'arrivedAge' ? this.histograms.get('deliveryAge') : undefined);
    const count = histograms?.measured.totalCount ?? 0;
    return { count, ...percentilesOf(histograms?.measured), floor: percentilesOf(histograms?.floor) };
  }

  figures(can: Measurable, planned: number = this.counts.of('offered')): Figures {
    const of = (counter: Counter): number => this.counts.of(counter);
    const ifSequenced = (count: number): number | null => (can.sequences ? count : null);
    const resyncs = of('resync:gap') + of('resync:reconnect') + of('resync:correction');
    const tags = [...this.histograms.keys()].filter((series) => series.startsWith('tag:'));
    const sent = [...this.histograms.keys()].flatMap((series) => /^request:(.*)/.exec(series)?.[1] ?? []);
    return {
      viewers: { planned, joined: of('joined'), failed: of('failedJoins'), peak: this.#peakViewers },
      deliveries: {
        expected: ifSequenced(of('delivered') + of('recovered') + of('superseded') + of('lost')),
        delivered: of('delivered'),
        recovered: ifSequenced(of('recovered')),
        superseded: ifSequenced(of('superseded')),
        lost: ifSequenced(of('lost')),
        duplicated: ifSequenced(of('duplicated')),
        reordered: ifSequenced(of('reordered')),
        misrouted: can.routing || of('misrouted') > 0 ? of('misrouted') : null,
        corrupted: can.wasReturned ? corruptionIn(this.counts.all, can.wasReturned).total : null,
      },
      deliveryAge: this.latency('deliveryAge'),
      arrivedAge: this.latency('arrivedAge'),
      joinTime: this.latency('joinTime'),
      switches: can.switches ? { total: of('switches'), failed: of('failedSwitches') } : { total: null, failed: null },
      switchTime: this.latency('switchTime'),
      resyncTime: this.latency('resyncTime'),
      resyncs: {
        total: resyncs,
        gap: can.gaps ? of('resync:gap') : null,
        reconnect: of('resync:reconnect'),
        correction: of('resync:correction'),
        perViewerMinute: this.#viewerMs > 0 ? resyncs / (this.#viewerMs / 60_000) : null,
      },
      snapshots: this.counts.snapshots(),
      slowDrops: can.slowDrops ? of('slowDrops') : null,
      disconnects: of('disconnects'),
      wrongState: of('checkedState') > 0 ? of('wrongState') : null,
      silences: can.silences ? of('silences') : null,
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

  publishing(can: Measurable): Pick<Measurements, 'events' | 'publishWait'> {
    const of = (counter: Counter): number | null => (can.publishes ? this.counts.of(counter) : null);
    return {
      events: {
        planned: of('event:planned'),
        accepted: of('event:accepted'),
        refused: of('event:refused'),
        unknown: of('event:unknown'),
        unsent: of('event:unsent'),
      },
      publishWait: this.latency('publishWait'),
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
  #recordAges(samples: Cell['samples'][number]): void {
    const [kind, tag] = samples.series.split(/:(.*)/);
    if (kind === 'lost' && !this.histograms.has('arrivedAge')) {
      const arrived = { measured: newHistogram(3), floor: newHistogram(3) };
      const soFar = this.histograms.get('deliveryAge');
      if (soFar !== undefined) for (const key of ['measured', 'floor'] as const) arrived[key].add(soFar[key]);
      this.histograms.set('arrivedAge', arrived);
    }
    if (kind !== 'lost' && this.histograms.has('arrivedAge')) this.#record('arrivedAge', samples);
    if (tag) this.#record(`tag:${tag}`, samples);
    this.#record('deliveryAge', samples);
  }

  #record(series: Series, samples: Cell['samples'][number]): void {
    const histograms = this.histograms.get(series) ?? { measured: newHistogram(3), floor: newHistogram(3) };
    this.histograms.set(series, histograms);
    recordPairs(histograms.measured, samples.measured);
    recordPairs(histograms.floor, samples.floor);
  }
}
