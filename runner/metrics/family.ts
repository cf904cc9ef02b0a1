import type { Histogram } from 'hdr-histogram-js';
import type { Metric, Registry } from 'prom-client';
import { BOUNDS_SECONDS, bucketsOf } from './age-buckets.ts';

export type Labels = Readonly<Record<string, string>>;
/** A null value is left out. Zero would claim that it was measured. */
export type Sample = readonly [labels: Labels, value: number | null];

/** One metric, and how to read it from a view of the run. */
export type Family<View> = { readonly name: string; readonly help: string } & (
  | { readonly type: 'counter' | 'gauge'; read(view: View): Sample[] }
  | { readonly type: 'histogram'; read(view: View): (readonly [Labels, Histogram | undefined])[] }
);

interface Line {
  readonly metricName?: string;
  readonly labels: Labels;
  readonly value: number;
}

function linesOf<View>(family: Family<View>, name: string, view: View): Line[] {
  if (family.type !== 'histogram')
    return family.read(view).flatMap(([labels, value]) => (value === null ? [] : { labels, value }));
  return family.read(view).flatMap(([labels, histogram]) => {
    const { cumulative, count, sumSeconds } = bucketsOf(histogram);
    return [
      ...[...cumulative, count].map((value, at) => ({
        metricName: `${name}_bucket`,
        labels: { ...labels, le: String(BOUNDS_SECONDS[at] ?? '+Inf') },
        value,
      })),
      { metricName: `${name}_sum`, labels, value: sumSeconds },
      { metricName: `${name}_count`, labels, value: count },
    ];
  });
}

/**
 * Registers a collector, which is read at each scrape and holds nothing. prom-client's own classes will not do: its
 * histogram takes one sample at a time, and a gauge with no labels cannot be absent.
 */
export function register<View>(registry: Registry, family: Family<View>, currentView: () => View | undefined): void {
  const name = `grandstand_run_${family.name}`;
  const description = { name, help: family.help, type: family.type };
  const get = async (): Promise<object> => {
    const view = currentView();
    return { ...description, values: view === undefined ? [] : linesOf(family, name, view) };
  };
  registry.registerMetric({ ...description, get } as unknown as Metric);
}
