/** Finds the addresses of a name, on a machine that runs viewers. */

import dns from 'node:dns';
import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import { causeOf } from '../../loadgen/publishers/cause.ts';

export interface Destination {
  readonly name: string;
  readonly port: number;
  /** The address to connect from, if the scenario lists any. */
  readonly localAddress?: string | undefined;
}

export interface LookedUp {
  /** The agent that looked, if one did. */
  readonly agent?: string;
  readonly addresses: readonly string[];
  /** Why the name has no address that can be used. */
  readonly failure?: string;
  /** The family that was left out, because none of its addresses could be reached. */
  readonly unreached?: { readonly family: number; readonly cause: string };
}

/** Gives one answer for each machine that runs viewers. */
export type LookUp = (destination: Destination) => Promise<LookedUp[]>;

const REACH_WITHIN_MS = 3000;
const NO_ROUTE: readonly unknown[] = ['ENETUNREACH', 'EADDRNOTAVAIL', 'EAFNOSUPPORT'];
const THIS_MACHINE = ['127.0.0.1', '::1'];

/** Undefined as soon as any of the addresses takes a TCP connection. */
async function whyUnreached(
  addresses: readonly string[],
  { port, localAddress }: Destination,
): Promise<string | undefined> {
  const sockets = addresses.map((host) => connect({ host, port, localAddress }).on('error', () => undefined));
  const signal = AbortSignal.timeout(REACH_WITHIN_MS);
  try {
    await Promise.any(sockets.map((socket) => once(socket, 'connect', { signal })));
    return undefined;
  } catch (error) {
    return causeOf(error).replace('ABORT_ERR', 'timed out');
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}

/**
 * A browser does without IPv6 or IPv4 where that leads nowhere, so such a family is left out. A dead address in a
 * family that works stays in, since it is the target's fault.
 */
export async function lookUpHere(destination: Destination): Promise<LookedUp> {
  let addresses: string[];
  try {
    const found = await dns.promises.lookup(destination.name, { all: true });
    addresses = [...new Set(found.map(({ address }) => address))];
  } catch (error) {
    return { addresses: [], failure: causeOf(error) };
  }
  // The two addresses of a name such as localhost are one server, which may listen on either.
  if (addresses.every((address) => THIS_MACHINE.includes(address))) return { addresses: addresses.slice(0, 1) };
  const [v4, v6] = [addresses.filter((one) => isIP(one) === 4), addresses.filter((one) => isIP(one) === 6)];
  if (v6.length === 0) return { addresses };
  const [noV4, noV6] = await Promise.all([whyUnreached(v4, destination), whyUnreached(v6, destination)]);
  if (v4.length === 0)
    return NO_ROUTE.includes(noV6)
      ? { addresses: [], failure: `it has only IPv6 addresses, and there is no route to them: ${noV6}` }
      : { addresses };
  if (noV6 !== undefined) return { addresses: v4, unreached: { family: 6, cause: noV6 } };
  return noV4 === undefined ? { addresses } : { addresses: v6, unreached: { family: 4, cause: noV4 } };
}
