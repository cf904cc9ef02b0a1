import hdr from 'hdr-histogram-js';
import { PUBLISH_FIGURES } from '../contract/figures.ts';
import type { Result } from '../contract/result.ts';
import { isWorthShowing, latenciesOf } from './latencies.ts';

const POINTS_PER_NINE = 20;
const MAX_TAGS = 3;

export interface PercentileCurves {
  /** 1 is the 90th percentile, 2 the 99th, and so on. */
  readonly nines: number[];
  /** A curve ends where its samples run out, at its maximum. */
  readonly curves: { label: string; valuesMs: (number | null)[] }[];
}

/** The whole run's latencies at every percentile. Throws if a histogram cannot be decoded. */
export function percentileCurves(result: Result): PercentileCurves {
  const { histograms } = result;
  const decoded = latenciesOf(result, MAX_TAGS)
    .filter((latency) => !(latency.path in PUBLISH_FIGURES) && isWorthShowing(result, latency))
    .flatMap(({ path, label }) => {
      const encoded = histograms.encoded[path];
      return encoded === undefined ? [] : { label, histogram: hdr.decodeFromCompressedBase64(encoded, 64) };
    })
    .filter(({ histogram }) => histogram.totalCount > 0);
  const lastIndex = (count: number): number => Math.ceil(Math.log10(count) * POINTS_PER_NINE) + 1;
  const length = Math.max(0, ...decoded.map(({ histogram }) => lastIndex(histogram.totalCount) + 1));
  const nines = Array.from({ length }, (_, index) => index / POINTS_PER_NINE);
  const curves = decoded.map(({ label, histogram }) => ({
    label,
    valuesMs: nines.map((nine, index) =>
      index > lastIndex(histogram.totalCount)
        ? null
        : histogram.getValueAtPercentile(100 - 10 ** (2 - nine)) * histograms.unit,
    ),
  }));
  return { nines, curves };
}
