import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { messageOf, StartError } from '../contract/errors.ts';
import type { Rules } from '../stack-api/rules.ts';
import type { LiveTopics, ServiceHost } from '../stack-api/service.ts';
import { ENGINE_PATHS, GATEWAY_PATHS } from '../stack-api/wire.ts';
import { openLiveTopics, type TopicsOptions } from './live-topics.ts';
import { EngineMetrics } from './metrics.ts';
import { Answer, Router } from './router.ts';
import { ServiceCounts } from './service-counts.ts';
import { Storage, type StorageAddresses } from './storage.ts';
import { type Topics, validTopic } from './topics.ts';

/** How long a closing service gives the requests under way. An append to a topic has timed out by then. */
const CLOSE_GRACE_MS = 1500;

export interface ServiceOptions extends StorageAddresses, TopicsOptions {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** The origin of each of the workload's services, by its name. */
  urls?: Readonly<Record<string, string>>;
  /** Adds to what `/metrics` serves. */
  addMetrics?: (registry: Registry) => void;
}

export interface RunningService {
  port: number;
  close(): Promise<void>;
}

/** What the scorer's API needs beyond what workloads get. */
export interface EngineHost extends ServiceHost {
  readonly metrics: EngineMetrics;
  openLoggedTopics(rules: Rules): Promise<Topics>;
}

async function stopServing(server: Server): Promise<void> {
  const cutOff = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(cutOff);
}

async function repeat(periodMs: number, task: Parameters<ServiceHost['every']>[1], signal: AbortSignal): Promise<void> {
  for (let dueAtMs = 0; ; ) {
    // A timer may fire a little early, and must not then run the same period again.
    dueAtMs = (Math.floor(Math.max(Date.now(), dueAtMs + periodMs / 2) / periodMs) + 1) * periodMs;
    await sleep(Math.max(0, dueAtMs - Date.now()), undefined, { signal }).catch(() => undefined);
    if (signal.aborted) return;
    try {
      await task(dueAtMs);
    } catch (error) {
      console.error(`A repeated task failed: ${messageOf(error)}`);
    }
  }
}

/** Runs `start` with a service's host, and resolves once it has finished. Nothing is answered on HTTP before then. */
export async function startService(
  options: ServiceOptions,
  start: (host: EngineHost) => Promise<void>,
): Promise<RunningService> {
  const storage = await Storage.connect(options);
  const metrics = new EngineMetrics();
  options.addMetrics?.(metrics.registry);
  const counts = new ServiceCounts(options.report);
  const router = new Router();
  const routes: string[] = [];
  const closing = new AbortController();
  const server = createServer(router.listener);
  // A client's connection is idle between requests, and closing it races with the next one.
  server.keepAliveTimeout = 0;
  let live: Awaited<ReturnType<typeof openLiveTopics>> | undefined;

  const host: EngineHost = {
    metrics,
    route(method, path, route) {
      routes.push(`${method} ${path}`);
      router.add(method, path, route);
    },
    log: (name) => storage.log(name),
    store: () => storage.store(),
    redis: () => storage.redis(),
    async openLoggedTopics(rules) {
      live = await openLiveTopics(storage, metrics, rules, options);
      return live.topics;
    },
    async openTopics<State, Data>(rules: Rules<State, Data>): Promise<LiveTopics<State>> {
      const topics = await host.openLoggedTopics(rules);
      return {
        submit: async (topic, submission) => topics.toWrite(validTopic(topic)).submit(submission),
        state: (topic) => topics.toRead(topic).state.value as State,
        head: (topic) => topics.toRead(topic).head,
      };
    },
    urlOf(service) {
      const url = options.urls?.[service];
      if (url === undefined) throw new Error(`No address is known for a service named ${service}.`);
      return url;
    },
    every: (periodMs, task) => void repeat(periodMs, task, closing.signal),
    countInputs(count) {
      counts.inputs += count;
    },
    record: counts.record,
  };
  router.add('GET', ENGINE_PATHS.routes, () => routes);
  router.add('GET', GATEWAY_PATHS.health, () => ({ status: 'ok' }));
  router.add('GET', GATEWAY_PATHS.metrics, async () => {
    const { registry } = metrics;
    metrics.topics.set(live?.topics.size ?? 0);
    return new Answer(await registry.metrics(), 200, { 'content-type': registry.contentType });
  });

  async function close(): Promise<void> {
    closing.abort();
    await stopServing(server);
    live?.close();
    counts.close();
    await storage.close();
  }

  try {
    await start(host);
    await once(server.listen(options.port, options.host), 'listening').catch((error: unknown) => {
      throw new StartError(messageOf(error));
    });
  } catch (error) {
    await close();
    throw error;
  }
  return { port: (server.address() as AddressInfo).port, close };
}
