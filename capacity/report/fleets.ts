/** The arithmetic of a capacity plan: from what one gateway holds to how many there are, and what they cost. */

import type { Deployment, Fleet } from '../capacity-schema.ts';

/** What one gateway uses. null where it is not known. */
export interface GatewayUse {
  readonly viewers: number;
  readonly cores: number | null;
  readonly memoryBytes: number | null;
}

export type Priced = keyof Deployment['prices'];

/** Each part of a month's bill. null for a part with no price, or of which the amount is not known. */
export function monthlyCosts(
  { prices, hoursPerMonth }: Deployment,
  { cores, memoryBytes }: Pick<Fleet, 'cores' | 'memoryBytes'>,
  bytesPerSecond: number | null,
): Record<Priced, number | null> {
  const cost = (amount: number | null, unit: number, price: number | null): number | null =>
    amount === null || price === null ? null : (amount / unit) * price * hoursPerMonth;
  return {
    coreHour: cost(cores, 1, prices.coreHour),
    gigabyteHour: cost(memoryBytes, 1e9, prices.gigabyteHour),
    gigabyteSent: cost(bytesPerSecond, 1e9 / 3600, prices.gigabyteSent),
  };
}

/** Each fleet still has its headroom after the loss that it is sized for. */
export function fleetsFor(
  deployment: Deployment,
  use: GatewayUse,
  bytesPerSecond: number | null,
): Omit<Fleet, 'modelled'>[] {
  const needed = Math.ceil(deployment.audience / use.viewers);
  const perZone = Math.ceil(needed / (deployment.zones - 1));
  const sizes = [
    { survives: 'nothing', gateways: needed, spare: 0 },
    { survives: 'gateway', gateways: needed + 1, spare: 1 },
    { survives: 'zone', gateways: perZone * deployment.zones, spare: perZone },
  ] as const;
  return sizes.map((size) => {
    const times = (each: number | null): number | null => (each === null ? null : each * size.gateways);
    const fleet = { ...size, cores: times(use.cores), memoryBytes: times(use.memoryBytes) };
    const parts = Object.values(monthlyCosts(deployment, fleet, bytesPerSecond)).filter((cost) => cost !== null);
    return { ...fleet, monthlyCost: parts.length > 0 ? parts.reduce((sum, cost) => sum + cost) : null };
  });
}
