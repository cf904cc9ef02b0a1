/**
 * The arithmetic of a capacity plan: from what one gateway holds to how many there are, and what they cost. The command
 * and the page's script both run it, so it must import nothing that needs Node or a library.
 */

import type { Capacity, CapacityPlan, Deployment, Fleet, Range } from '../capacity-schema.ts';
import { type CostLevel, withPacketHeaders } from '../simulation/unit-costs.ts';
import { memoryOf } from './gateway-memory.ts';

/** What one gateway uses. null where it is not known. */
export interface GatewayUse {
  readonly viewers: number;
  readonly cores: number | null;
  readonly memoryBytes: number | null;
}

export type Priced = keyof Deployment['prices'];

/** What the trials and the model say of one gateway. No audience, headroom, zone or price changes it. */
export type GatewayLimits = Pick<CapacityPlan, 'bounds' | 'limitRange'>;

export type Sizing = Pick<
  CapacityPlan,
  'wishes' | 'viewersPerGateway' | 'fewestGateways' | 'fleets' | 'bytesPerSecond'
>;

export const isModelled = ({ bounds }: GatewayLimits): boolean => bounds.some(({ resource }) => resource === 'cpu');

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
export function fleetsFor(deployment: Deployment, use: GatewayUse, bytesPerSecond: number | null): Fleet[] {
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
    return { ...fleet, monthlyCost: parts.length > 0 ? parts.reduce((sum, cost) => sum + cost) : null, modelled: null };
  });
}

function sizedAt(capacity: Capacity, limits: GatewayLimits, deployment: Deployment, level: CostLevel) {
  const { audience, headroom } = deployment;
  // Low costs give the highest limit.
  const atEnd = level === 'value' ? undefined : limits.limitRange?.[level === 'low' ? 'high' : 'low'];
  const limit = Math.max(1, atEnd ?? limits.bounds[0]?.viewers ?? 0);
  const viewers = Math.max(1, Math.floor(limit * (1 - headroom)));
  const memory = memoryOf(capacity, level);
  const memoryBytes = memory ? memory.idleBytes + Math.min(viewers, audience) * memory.eachBytes : null;
  const { bytesPerDelivery, eventsPerSecond } = capacity.calibration;
  const bytesPerSecond =
    bytesPerDelivery &&
    eventsPerSecond &&
    audience * withPacketHeaders(bytesPerDelivery[level]) * eventsPerSecond.value;
  const fleets = fleetsFor(deployment, { viewers, cores: isModelled(limits) ? 1 : null, memoryBytes }, bytesPerSecond);
  return { viewers, fewest: Math.ceil(audience / limit), bytesPerSecond, fleets };
}

const spanOf = (values: readonly number[]): Range => ({ low: Math.min(...values), high: Math.max(...values) });

/** Sizes the fleets at the median costs, each with its range. None has been played in the model yet. */
export function sizeFleets(capacity: Capacity, limits: GatewayLimits, deployment: Deployment): Sizing {
  const usual = sizedAt(capacity, limits, deployment, 'value');
  const all = [usual, ...(['low', 'high'] as const).map((level) => sizedAt(capacity, limits, deployment, level))];
  const { low, high } = spanOf(all.map(({ fewest }) => fewest));
  return {
    wishes: deployment,
    viewersPerGateway: usual.viewers,
    fewestGateways: { low, value: usual.fewest, high },
    bytesPerSecond: usual.bytesPerSecond,
    fleets: usual.fleets.map((fleet, index) => {
      const alike = all.flatMap(({ fleets }) => fleets[index] ?? []);
      const costs = alike.flatMap(({ monthlyCost }) => monthlyCost ?? []);
      const gateways = spanOf(alike.map((one) => one.gateways));
      return { ...fleet, range: { gateways, monthlyCost: costs.length > 0 ? spanOf(costs) : null } };
    }),
  };
}

/** A plan for another deployment of the same gateways. What was played for other fleets is dropped. */
export function resized(capacity: Capacity, plan: CapacityPlan, deployment: Deployment): CapacityPlan {
  const sizing = sizeFleets(capacity, plan, deployment);
  const isSameAudience = deployment.audience === plan.wishes.audience;
  const fleets = sizing.fleets.map((fleet, index) => {
    const played = plan.fleets[index];
    const isSame = isSameAudience && played?.gateways === fleet.gateways && played.spare === fleet.spare;
    return isSame ? { ...fleet, modelled: played.modelled } : fleet;
  });
  return { ...plan, ...sizing, fleets, generatorMachines: isSameAudience ? plan.generatorMachines : null };
}
