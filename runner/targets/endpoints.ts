/** Spreads a target's URLs over the addresses of their names. */

import { isIP } from 'node:net';
import { StartError } from '../../contract/errors.ts';
import type { PlannedTarget } from '../../loadgen/plan/plan.ts';
import { type Schemes, schemeOf } from '../../loadgen/protocols/schemes.ts';
import type { Endpoint } from '../../loadgen/tally/totals.ts';
import type { Destination, LookedUp, LookUp } from './look-up.ts';

export interface Spread {
  /** With one `url` for each endpoint. */
  readonly planned: PlannedTarget;
  readonly endpoints: readonly Endpoint[];
  /** A sentence for each set of addresses that gets no viewers. */
  readonly addressesLeftOut: readonly string[];
}

export interface SpreadSettings {
  /** One for each URL. */
  readonly gatewayNames: readonly string[];
  /** Left out where every URL is to stay one endpoint. */
  readonly lookUp: LookUp | undefined;
  readonly localAddress?: string | undefined;
}

/** Undefined for an IP address, and for a host or port that has a placeholder. */
export function destinationOf(url: string, schemes: Schemes): Destination | undefined {
  const authority = /\/\/(?:[^/?#]*@)?([^/?#]+)/.exec(url)?.[1] ?? '';
  const scheme = schemeOf(url);
  const parsed = authority.includes('{{') ? null : URL.parse(`${scheme}://${authority}`);
  if (parsed === null || parsed.hostname.startsWith('[') || isIP(parsed.hostname)) return undefined;
  return { name: parsed.hostname, port: parsed.port === '' ? (schemes[scheme]?.port ?? 0) : Number(parsed.port) };
}

const on = ({ agent }: LookedUp): string => (agent === undefined ? '' : ` on agent ${agent}`);

/** The addresses that every machine has, in a fixed order. There are none where viewers are to follow the name. */
function agree(answers: readonly LookedUp[], name: string, gateway: string): { addresses: string[]; notes: string[] } {
  const failed = answers.find(({ failure }) => failure !== undefined);
  if (failed !== undefined) {
    throw new StartError(
      `The name ${name} in target.url does not resolve to a usable address${on(failed)} (${failed.failure}). Check its spelling, and the machine's DNS and network.`,
    );
  }
  const all = [...new Set(answers.flatMap(({ addresses }) => addresses))];
  const shared = all.filter((address) => answers.every(({ addresses }) => addresses.includes(address)));
  const notes = answers.flatMap(({ unreached, ...answer }) =>
    unreached
      ? `The IPv${unreached.family} addresses of ${gateway}: none could be reached${on(answer)} (${unreached.cause})`
      : [],
  );
  if (notes.length === 0 && answers.every(({ addresses }) => addresses.length === 1)) return { addresses: [], notes };
  if (shared.length === 0) notes.push(`Each address of ${gateway} apart: the agents had none in common`);
  else if (shared.length < all.length)
    notes.push(`${all.length - shared.length} of the ${all.length} addresses of ${gateway}: not every agent had them`);
  return { addresses: shared.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })), notes };
}

/** Makes an endpoint of each URL and address. Throws a `StartError` if a name does not resolve. */
export async function spreadOverAddresses(planned: PlannedTarget, settings: SpreadSettings): Promise<Spread> {
  const { gatewayNames, lookUp, localAddress } = settings;
  const found = await Promise.all(
    planned.url.map(async (url, gateway) => {
      const destination = destinationOf(url, planned.schemes);
      if (destination === undefined || lookUp === undefined) return { addresses: [], notes: [] };
      return agree(await lookUp({ ...destination, localAddress }), destination.name, gatewayNames[gateway] ?? '');
    }),
  );
  const pinned = found.flatMap(({ addresses }, gateway): (Endpoint & { address: string | undefined })[] => {
    if (addresses.length < 2) return [{ gateway, address: addresses[0] }];
    const name = gatewayNames[gateway] ?? '';
    // An address would give away a host that the URL's name keeps secret.
    const label = (address: string, index: number): string =>
      /^url-\d+$/.test(name) ? `address ${index + 1}` : address;
    return addresses.map((address, index) => ({ gateway, address, name: `${name} (${label(address, index)})` }));
  });
  const { url, snapshot } = planned;
  const forEachEndpoint = (urls: string[]): string[] =>
    pinned.length === url.length ? urls : pinned.map(({ gateway }) => urls[gateway % urls.length] ?? '');
  return {
    planned: {
      ...planned,
      url: forEachEndpoint(url),
      addresses: pinned.map(({ address }) => address),
      // A viewer's snapshot URL is the one in the same place as its own URL.
      snapshot: snapshot && { ...snapshot, url: forEachEndpoint(snapshot.url) },
    },
    endpoints: pinned.map(({ gateway, name }) => ({ gateway, name })),
    addressesLeftOut: found.flatMap(({ notes }) => notes),
  };
}
