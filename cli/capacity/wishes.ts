import { z } from 'zod';
import type { Wishes } from '../../contract/capacity.ts';
import { LIMITS } from '../../contract/checks/limits.ts';
import { formatCount } from '../../contract/format.ts';
import { bytes, bytesPerSecond, count, share } from '../../contract/quantity-schemas.ts';
import { readFlag } from '../commands/flags.ts';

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

export function wishesOf(flags: WishFlags, groups: number): Wishes {
  const priceOf = (flag: string, text: string | undefined): number | null =>
    text === undefined ? null : readFlag(flag, text, price);
  const headroom = share.refine((value) => value < 1, 'must be less than 100%');
  const zones = count.refine((value) => value >= 2 && value <= 100, 'must be from 2 to 100');
  const hours = count.refine(
    (value) => value <= HOURS_IN_LONGEST_MONTH,
    `a month has at most ${HOURS_IN_LONGEST_MONTH}`,
  );
  return {
    audience: readFlag('--audience', flags.audience ?? '4M', audienceFlag(groups)),
    headroom: readFlag('--headroom', flags.headroom ?? '30%', headroom),
    zones: readFlag('--zones', flags.zones ?? '3', zones),
    gatewayMemoryBytes: readFlag('--gateway-memory', flags.gatewayMemory ?? '2GB', bytes),
    gatewayBytesPerSecond: readFlag('--gateway-bandwidth', flags.gatewayBandwidth ?? USUAL_BANDWIDTH, bytesPerSecond),
    hoursPerMonth: readFlag('--hours', flags.hours ?? '730', hours),
    prices: {
      coreHour: priceOf('--price-core', flags.priceCore),
      gigabyteHour: priceOf('--price-memory', flags.priceMemory),
      gigabyteSent: priceOf('--price-traffic', flags.priceTraffic),
    },
  };
}
