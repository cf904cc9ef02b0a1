import { z } from 'zod';
import type { Deployment } from '../../capacity/capacity-schema.ts';
import { formatCount } from '../../contract/format.ts';
import { bytes, bytesPerSecond, count, share } from '../../contract/quantity-schemas.ts';
import { LIMITS } from '../../runner/validation/limits.ts';
import { readOptionalFlag } from './flags.ts';

export interface DeploymentFlags {
  readonly audience?: string;
  readonly headroom?: string;
  readonly zones?: string;
  readonly gatewayMemory?: string;
  readonly gatewayBandwidth?: string;
  readonly hours?: string;
  readonly priceCore?: string;
  readonly priceMemory?: string;
  readonly priceTraffic?: string;
}

const HOURS_IN_LONGEST_MONTH = 744;

const price = z
  .string()
  .regex(/^(\d{1,12}\.?|\d{0,12}\.\d{1,12})$/, 'expected a plain number such as 0.04, in any one currency')
  .transform(Number);

/** Each group needs a viewer. */
export const audienceFlag = (groups: number): z.ZodType<number> =>
  count.refine(
    (viewers) => viewers >= groups && viewers <= LIMITS.viewers,
    `must be from ${groups} to ${formatCount(LIMITS.viewers)}`,
  );

const USUAL_DEPLOYMENT: Deployment = {
  audience: 4e6,
  headroom: 0.3,
  zones: 3,
  gatewayMemoryBytes: bytes.parse('2GB'),
  gatewayBytesPerSecond: bytesPerSecond.parse('1Gbit/s'),
  hoursPerMonth: 730,
  prices: { coreHour: null, gigabyteHour: null, gigabyteSent: null },
};

/** A value that no flag gives is taken from `base`, which may come from an earlier plan. */
export function deploymentOf(flags: DeploymentFlags, groups: number, base: Deployment = USUAL_DEPLOYMENT): Deployment {
  const headroom = share.refine((value) => value < 1, 'must be less than 100%');
  const zones = count.refine((value) => value >= 2 && value <= 100, 'must be from 2 to 100');
  const hours = count.refine(
    (value) => value <= HOURS_IN_LONGEST_MONTH,
    `a month has at most ${HOURS_IN_LONGEST_MONTH}`,
  );
  return {
    audience: readOptionalFlag('--audience', flags.audience, audienceFlag(groups)) ?? base.audience,
    headroom: readOptionalFlag('--headroom', flags.headroom, headroom) ?? base.headroom,
    zones: readOptionalFlag('--zones', flags.zones, zones) ?? base.zones,
    gatewayMemoryBytes: readOptionalFlag('--gateway-memory', flags.gatewayMemory, bytes) ?? base.gatewayMemoryBytes,
    gatewayBytesPerSecond:
      readOptionalFlag('--gateway-bandwidth', flags.gatewayBandwidth, bytesPerSecond) ?? base.gatewayBytesPerSecond,
    hoursPerMonth: readOptionalFlag('--hours', flags.hours, hours) ?? base.hoursPerMonth,
    prices: {
      coreHour: readOptionalFlag('--price-core', flags.priceCore, price) ?? base.prices.coreHour,
      gigabyteHour: readOptionalFlag('--price-memory', flags.priceMemory, price) ?? base.prices.gigabyteHour,
      gigabyteSent: readOptionalFlag('--price-traffic', flags.priceTraffic, price) ?? base.prices.gigabyteSent,
    },
  };
}
