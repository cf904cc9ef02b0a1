import type { ChildProcess } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { ComponentLog } from '../../runner/components/component-log.ts';
import { ComponentProcess, type ComponentSpec } from '../../runner/components/component-process.ts';
import { PACKAGE_ROOT } from '../../runner/package-root.ts';
import type { Supervisor } from '../../runner/processes/supervisor.ts';
import { type Instrument, uninstrumented } from '../../runner/profiling/instrument.ts';
import type { ComponentReport } from '../../stack-api/component-report.ts';
import { isServed } from '../../stack-api/workload.ts';
import type { StackTarget } from '../scenario/stack-scenario.ts';
import { loadFlaw, loadWorkload } from '../workloads.ts';
import type { ComponentMessage, ComponentSettings, EngineSettings, GatewaySettings } from './component-messages.ts';
import { prepareNats, untilClusterFormed } from './nats-servers.ts';
import { LOOPBACK, PortClaims } from './ports.ts';
import { prepareRedis } from './redis-server.ts';
import type { RunOutline } from './workload-setting.ts';

export interface StackOptions {
  readonly supervisor: Supervisor;
  readonly target: StackTarget;
  readonly gateways: number;
  readonly flaw?: string | undefined;
  /** Needed by a workload with services of its own. */
  readonly run?: RunOutline | undefined;
  /** Any free port is taken when this is left out. */
  readonly enginePort?: number | undefined;
  readonly instrument?: Instrument | undefined;
  /** Each component appends to `<name>.log` in it. */
  readonly logDir: string;
  /** The NATS URLs that a gateway, counted from 0, is to use in place of the real ones. */
  upstream?(gatewayIndex: number, natsUrls: string[]): Promise<string[]> | undefined;
  onReport(component: string, report: ComponentReport): void;
  /** This is called when a component exits without being told to. */
  readonly onCrash: ComponentSpec['onCrash'];
}

export interface Stack {
  readonly engineUrl: string;
  readonly gatewayUrls: string[];
  /** Where its stores and services are, which is known only of a system that this process launched. */
  readonly inside?: Pick<EngineSettings, 'natsUrls' | 'replicas' | 'redisUrl' | 'urls'>;
  /** The gateways, then the engine and any other services, then the NATS servers and any Redis. */
  readonly components: ComponentProcess[];
  readonly versions: Readonly<Record<string, string>>;
  /** Resolves once every process has exited and its last report has been handed on. */
  close(): Promise<void>;
}

const originOf = ({ host, port }: ComponentSettings): string => `http://${host}:${port}`;

/** Starts the bundled system on loopback, and resolves once all of it serves. If it cannot, nothing is left running. */
export async function launchStack(options: StackOptions): Promise<Stack> {
  const { supervisor, target, flaw, logDir, onCrash } = options;
  const shared = { host: LOOPBACK, workload: target.stack, flaw };
  await loadFlaw(target.stack, flaw);
  const workload = await loadWorkload(target.stack);
  const served = isServed(workload) ? workload : undefined;
  await mkdir(logDir, { recursive: true });
  const ports = new PortClaims();
  const services: ComponentProcess[] = [];
  const stores: ComponentProcess[] = [];
  const close = async (signal: 'SIGTERM' | 'SIGKILL'): Promise<void> => {
    await Promise.all(services.map((service) => service.close(signal)));
    await Promise.all(stores.map((server) => server.close('SIGKILL')));
    ports.release();
  };

  try {
    const nats = await prepareNats({ supervisor, ports, count: target.natsServers, logDir, onCrash });
    const redis = served?.needsRedis ? await prepareRedis({ supervisor, ports, logDir, onCrash }) : undefined;
    stores.push(...nats.servers, ...(redis ? [redis.server] : []));
    const versions = { nats: nats.version, uWebSockets: '', ...(redis && { redis: redis.version }) };
    const add = (kind: string, name: string, settings: EngineSettings | GatewaySettings): string => {
      services.push(forkedComponent(options, kind, name, settings, versions));
      return originOf(settings);
    };

    const unread = { bytes: target.maxUnreadBytes, ms: target.maxUnreadTime };
    const latestOnly = served?.latestOnly ?? false;
    const gatewayUrls: string[] = [];
    for (let index = 0; index < options.gateways; index++) {
      const natsUrls = (await options.upstream?.(index, nats.urls)) ?? nats.urls;
      const settings = { ...shared, port: await ports.claim(), natsUrls, unread, latestOnly };
      gatewayUrls.push(add('gateway', `gateway-${index + 1}`, settings));
    }
    const replicas = target.natsServers;
    // Each service's settings hold this one object, which is complete by the time that any of them starts.
    const urls: Record<string, string> = {};
    const inside = { natsUrls: nats.urls, replicas, redisUrl: redis?.url, urls };
    for (const service of served ? Object.keys(served.services) : ['engine'])
      urls[service] = add(service, service, {
        ...shared,
        ...inside,
        port: (service === 'engine' && options.enginePort) || (await ports.claim()),
        service,
        run: options.run,
      });

    await Promise.all(stores.map((server) => server.start()));
    const formed = replicas > 1 ? untilClusterFormed(nats.urls) : undefined;
    await Promise.all(
      services.map(async (service) => {
        if (service.kind !== 'gateway') await formed;
        await service.start();
      }),
    );
    let closing: Promise<void> | undefined;
    const components = [...services, ...stores];
    return {
      engineUrl: urls.engine ?? '',
      gatewayUrls,
      inside,
      components,
      versions,
      close: () => (closing ??= close('SIGTERM')),
    };
  } catch (error) {
    await close('SIGKILL');
    throw error;
  }
}

const shownNotices = new Set<string>();

/** Every gateway of every trial has the same notice, and the user needs it once. */
function showOnce(notice: string): void {
  if (!shownNotices.has(notice)) console.error(notice);
  shownNotices.add(notice);
}

function forkedComponent(
  { supervisor, logDir, onReport, onCrash, instrument = uninstrumented }: StackOptions,
  kind: string,
  name: string,
  settings: EngineSettings | GatewaySettings,
  versions: { uWebSockets: string },
): ComponentProcess {
  const entryPoint = fileURLToPath(
    new URL(`dist/stack/processes/${kind === 'gateway' ? kind : 'engine'}-process.js`, PACKAGE_ROOT),
  );
  const spawn = (logFd: number): ChildProcess =>
    instrument(name, ({ execArgv, env }) =>
      supervisor.spawn(process.execPath, [...execArgv, entryPoint, JSON.stringify(settings)], {
        env: { ...process.env, ...env },
        stdio: ['ignore', logFd, logFd, 'ipc'],
      }),
    );
  const ready = (child: ChildProcess): Promise<void> =>
    new Promise((resolve) => {
      child.on('message', (message: ComponentMessage) => {
        if (message.type === 'report') return onReport(name, message.report);
        versions.uWebSockets = message.uWebSockets ?? versions.uWebSockets;
        if (message.notice !== undefined) showOnce(message.notice);
        resolve();
      });
    });
  return new ComponentProcess({
    name,
    url: originOf(settings),
    log: ComponentLog.in(logDir, name),
    onCrash,
    spawn,
    ready,
  });
}
