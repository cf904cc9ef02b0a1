import { getText } from '../../loadgen/http/call.ts';
import { seriesIn } from '../metrics/prometheus-text.ts';
import type { ReadUsage, Usage } from './usage.ts';

const SCRAPE_WITHIN_MS = 5000;
const MOST_PAGE_BYTES = 32e6;
/** Some clients work out the start time afresh for each scrape, so it wavers a little. */
const START_WAVERS_SECONDS = 2;

type ByLabels = ReadonlyMap<string, number>;

const valuesOf = (page: string, name: string): ByLabels =>
  new Map(seriesIn(page, name).map(({ labels, value }) => [labels, value]));

const sum = (values: ByLabels): number => [...values.values()].reduce((total, value) => total + value, 0);

/** A metric has several series where one page speaks for several processes. */
function required(page: string, name: string): ByLabels {
  const values = valuesOf(page, name);
  if (values.size === 0 || ![...values.values()].every((value) => value >= 0 && value < Infinity))
    throw new Error(`it has no ${name}`);
  return values;
}

/** Follows the standard process metrics, page by page. Throws for a page that lacks them. */
export function pageUsage(): (page: string) => Usage {
  let last: { cpu: ByLabels; starts: ByLabels } | undefined;
  return (page) => {
    const cpu = required(page, 'process_cpu_seconds_total');
    const memoryBytes = sum(required(page, 'process_resident_memory_bytes'));
    const starts = valuesOf(page, 'process_start_time_seconds');
    const before = last;
    last = { cpu, starts };
    if (before === undefined) return { cpuMs: undefined, memoryBytes, localBytes: 0, hasRestarted: false };
    const hasRestarted =
      [...before.cpu].some(([labels, seconds]) => (cpu.get(labels) ?? -1) < seconds) ||
      [...before.starts].some(([labels, at]) => Math.abs((starts.get(labels) ?? at) - at) > START_WAVERS_SECONDS);
    // Nothing says how much was used before a counter was reset, or since when a new one has counted.
    const isComparable = !hasRestarted && cpu.size === before.cpu.size;
    const cpuMs = isComparable ? 1000 * (sum(cpu) - sum(before.cpu)) : undefined;
    return { cpuMs, memoryBytes, localBytes: 0, hasRestarted };
  };
}

export function scrapedUsage(url: string): ReadUsage {
  const read = pageUsage();
  return async () => read(await getText(url, { timeoutMs: SCRAPE_WITHIN_MS, maxBytes: MOST_PAGE_BYTES }));
}
