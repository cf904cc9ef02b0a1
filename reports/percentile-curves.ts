import hdr from 'hdr-histogram-js';
import type { Result } from '../contract/result.ts';
import { nameOfFigure } from './figure-names.ts';
import { isTelling } from './headline.ts';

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
  const { histograms, tags } = result;
  const optional = (['arrivedAge', 'switchTime'] as const).filter((series) => isTelling(result, series));
  const tagPaths = Object.keys(tags).map((tag) => `tags.${tag}.deliveryAge`);
  const decoded = [
    'deliveryAge',
    ...tagPaths.slice(0, MAX_TAGS),
    'joinTime',
    'resyncTime',
    ...optional,
    'generator.lag',
  ]
    .flatMap((path) => {
      const encoded = histograms.encoded[path];
      return encoded === undefined ? [] : { path, histogram: hdr.decodeFromCompressedBase64(encoded, 64) };
    })
    .filter(({ histogram }) => histogram.totalCount > 0);
  const lastIndex = (count: number): number => Math.ceil(Math.log10(count) * POINTS_PER_NINE) + 1;
  const length = Math.max(0, ...decoded.map(({ histogram }) => lastIndex(histogram.totalCount) + 1));
  const nines = Array.from({ length }, (_, index) => index / POINTS_PER_NINE);
  const curves = decoded.map(({ path, histogram }) => ({
    label: nameOfFigure(path),
    valuesMs: nines.map((nine, index) =>
      index > lastIndex(histogram.totalCount)
        ? null
        : histogram.getValueAtPercentile(100 - 10 ** (2 - nine)) * histograms.unit,
    ),
  }));
  return { nines, curves };
}
