import { once } from 'node:events';
import { z } from 'zod';
import { EXIT_CODES, messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { wholeNumber } from '../../contract/quantity-schemas.ts';
import { stackTargetSchema } from '../../contract/target-schema.ts';
import { isServed } from '../../contract/workload.ts';
import { LOOPBACK } from '../stack/ports.ts';
import { loadWorkload } from '../workloads.ts';
import { portNumber, readFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';

export interface ServeFlags {
  readonly nats: string;
  readonly host?: string;
  readonly port?: string;
  readonly workload?: string;
  readonly replicas?: string;
  readonly maxUnreadBytes?: string;
  readonly maxUnreadTime?: string;
}

interface Place {
  readonly host: string;
  readonly port: number;
  readonly natsUrls: string[];
}

interface Served {
  readonly port: number;
  close(): Promise<void>;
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

/** Each reads its flags, and gives what starts it. Nobody launched it, so its figures go to /metrics alone. */
const COMPONENTS = {
  engine: {
    defaultPort: '8080',
    async prepare(flags: ServeFlags): Promise<(place: Place) => Promise<Served>> {
      const workload = await loadWorkload(flags.workload ?? 'match').catch((error: unknown) => {
        throw new UsageError(`--workload: ${messageOf(error)}`);
      });
      if (isServed(workload))
        throw new UsageError('--workload: this one has several services, which only a run starts.');
      const { rules } = workload;
      const replicas = readFlag('--replicas', flags.replicas ?? '1', replicaCount);
      const { startEngine } = await import('../../engine/engine.ts');
      return (place) => startEngine({ ...place, replicas, rules, report: () => undefined });
    },
  },
  gateway: {
    defaultPort: '8081',
    async prepare({ maxUnreadBytes, maxUnreadTime }: ServeFlags): Promise<(place: Place) => Promise<Served>> {
      const read = (flag: string, text: string | undefined, schema: z.ZodType<number>): number =>
        text === undefined ? schema.parse(undefined) : readFlag(flag, text, schema);
      const unread = {
        bytes: read('--max-unread-bytes', maxUnreadBytes, shape.maxUnreadBytes),
        ms: read('--max-unread-time', maxUnreadTime, shape.maxUnreadTime),
      };
      const { startGateway } = await import('../../gateways/gateway.ts');
      return (place) => startGateway({ ...place, unread, report: () => undefined });
    },
  },
} as const;

/** Runs one component of the bundled system until it is interrupted, which is its normal end. */
export async function serve(name: string, flags: ServeFlags): Promise<number> {
  if (name !== 'engine' && name !== 'gateway') throw new UsageError('serve takes engine or gateway.');
  const { defaultPort, prepare } = COMPONENTS[name];
  const place: Place = {
    // To Node an empty host means every address, and an unset shell variable must not.
    host: flags.host || LOOPBACK,
    port: readFlag('--port', flags.port ?? defaultPort, portNumber),
    natsUrls: readFlag('--nats', flags.nats, natsUrlList),
  };
  const start = await prepare(flags);
  const interrupted = once(interruptSignal(), 'abort').then(() => undefined);
  console.log(`Waiting for NATS at ${place.natsUrls.join(', ')}.`);
  const served = await Promise.race([start(place), interrupted]).catch((error: unknown) => {
    throw new StartError(`The ${name} did not start: ${messageOf(error)}`);
  });
  if (served === undefined) return EXIT_CODES.pass;
  const host = place.host.includes(':') ? `[${place.host}]` : place.host;
  console.log(`The ${name} serves http://${host}:${served.port}`);
  await interrupted;
  await served.close();
  return EXIT_CODES.pass;
}
