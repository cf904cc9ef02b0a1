/** What a user says of a deployment. The command's flags and the page's fields are both read here. */

import { formatCount } from '../../contract/format.ts';
import { readBytes, readBytesPerSecond, readNumber, readShare, UnitError } from '../../contract/units.ts';
import { LIMITS } from '../../runner/validation/limits.ts';
import type { Deployment } from '../capacity-schema.ts';

export const USUAL_DEPLOYMENT: Deployment = {
  audience: 4e6,
  headroom: 0.3,
  zones: 3,
  gatewayMemoryBytes: readBytes('2GB'),
  gatewayBytesPerSecond: readBytesPerSecond('1Gbit/s'),
  hoursPerMonth: 730,
  prices: { coreHour: null, gigabyteHour: null, gigabyteSent: null },
};

/** Leaves out a price or a currency that an earlier plan had. An empty text does the same. */
export const NONE = 'none';

const CURRENCY = /^[\p{L}\p{Sc}]{1,8}$/u;
const HOURS_IN_LONGEST_MONTH = 744;
const MOST_ZONES = 100;
const plainNumber = new Intl.NumberFormat('en-US', { useGrouping: false, maximumSignificantDigits: 15 });

export interface Setting {
  readonly flag: string;
  /** Text that `read` turns back into the same value. */
  show(deployment: Deployment): string;
  /** Gives what the text changes, or throws a `UnitError`. `groups` is how many groups the scenario has. */
  read(text: string, base: Deployment, groups: number): Partial<Deployment>;
}

function checked<Value>(value: Value, isValid: (value: Value) => boolean, message: string): Value {
  if (isValid(value)) return value;
  throw new UnitError(message);
}

function wholeNumber(text: string, least: number, most: number): number {
  const number = checked(readNumber(text), Number.isInteger, 'must be a whole number');
  return checked(number, () => number >= least && number <= most, `must be from ${least} to ${formatCount(most)}`);
}

const aboveZero = (amount: number): number => checked(amount, () => amount > 0, 'must be more than zero');

/** Each group needs a viewer. */
export const readAudience = (text: string, groups: number): number => wholeNumber(text, groups, LIMITS.viewers);

function optionalText(text: string, pattern: RegExp, expected: string): string | undefined {
  const trimmed = text.trim();
  return ['', NONE].includes(trimmed) ? undefined : checked(trimmed, () => pattern.test(trimmed), expected);
}

function price(flag: string, key: keyof Deployment['prices']): Setting {
  return {
    flag,
    show: ({ prices }) => (prices[key] === null ? '' : plainNumber.format(prices[key])),
    read(text, { prices }) {
      const digits = optionalText(text, /^(\d{1,12}\.?|\d{0,12}\.\d{1,12})$/, 'expected a plain number such as 0.04');
      return { prices: { ...prices, [key]: digits === undefined ? null : Number(digits) } };
    },
  };
}

/** These change only the arithmetic of a plan, so the page can change them too. */
export const FLEET_SETTINGS = {
  audience: {
    flag: '--audience',
    show: ({ audience }) => formatCount(audience),
    read: (text, _, groups) => ({ audience: readAudience(text, groups) }),
  },
  headroom: {
    flag: '--headroom',
    show: ({ headroom }) => `${plainNumber.format(100 * headroom)}%`,
    read: (text) => ({ headroom: checked(readShare(text), (share) => share < 1, 'must be less than 100%') }),
  },
  zones: {
    flag: '--zones',
    show: ({ zones }) => String(zones),
    read: (text) => ({ zones: wholeNumber(text, 2, MOST_ZONES) }),
  },
  hours: {
    flag: '--hours',
    show: ({ hoursPerMonth }) => String(hoursPerMonth),
    read: (text) => ({ hoursPerMonth: wholeNumber(text, 1, HOURS_IN_LONGEST_MONTH) }),
  },
  priceCore: price('--price-core', 'coreHour'),
  priceMemory: price('--price-memory', 'gigabyteHour'),
  priceTraffic: price('--price-traffic', 'gigabyteSent'),
  currency: {
    flag: '--currency',
    show: ({ currency }) => currency ?? '',
    read: (text) => ({ currency: optionalText(text, CURRENCY, 'expected a code or a sign, such as USD or €') }),
  },
} satisfies Record<string, Setting>;

/** These change what one gateway holds, which takes the model to work out. */
export const GATEWAY_SETTINGS = {
  gatewayMemory: {
    flag: '--gateway-memory',
    read: (text) => ({ gatewayMemoryBytes: aboveZero(readBytes(text)) }),
  },
  gatewayBandwidth: {
    flag: '--gateway-bandwidth',
    read: (text) => ({ gatewayBytesPerSecond: aboveZero(readBytesPerSecond(text)) }),
  },
} satisfies Record<string, Omit<Setting, 'show'>>;

export type FleetSettingName = keyof typeof FLEET_SETTINGS;
