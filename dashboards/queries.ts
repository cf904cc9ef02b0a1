/** PromQL for the panels. Every selector is held to the run that the dashboard's `run` variable picks. */

export interface Query {
  readonly expr: string;
  readonly legend: string;
}

export function series(metric: string, ...matchers: string[]): string {
  return `${metric}{${['run_id=~"$run"', ...matchers].join(', ')}}`;
}

export function sumOf(expr: string, by = ''): string {
  return by ? `sum by (${by}) (${expr})` : `sum(${expr})`;
}

export function perSecond(selector: string, by = ''): string {
  return sumOf(`rate(${selector}[$__rate_interval])`, by);
}

export function quantile(share: number, histogram: string, by = ''): string {
  return `histogram_quantile(${share}, ${perSecond(series(`${histogram}_bucket`), by ? `le, ${by}` : 'le')})`;
}

/** One line for each value of a label. */
export function ratesBy(label: string, selector: string): Query {
  return { expr: perSecond(selector, label), legend: `{{${label}}}` };
}

export function p99By(label: string, histogram: string): Query {
  return { expr: quantile(0.99, histogram, label), legend: `{{${label}}}` };
}
