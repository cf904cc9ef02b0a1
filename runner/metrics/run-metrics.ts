import { setTimeout as sleep } from 'node:timers/promises';
import { formatMs } from '../../contract/format.ts';
import type { Defer } from '../disposers.ts';
import { NOT_FOUND, serveHttp } from '../http-server.ts';
import type { PartStarter } from '../live-run.ts';
import { announce } from './discovery.ts';
import { addProcessMetrics } from './process-metrics.ts';
import { RunPage } from './run-page.ts';
import { ScrapeIntervals } from './scrape-intervals.ts';

export interface RunMetrics {
  readonly watcher: PartStarter;
  /** Serves the final figures until they have been scraped, if anyone is scraping, or until the signal. */
  linger(signal: AbortSignal): Promise<void>;
}

const METRICS_PATH = '/metrics';

/** Takes the port at once, so that a busy one is a `StartError` before anything else has started. */
export async function serveRunMetrics(
  at: { host: string; port: number },
  outDir: string,
  defer: Defer,
): Promise<RunMetrics> {
  const page = new RunPage();
  addProcessMetrics(page);
  const intervals = new ScrapeIntervals();
  const finalScrape = new AbortController();

  const server = await serveHttp('The metrics', at, async (path) => {
    if (path !== METRICS_PATH) return NOT_FOUND;
    intervals.scraped(performance.now());
    const onSent = page.result && ((): void => finalScrape.abort());
    const body = await page.metrics();
    return { type: 'text/plain; version=0.0.4', body, onSent };
  });
  defer(server.close);

  return {
    async watcher(started) {
      page.live = started;
      // The first scrape costs several times what later ones do, so it is rehearsed while no publish can be delayed.
      await page.metrics();
      const sources = [{ name: 'run', url: server.url }, ...started.target.processes];
      const discovery = await announce(sources, started.plan.runId, outDir);
      defer(discovery.withdraw);
      console.log(`Metrics at ${server.url}${METRICS_PATH}, with all targets listed in ${discovery.file}`);
      return {
        close(ended) {
          page.result = ended;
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
