import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { StartError } from '../contract/errors.ts';
import type { ComponentReport } from '../stack-api/component-report.ts';
import type { GatewayDesign, UnreadBound } from '../stack-api/workload.ts';
import { AwakeClock } from './awake-clock.ts';
import { httpRoutes, type SnapshotCounts } from './http-routes.ts';
import { GatewayMetrics } from './metrics.ts';
import { outboxPolicy } from './outbox-policy.ts';
import { Reporter } from './reporter.ts';
import type { Listener } from './server.ts';
import { chooseServerBuild } from './server-build.ts';
import { snapshotCache } from './snapshot-cache.ts';
import { Topics } from './topics.ts';
import { Upstream } from './upstream.ts';
import { Viewers } from './viewers.ts';

/** Lets viewers read their close frames before their connections are dropped. */
const CLOSE_GRACE_MS = 100;

export interface GatewayOptions {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  readonly natsUrls: readonly string[];
  readonly unread: UnreadBound;
  /** Whether only the newest event of a topic counts. */
  readonly latestOnly?: boolean;
  readonly design?: ((sound: GatewayDesign) => GatewayDesign) | undefined;
  /** Adds to what `/metrics` serves. */
  readonly addMetrics?: (registry: Registry) => void;
  report(report: ComponentReport): void;
}

export interface Gateway {
  readonly port: number;
  /** The name of the `ServerBuild` that it serves through, and that build's notice for the user. */
  readonly uWebSockets: string;
  readonly notice: string | undefined;
  /** Tells the viewers to come back, makes the last report, and lets go of every handle. */
  close(): Promise<void>;
}

/** Resolves once it is connected to NATS and listening. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const sound: GatewayDesign = {
    snapshots: (origin) => snapshotCache(origin),
    unread: options.unread,
    fanOut: (topic, events, audiences) => audiences.send(topic, events),
  };
  const design = options.design?.(sound) ?? sound;
  const upstream = await Upstream.connect(options.natsUrls);
  const metrics = new GatewayMetrics();
  options.addMetrics?.(metrics.registry);
  const { latestOnly = false } = options;
  const policy = outboxPolicy(design.unread, latestOnly);
  const clock = new AwakeClock(2 * policy.sweepMs);
  const topics = new Topics(upstream, { clock, metrics, latestOnly }, design);
  const reporter: Reporter = new Reporter(options.report, () => ({
    peakUnreadBytes: viewers.totals.peakUnreadBytes,
    betweenServers: topics.received,
    toViewers: viewers.totals.deliveries,
  }));
  const viewers: Viewers = new Viewers({
    topics,
    policy,
    clock,
    onEvict(label) {
      metrics.slowDrops.inc();
      reporter.evicted(label);
    },
  });
  const snapshotCounts: SnapshotCounts = { hit: 0, miss: 0, error: 0 };
  const snapshots = design.snapshots((topic) => {
    metrics.originFetches.inc();
    return upstream.fetchSnapshot(topic);
  });
  metrics.expose({
    viewers: () => viewers.size,
    topics: () => topics.size,
    deliveries: () => viewers.totals.deliveries,
    snapshotRequests: () => snapshotCounts,
    unreadBytes: () => viewers.backlog().unreadBytes,
    longestWaitMs: () => viewers.backlog().longestWaitMs,
    isUpstreamConnected: () => upstream.isConnected,
  });

  async function shutDown(listener?: Listener): Promise<void> {
    listener?.stopAccepting();
    viewers.close();
    topics.close();
    reporter.close();
    await sleep(CLOSE_GRACE_MS);
    listener?.dropConnections();
    await upstream.nats.close();
  }

  const { host, port } = options;
  const { name, notice, listen } = chooseServerBuild();
  const isHealthy = (): boolean => upstream.isConnected;
  const routes = httpRoutes({ snapshots, snapshotCounts, registry: metrics.registry, isHealthy });
  const listener = await listen({ host, port, sockets: viewers.handlers, routes });
  if (listener === undefined) {
    await shutDown();
    throw new StartError(`Cannot listen on ${host}:${port}. Is another process using the port?`);
  }
  let closing: Promise<void> | undefined;
  return { port: listener.port, uWebSockets: name, notice, close: () => (closing ??= shutDown(listener)) };
}
