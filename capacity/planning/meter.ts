import pidusage from 'pidusage';
import { messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { getText } from '../../loadgen/http/call.ts';
import type { PartStarter } from '../../runner/live-run.ts';
import { SAMPLE_EVERY_MS } from '../../runner/machine/resource-watch.ts';
import { seriesIn } from '../../runner/metrics/prometheus-text.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import type { Capacity } from '../capacity-schema.ts';
import { OWN_TARGET } from '../search/usage.ts';

export interface MeterSources {
  readonly pid?: readonly number[] | undefined;
  readonly prometheus?: readonly string[] | undefined;
}

/** Where the target's CPU and memory come from. */
export interface Meter {
  readonly kind: Capacity['conditions']['meter'];
  readonly instances: number;
  readonly watchers: readonly PartStarter[];
}

interface Usage {
  readonly cpuMs: number;
  readonly memoryBytes: number;
}

type Source = () => Promise<Usage>;

const SCRAPE_WITHIN_MS = 5000;

/** Adds up the series of a metric, which has several where one endpoint speaks for many processes. */
export function readMetric(text: string, name: string): number {
  const series = seriesIn(text, name);
  const sum = series.reduce((soFar, { value }) => soFar + value, 0);
  if (series.length === 0 || !Number.isFinite(sum)) throw new Error(`it has no ${name}`);
  return sum;
}

function prometheusSource(url: string): Source {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed === undefined || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password)
    throw new UsageError('--prometheus: expected a URL with no password in it, such as http://127.0.0.1:9100/metrics');
  return async () => {
    const text = await getText(url, { timeoutMs: SCRAPE_WITHIN_MS });
    return {
      cpuMs: 1000 * readMetric(text, 'process_cpu_seconds_total'),
      memoryBytes: readMetric(text, 'process_resident_memory_bytes'),
    };
  };
}

function processSource(pid: number): Source {
  return async () => {
    const { ctime, memory } = await pidusage(pid);
    return { cpuMs: ctime, memoryBytes: memory };
  };
}

/** A step in which any instance could not be read, or had restarted, is left with no reading at all. */
function watcherOf(sources: readonly Source[]): PartStarter {
  return async ({ run }) => {
    let last: { atMs: number; usages: Usage[] } | undefined;
    const sample = async (): Promise<void> => {
      const usages = await Promise.all(sources.map((read) => read())).catch(() => undefined);
      const [before, atMs] = [last, performance.now()];
      last = usages && { atMs, usages };
      if (before === undefined || usages === undefined || run.nowMs <= 0) return;
      const spentMs = usages.map(({ cpuMs }, index) => cpuMs - (before.usages[index]?.cpuMs ?? 0));
      if (spentMs.some((ms) => ms < 0)) return;
      const cores = spentMs.reduce((sum, ms) => sum + ms) / (atMs - before.atMs);
      const memoryBytes = usages.reduce((sum, usage) => sum + usage.memoryBytes, 0);
      run.totals.timeline.recordResources(run.nowMs - SAMPLE_EVERY_MS / 2, OWN_TARGET, cores, memoryBytes);
    };
    await sample();
    const timer = setInterval(sample, SAMPLE_EVERY_MS);
    return { close: () => clearInterval(timer) };
  };
}

/** Reads each source once, so that a wrong one is found before the search and not after it. */
export async function openMeter(
  { scenario, kind: targetKind }: TargetedScenario,
  { pid = [], prometheus = [] }: MeterSources,
): Promise<Meter> {
  const sources = [...[...new Set(pid)].map(processSource), ...[...new Set(prometheus)].map(prometheusSource)];
  const { launch } = targetKind.outline(scenario);
  if (sources.length === 0) return { kind: launch ? 'bundled' : null, instances: 0, watchers: [] };
  if (launch)
    throw new UsageError(
      '--pid and --prometheus are for a server that is already running. This scenario starts its own.',
    );
  if (pid.length > 0 && prometheus.length > 0) throw new UsageError('Give --pid or --prometheus, and not both.');
  const kind = pid.length > 0 ? 'pid' : 'prometheus';
  for (const [index, read] of sources.entries()) {
    await read().catch((error: unknown) => {
      const which = sources.length > 1 ? ` number ${index + 1}` : '';
      throw new StartError(`--${kind}${which} cannot be read: ${messageOf(error)}`);
    });
  }
  return { kind, instances: sources.length, watchers: [watcherOf(sources)] };
}
