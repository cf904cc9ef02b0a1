import { connect, type NatsConnection } from '@nats-io/transport-node';

/** Connects, and stays connected for as long as it takes: the client's defaults give up after ten tries. */
export function connectAndStay(urls: string[]): Promise<NatsConnection> {
  return connect({
    name: 'engine',
    servers: urls,
    // The URLs may be proxies, which the cluster's own addresses would bypass.
    ignoreClusterUpdates: true,
    // Each request would otherwise capture stack traces, in case it fails.
    noAsyncTraces: true,
    waitOnFirstConnect: true,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 100,
    reconnectJitter: 100,
    // A frozen server keeps its sockets open and its port accepting. These leave it within 1.5 s, and pass it over in 1 s.
    pingInterval: 500,
    maxPingOut: 2,
    timeout: 1000,
  });
}
