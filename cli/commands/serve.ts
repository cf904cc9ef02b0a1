import { once } from 'node:events';
import { z } from 'zod';
import { EXIT_CODES, messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { wholeNumber } from '../../contract/quantity-schemas.ts';
import { addProcessMetrics } from '../../runner/metrics/process-metrics.ts';
import { LOOPBACK } from '../../stack/processes/ports.ts';
import { outlineOf } from '../../stack/processes/workload-setting.ts';
import { stackTargetSchema } from '../../stack/scenario/stack-scenario.ts';
import { standaloneScenario, type WorkloadFlags, workloadOf } from '../../stack/scenario/standalone-scenario.ts';
import { isServed, type Workload } from '../../stack-api/workload.ts';
import { portNumber, readFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';

export interface ServeFlags extends WorkloadFlags {
  readonly nats: string;
  readonly host?: string;
  readonly port?: string;
  readonly redis?: string;
  readonly replicas?: string;
  readonly maxUnreadBytes?: string;
  readonly maxUnreadTime?: string;
}

interface Addresses {
  readonly host: string;
  readonly port: number;
  readonly natsUrls: string[];
}

const { shape } = stackTargetSchema;
const replicaCount = wholeNumber.refine((replicas) => replicas >= 1 && replicas <= 5, 'must be from 1 to 5');
const natsUrlList = z
  .string()
  .transform((text) => text.split(','))
  .refine(
    (urls) => urls.every((url) => /^nats:\/\/[^/@\s]+\/?$/.test(url)),
    'must be nats:// URLs with no credentials, with commas between them',
  );
const redisUrl = z.string().regex(/^rediss?:\/\/\S+$/, 'must be a redis:// or rediss:// URL');

const DEFAULT_PORTS: Readonly<Record<string, string>> = { engine: '8080', gateway: '8081' };

/** No run launched this process, so there is nobody to report to, and its figures are only on `/metrics`. */
const figures = { report: (): void => undefined, addMetrics: addProcessMetrics };

type Starter = (addresses: Addresses) => Promise<{ readonly port: number; close(): Promise<void> }>;

async function prepareGateway(workload: Workload, { maxUnreadBytes, maxUnreadTime }: ServeFlags): Promise<Starter> {
  const unread = {
    bytes: readFlag('--max-unread-bytes', maxUnreadBytes, shape.maxUnreadBytes),
    ms: readFlag('--max-unread-time', maxUnreadTime, shape.maxUnreadTime),
  };
  const latestOnly = isServed(workload) && workload.latestOnly;
  const { startGateway } = await import('../../gateways/gateway.ts');
  return async (addresses) => {
    const gateway = await startGateway({ ...addresses, unread, latestOnly, ...figures });
    if (gateway.notice !== undefined) console.error(gateway.notice);
    return gateway;
  };
}

async function prepareService(workload: Workload, service: string, flags: ServeFlags): Promise<Starter> {
  const replicas = readFlag('--replicas', flags.replicas ?? '1', replicaCount);
  const needsRedis = isServed(workload) && workload.needsRedis;
  if (needsRedis !== (flags.redis !== undefined))
    throw new UsageError(`--redis: this workload ${needsRedis ? 'needs the URL of a Redis server' : 'has no Redis'}.`);
  if (!isServed(workload)) {
    const { startEngine } = await import('../../engine/engine.ts');
    return (addresses) => startEngine({ ...addresses, replicas, rules: workload.rules, ...figures });
  }
  const stores = {
    replicas,
    redisUrl: flags.redis === undefined ? undefined : readFlag('--redis', flags.redis, redisUrl),
  };
  const run = outlineOf(await standaloneScenario(workload, flags), '');
  const { startServedService } = await import('../../stack/processes/served-service.ts');
  return (addresses) => startServedService(workload, { service, run }, { ...addresses, ...stores, ...figures });
}

/** Runs one component of the bundled system until it is interrupted, which is its normal end. */
export async function serve(name: string, flags: ServeFlags): Promise<number> {
  const workload = await workloadOf(flags);
  const services = isServed(workload) ? Object.keys(workload.services) : ['engine'];
  if (name !== 'gateway' && !services.includes(name)) {
    const hint = flags.workload === undefined ? " Another workload's services need --workload." : '';
    throw new UsageError(`serve takes ${services.join(', ')} or gateway.${hint}`);
  }
  const addresses: Addresses = {
    // To Node an empty host means every address, and an unset shell variable must not.
    host: flags.host || LOOPBACK,
    port: readFlag('--port', flags.port ?? DEFAULT_PORTS[name] ?? '0', portNumber),
    natsUrls: readFlag('--nats', flags.nats, natsUrlList),
  };
  const start = await (name === 'gateway' ? prepareGateway(workload, flags) : prepareService(workload, name, flags));
  const interrupted = once(interruptSignal(), 'abort').then(() => undefined);
  console.log(
    `Waiting for NATS at ${addresses.natsUrls.join(', ')}${flags.redis === undefined ? '' : ', and for Redis'}.`,
  );
  const served = await Promise.race([start(addresses), interrupted]).catch((error: unknown) => {
    throw new StartError(`The ${name} did not start: ${messageOf(error)}`);
  });
  if (served === undefined) return EXIT_CODES.pass;
  const host = addresses.host.includes(':') ? `[${addresses.host}]` : addresses.host;
  console.log(`The ${name} serves http://${host}:${served.port}`);
  await interrupted;
  await served.close();
  return EXIT_CODES.pass;
}
