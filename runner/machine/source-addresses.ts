import { deriveSeed } from '../../contract/random.ts';
import type { TargetedScenario } from '../targets/target.ts';
import type { TargetOutline } from '../targets/target-outline.ts';
import { audienceOf, MOST_PER_ADDRESS_PAIR } from './sizing.ts';

/** A socket that names its source address draws from a quarter of the port range first, and slows once that is gone. */
const VIEWERS_PER_SOURCE = 5000;

/** How many distinct hosts and ports the viewers are spread over. */
export function destinationsOf({ launch, urls }: TargetOutline, gateways: number): number {
  return launch ? gateways : new Set(urls.map((url) => url.split('/')[2])).size;
}

/**
 * The local addresses that viewers connect from, or none to let the kernel choose. Linux answers on all of
 * 127.0.0.0/8, so a crowd too large for a loopback target's ports gets addresses from there. They differ from run to
 * run, which keeps them clear of the last run's closing sockets.
 */
export function sourceAddressesFor(
  { scenario, kind }: TargetedScenario,
  gateways: number,
  platform: string,
  runId: string,
): string[] {
  const { sourceAddresses } = scenario.generator;
  if (sourceAddresses !== undefined) return sourceAddresses;
  const audience = audienceOf(scenario);
  const outline = kind.outline(scenario);
  const isLoopback = outline.urls.every((url) => /^[^/]*\/\/127\.[\d.]+[:/]/.test(url));
  if (platform !== 'linux' || !isLoopback || audience <= MOST_PER_ADDRESS_PAIR * destinationsOf(outline, gateways))
    return [];
  const network = 1 + (deriveSeed(0, runId) % 250);
  return Array.from(
    { length: Math.ceil(audience / VIEWERS_PER_SOURCE) },
    (_, at) => `127.${network}.${Math.floor(at / 250)}.${1 + (at % 250)}`,
  );
}
