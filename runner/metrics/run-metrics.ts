import { setTimeout as sleep } from 'node:timers/promises';
import { Registry } from 'prom-client';
import { formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import type { Scope } from '../../loadgen/tally/scope.ts';
import { judge } from '../../reports/verdict.ts';
import type { Defer } from '../disposers.ts';
import { NOT_FOUND, serveHttp } from '../http-server.ts';
import type { LiveRun, PartStarter } from '../live-run.ts';
import { announce } from './discovery.ts';
import { register } from './family.ts';
import type { RunView } from './figure-families.ts';
import { addProcessMetrics } from './process-metrics.ts';
import { RUN_FAMILIES } from './run-families.ts';
import { ScrapeIntervals } from './scrape-intervals.ts';

export interface RunMetrics {
  readonly watcher: PartStarter;
  /** Serves the final figures until they have been scraped, if anyone is scraping, or until the signal. */
  linger(signal: AbortSignal): Promise<void>;
}

const METRICS_PATH = '/metrics';
const USAGE_LASTS_MS = 2500;
const LABEL_VALUE = /(?<=[{,]\w+=")(?:[^"\\]|\\.)*/g;

function byName(names: readonly string[], scopes: readonly Scope[]): Map<string, Scope> {
  return new Map(scopes.map((scope, index) => [names[index] ?? '', scope]));
}

function viewOf({ loaded, plan, target, run }: LiveRun, result: Result | undefined): RunView {
  const { totals } = run;
  const groupNames = plan.groups.map(({ name }) => name);
  const figures = result ?? run.measure();
  return {
    scenarioName: loaded.shown.name,
    isFinal: result !== undefined,
    figures,
    judgement: result ?? judge(figures, loaded.scenario.budgets),
    connected: totals.connected,
    usage: [...totals.timeline.latestResources].filter(([, { atMs }]) => !result && run.nowMs - atMs < USAGE_LASTS_MS),
    all: totals.all,
    groups: byName(groupNames, totals.groups),
    gateways: byName(target.gatewayNames, totals.gateways),
  };
}

/** Takes the port at once, so that a busy one is a `StartError` before anything else has started. */
export async function serveRunMetrics(
  at: { host: string; port: number },
  outDir: string,
  defer: Defer,
): Promise<RunMetrics> {
  const registry = new Registry();
  addProcessMetrics(registry);
  const intervals = new ScrapeIntervals();
  const finalScrape = new AbortController();
  let live: LiveRun | undefined;
  let result: Result | undefined;
  let view: RunView | undefined;
  for (const family of RUN_FAMILIES) register(registry, family, () => view);

  const server = await serveHttp('The metrics', at, async (path) => {
    if (path !== METRICS_PATH) return NOT_FOUND;
    intervals.scraped(performance.now());
    // The registry reads every collector before it first yields, so one scrape is of one moment.
    view = live && viewOf(live, result);
    const onSent = view?.isFinal ? (): void => finalScrape.abort() : undefined;
    const body = (await registry.metrics()).replace(LABEL_VALUE, (value) => live?.loaded.redact(value) ?? value);
    return { type: 'text/plain; version=0.0.4', body, onSent };
  });
  defer(server.close);

  return {
    async watcher(started) {
      live = started;
      // The first scrape costs several times what later ones do, so it is rehearsed while no publish can be delayed.
      view = viewOf(live, undefined);
      await registry.metrics();
      const sources = [{ name: 'run', url: server.url }, ...started.target.processes];
      const discovery = await announce(sources, started.plan.runId, outDir);
      defer(discovery.withdraw);
      console.log(`Metrics at ${server.url}${METRICS_PATH}, with all targets listed in ${discovery.file}`);
      return {
        close(ended) {
          result = ended;
        },
      };
    },
    async linger(interrupt) {
      const signal = AbortSignal.any([interrupt, finalScrape.signal]);
      const { waitMs } = intervals;
      if (signal.aborted || waitMs === 0) return;
      console.log(`Waiting up to ${formatMs(waitMs)} for a scrape of the final figures. Ctrl-C skips that.`);
      await sleep(waitMs, undefined, { signal }).catch(() => undefined);
    },
  };
}
