/** The places that viewers connect to, at the finest grain that a result has. */

import { hasServed } from '../contract/figures.ts';
import { formatCount, formatMs } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';

/** The addresses, and the gateways that have only one, at which connects failed and no viewer got in. */
export function unreachableNames({ gateways, addresses }: Measurements): string[] {
  const isSpread = (gateway: string): boolean => Object.keys(addresses).some((name) => name.startsWith(`${gateway} (`));
  return [...Object.entries(gateways).filter(([name]) => !isSpread(name)), ...Object.entries(addresses)]
    .filter(([, figures]) => figures.failedConnects && !hasServed(figures))
    .map(([name]) => name);
}

/** A line for each address. */
export function addressLines({ addresses }: Measurements): string[] {
  return Object.entries(addresses).map(
    ([name, { viewers, failedConnects, deliveries, deliveryAge }]) =>
      `${name}: ${formatCount(viewers.peak)} at the peak, ${formatCount(failedConnects)} failed connects, ${formatCount(deliveries.lost)} lost, p99 age ${formatMs(deliveryAge.p99)}`,
  );
}
