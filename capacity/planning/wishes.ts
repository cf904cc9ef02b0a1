import { z } from 'zod';
import { readFlag } from '../../cli/commands/flags.ts';
import { formatCount } from '../../contract/format.ts';
import { bytes, bytesPerSecond, count, share } from '../../contract/quantity-schemas.ts';
import { LIMITS } from '../../runner/validation/limits.ts';
import type { Wishes } from '../capacity-schema.ts';

export interface WishFlags {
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

export const USUAL_BANDWIDTH = '1Gbit/s';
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

const USUAL_WISHES: Wishes = {
  audience: 4e6,
  headroom: 0.3,
  zones: 3,
  gatewayMemoryBytes: bytes.parse('2GB'),
  gatewayBytesPerSecond: bytesPerSecond.parse(USUAL_BANDWIDTH),
  hoursPerMonth: 730,
  prices: { coreHour: null, gigabyteHour: null, gigabyteSent: null },
};

/** What no flag says stays as it is in `base`, which may be those of an earlier plan. */
export function wishesOf(flags: WishFlags, groups: number, base: Wishes = USUAL_WISHES): Wishes {
  const read = (flag: string, text: string | undefined, schema: z.ZodType<number>): number | undefined =>
    text === undefined ? undefined : readFlag(flag, text, schema);
  const headroom = share.refine((value) => value < 1, 'must be less than 100%');
  const zones = count.refine((value) => value >= 2 && value <= 100, 'must be from 2 to 100');
  const hours = count.refine(
    (value) => value <= HOURS_IN_LONGEST_MONTH,
    `a month has at most ${HOURS_IN_LONGEST_MONTH}`,
  );
  return {
    audience: read('--audience', flags.audience, audienceFlag(groups)) ?? base.audience,
    headroom: read('--headroom', flags.headroom, headroom) ?? base.headroom,
    zones: read('--zones', flags.zones, zones) ?? base.zones,
    gatewayMemoryBytes: read('--gateway-memory', flags.gatewayMemory, bytes) ?? base.gatewayMemoryBytes,
    gatewayBytesPerSecond:
      read('--gateway-bandwidth', flags.gatewayBandwidth, bytesPerSecond) ?? base.gatewayBytesPerSecond,
    hoursPerMonth: read('--hours', flags.hours, hours) ?? base.hoursPerMonth,
    prices: {
      coreHour: read('--price-core', flags.priceCore, price) ?? base.prices.coreHour,
      gigabyteHour: read('--price-memory', flags.priceMemory, price) ?? base.prices.gigabyteHour,
      gigabyteSent: read('--price-traffic', flags.priceTraffic, price) ?? base.prices.gigabyteSent,
    },
  };
}
