import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionOptions, connect, credsAuthenticator, type NatsConnection } from '@nats-io/transport-node';
import { messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { natsLoginOf } from '../../loadgen/protocols/login.ts';
import { isLoopback } from './loopback.ts';

type Environment = Readonly<Record<string, string | undefined>>;

const PREFIX = 'GRANDSTAND_NATS_';
const CONNECT_WITHIN_MS = 10_000;
const PING_EVERY_MS = 10_000;
const FLUSH_WITHIN_MS = 2000;
const OPT_OUT = 'On a network that you trust, --allow-insecure-nats does without.';

/** The NATS server that joins a controller to its agents, and the login for it. */
export interface ControlAccess {
  /** The host and port, which are the only part of the URL that may be shown. */
  readonly address: string;
  readonly options: ConnectionOptions;
  /** Whether the server must use TLS and refuse clients that have no login. */
  readonly mustBeSecure: boolean;
}

/** The URL and the variables may hold credentials, so no error quotes them. */
export async function readControlAccess(
  urlText: string,
  environment: Environment,
  allowsInsecure = false,
): Promise<ControlAccess> {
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
  const login =
    creds === undefined
      ? natsLoginOf(Object.fromEntries(auth), url)
      : { authenticator: credsAuthenticator(Buffer.from(creds)) };
  const mustBeSecure = !allowsInsecure && !isLoopback(urlText);
  if (mustBeSecure && cert === undefined && !Object.values(login).some(Boolean)) {
    throw new UsageError(
      `NATS at ${url.host} is not on loopback, so it needs a login and TLS. Set ${PREFIX}TOKEN, ${PREFIX}USER and ${PREFIX}PASSWORD, ${PREFIX}CREDS, or ${PREFIX}CERT and ${PREFIX}KEY. ${OPT_OUT}`,
    );
  }
  const wantsTls = mustBeSecure || url.protocol === 'tls:' || ca !== undefined || cert !== undefined;
  // Without `host`, the certificate of a server that is named by its address would be checked against "localhost".
  const tls = { ca, cert, key, host: url.hostname.replace(/^\[|\]$/g, '') };
  return { address: url.host, options: { servers: url.host, ...login, ...(wantsTls && { tls }) }, mustBeSecure };
}

/**
 * The connection never reconnects, since whatever was sent meanwhile is gone. That also makes it safe beside a
 * publisher that uses NATS over WebSocket: the library's transport is global, but is only consulted when it dials.
 */
function dial(options: ConnectionOptions, name: string): Promise<NatsConnection> {
  return connect({
    ...options,
    name,
    reconnect: false,
    ignoreClusterUpdates: true,
    timeout: CONNECT_WITHIN_MS,
    pingInterval: PING_EVERY_MS,
  });
}

/**
 * Tries to connect with no login. A login that succeeds does not show that one is needed, since a server with no
 * accounts accepts any, and a server with a guest account needs none.
 */
async function admitsAnonymous({ servers, tls }: ConnectionOptions, name: string): Promise<boolean> {
  const anonymous = { servers, tls: { ...tls, cert: undefined, key: undefined } };
  const nats = await dial(anonymous, `${name}, checking that a login is needed`).catch(() => undefined);
  await nats?.close();
  return nats !== undefined;
}

/** Where TLS is compulsory, the client gives up on a server without it before it sends anything. */
export async function connectControl(
  { address, options, mustBeSecure }: ControlAccess,
  name: string,
): Promise<NatsConnection> {
  const openToAll = new StartError(
    `NATS at ${address} lets anyone in, and so lets anyone aim the agents. Make it require a login. ${OPT_OUT}`,
  );
  if (mustBeSecure && (await admitsAnonymous(options, name))) throw openToAll;
  const nats = await dial(options, name).catch((error: unknown) => {
    const lacksTls = mustBeSecure && messageOf(error).includes("does not support 'tls'");
    throw new StartError(
      lacksTls
        ? `NATS at ${address} is not on loopback and has no TLS. Give it a certificate, and name a private authority in ${PREFIX}CA. ${OPT_OUT}`
        : `Cannot connect to NATS at ${address}: ${messageOf(error)}`,
    );
  });
  // The try without a login may have failed only because the server was not up yet.
  if (mustBeSecure && !nats.info?.auth_required && !nats.info?.tls_verify) {
    await nats.close();
    throw openToAll;
  }
  return nats;
}

/** Lets the last messages leave first, unless the server has stopped answering. */
export async function closeControl(nats: NatsConnection): Promise<void> {
  await Promise.race([nats.flush().catch(() => undefined), sleep(FLUSH_WITHIN_MS, undefined, { ref: false })]);
  await nats.close();
}
