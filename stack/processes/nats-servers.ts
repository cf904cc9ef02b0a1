import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager, StorageType } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { messageOf, StartError } from '../../contract/errors.ts';
import { ComponentLog } from '../../runner/components/component-log.ts';
import { ComponentProcess, type ComponentSpec } from '../../runner/components/component-process.ts';
import type { Supervisor } from '../../runner/processes/supervisor.ts';
import { findNatsServer } from './nats-binary.ts';
import { LOOPBACK, type PortClaims, untilAnswering } from './ports.ts';

const POLL_MS = 15;
const ELECTION_TIMEOUT_MS = 30_000;

const natsUrl = (port: number): string => `nats://${LOOPBACK}:${port}`;

export interface NatsOptions extends Pick<ComponentSpec, 'onCrash'> {
  readonly logDir: string;
  readonly supervisor: Supervisor;
  readonly ports: PortClaims;
  readonly count: number;
}

export interface NatsServers {
  readonly urls: string[];
  readonly servers: ComponentProcess[];
  readonly version: string;
}

/** One JetStream server, or a cluster of them, with ports and data folders but not yet started. */
export async function prepareNats({ supervisor, ports, count, logDir, onCrash }: NatsOptions): Promise<NatsServers> {
  const binary = await findNatsServer();
  const claimPorts = (length: number): Promise<number[]> => Promise.all(Array.from({ length }, () => ports.claim()));
  const clientPorts = await claimPorts(count);
  const routes = (await claimPorts(count > 1 ? count : 0)).map(natsUrl);
  const servers = clientPorts.map((port, index) => {
    const name = `nats-${index + 1}`;
    const args = ['--name', name, '--addr', LOOPBACK, '--port', `${port}`, '-js', '-sd', supervisor.scratchDir()];
    const route = routes[index];
    if (route) {
      const peers = routes.filter((peer) => peer !== route).join(',');
      args.push('--cluster_name', 'grandstand', '--cluster', route, '--routes', peers, '--no_advertise');
    }
    return new ComponentProcess({
      name,
      log: ComponentLog.in(logDir, name),
      onCrash,
      spawn: (logFd) => supervisor.spawn(binary.path, args, { stdio: ['ignore', logFd, logFd] }),
      // A server greets clients only after it has recovered its streams.
      // A node of a cluster is ready without a leader, or a cluster that is wholly down could not start node by node.
      ready: (_child, givenUp) => untilAnswering(port, givenUp),
    });
  });
  return { urls: clientPorts.map(natsUrl), servers, version: binary.version };
}

/** Resolves once a new cluster can place a stream on all its nodes, which is a little after it has a leader. */
export async function untilClusterFormed(urls: string[]): Promise<void> {
  const connection = await connect({ servers: urls });
  const deadlineMs = performance.now() + ELECTION_TIMEOUT_MS;
  try {
    const { streams } = await jetstreamManager(connection, { checkAPI: false, timeout: 500 });
    for (;;) {
      try {
        await streams.add({ name: 'readiness', num_replicas: urls.length, storage: StorageType.Memory });
        return;
      } catch (error) {
        if (performance.now() > deadlineMs) throw new StartError(`The NATS cluster did not form: ${messageOf(error)}`);
        await sleep(POLL_MS);
      }
    }
  } finally {
    await connection.close();
  }
}
