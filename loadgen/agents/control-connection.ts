import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionOptions, connect, credsAuthenticator, type NatsConnection } from '@nats-io/transport-node';
import { messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { natsLoginOf } from '../protocols/login.ts';

type Environment = Readonly<Record<string, string | undefined>>;

const PREFIX = 'GRANDSTAND_NATS_';
const CONNECT_WITHIN_MS = 10_000;
const PING_EVERY_MS = 10_000;
const FLUSH_WITHIN_MS = 2000;

/** Where the controller and its agents meet, and how they get in. */
export interface ControlAccess {
  /** Host and port: the only part that may be shown. */
  readonly address: string;
  readonly options: ConnectionOptions;
}

/** No message quotes the URL or a variable's value. */
export async function readControlAccess(urlText: string, environment: Environment): Promise<ControlAccess> {
  const url = URL.parse(urlText);
  if (!url?.host || !['nats:', 'tls:'].includes(url.protocol)) {
    throw new UsageError('--nats: must be one URL that starts with nats:// or tls://');
  }
  const setting = (name: string): string | undefined => environment[PREFIX + name] || undefined;
  const [creds, ca, cert, key] = await Promise.all(
    ['CREDS', 'CA', 'CERT', 'KEY'].map(async (name) => {
      const file = setting(name);
      try {
        return file && (await readFile(file, 'utf8'));
      } catch (error) {
        throw new UsageError(`${PREFIX}${name} must name a readable file (${(error as NodeJS.ErrnoException).code}).`);
      }
    }),
  );
  if ((cert === undefined) !== (key === undefined)) {
    throw new UsageError(`${PREFIX}CERT and ${PREFIX}KEY go together: set both, or neither.`);
  }
  const auth = Object.entries({ user: 'USER', pass: 'PASSWORD', token: 'TOKEN' }).flatMap(([field, name]) => {
    const value = setting(name);
    return value === undefined ? [] : [[field, value] as const];
  });
  const wantsTls = url.protocol === 'tls:' || ca !== undefined || cert !== undefined;
  // Without `host`, the certificate of a server that is named by its address would be checked against "localhost".
  const tls = { ca, cert, key, host: url.hostname.replace(/^\[|\]$/g, '') };
  return {
    address: url.host,
    options: {
      servers: url.host,
      ...(creds === undefined
        ? natsLoginOf(Object.fromEntries(auth), url)
        : { authenticator: credsAuthenticator(Buffer.from(creds)) }),
      ...(wantsTls && { tls }),
    },
  };
}

/**
 * It never reconnects, since whatever was sent meanwhile is gone. That also makes it safe beside a publisher that uses
 * NATS over WebSocket: the library's transport is global to the process, but is only consulted when it dials.
 */
export async function connectControl({ address, options }: ControlAccess, name: string): Promise<NatsConnection> {
  try {
    return await connect({
      ...options,
      name,
      reconnect: false,
      ignoreClusterUpdates: true,
      timeout: CONNECT_WITHIN_MS,
      pingInterval: PING_EVERY_MS,
    });
  } catch (error) {
    throw new StartError(`Cannot connect to NATS at ${address}: ${messageOf(error)}`);
  }
}

/** Lets the last messages leave first, unless the server has stopped answering. */
export async function closeControl(nats: NatsConnection): Promise<void> {
  await Promise.race([nats.flush().catch(() => undefined), sleep(FLUSH_WITHIN_MS, undefined, { ref: false })]);
  await nats.close();
}
