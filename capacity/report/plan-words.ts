/** A plan in the words that the terminal and the page share. */

import { counted, formatCount, formatShare, shellWord } from '../../contract/format.ts';
import type { Bound, CapacityPlan, Deployment, Fleet, Range } from '../capacity-schema.ts';
import { FLEET_SETTINGS, NONE } from '../planning/deployment.ts';
import { isModelled, monthlyCosts, type Priced } from '../planning/fleets.ts';
import { formatRoughly } from './findings.ts';

export const RESOURCE_NAMES: Record<Bound['resource'], string> = {
  cpu: 'CPU (modelled)',
  bandwidth: 'Bandwidth (modelled)',
  memory: 'Memory (modelled)',
  measuredViewers: 'The audience that held (measured)',
  measuredJoins: 'The join rate that held (measured)',
};

export const FLEET_NAMES: Record<Fleet['survives'], string> = {
  nothing: 'With headroom',
  gateway: 'And one gateway lost',
  zone: 'And one zone lost',
};

const PRICED_NAMES: Record<Priced, string> = { coreHour: 'cores', gigabyteHour: 'memory', gigabyteSent: 'traffic' };

/** How the plan's figures were come by. */
export const basisOf = (plan: CapacityPlan): string => (isModelled(plan) ? 'modelled' : 'extrapolated');

/** It is empty if there is no range, or if both ends read the same. */
export function formatRange(range: Range | null | undefined, format: (value: number) => string = formatCount): string {
  return range && format(range.low) !== format(range.high) ? `${format(range.low)} to ${format(range.high)}` : '';
}

const hasPrices = ({ prices }: Deployment): boolean => Object.values(prices).some((price) => price !== null);

export function formatCost({ wishes }: CapacityPlan, { monthlyCost }: Fleet): string {
  if (monthlyCost === null) return hasPrices(wishes) ? 'not known' : 'no price';
  return `${formatRoughly(monthlyCost)} ${wishes.currency ?? ''}`.trim();
}

export const formatCostRange = ({ range }: Fleet): string => formatRange(range?.monthlyCost, formatRoughly);

export function costParts({ wishes, bytesPerSecond }: CapacityPlan, fleet: Fleet): string {
  const costs = Object.entries(monthlyCosts(wishes, fleet, bytesPerSecond)) as [Priced, number | null][];
  return costs
    .map(([part, cost]) => `${PRICED_NAMES[part]} ${cost === null ? 'left out' : formatRoughly(cost)}`)
    .join(', ');
}

export function costAssumption({ wishes }: CapacityPlan): string {
  const currency = wishes.currency ?? 'the currency of your prices';
  return `The cost is in ${currency}, with all ${counted(wishes.audience, 'viewer')} watching for ${counted(wishes.hoursPerMonth, 'hour')} a month.`;
}

export function planHeadline({ wishes, fleets: [fleet, , zoned] }: CapacityPlan): string {
  return `${counted(wishes.audience, 'viewer')} ${wishes.audience === 1 ? 'needs' : 'need'} ${counted(fleet?.gateways ?? 0, 'gateway')} with ${formatShare(wishes.headroom)} headroom, and ${formatCount(zoned?.gateways ?? null)} to lose one of ${wishes.zones} zones.`;
}

export function bindingOf({ bounds: [bound], limitRange }: CapacityPlan): string {
  if (bound === undefined) return '';
  const range = formatRange(limitRange);
  return `${RESOURCE_NAMES[bound.resource]} sets the limit, at ${counted(bound.viewers, 'viewer')} for each gateway${range && ` (${range})`}. ${bound.note}`;
}

/** Whether more gateways would mend a zone's loss. It is undefined where there is nothing to mend, or no way to tell. */
export function zoneAdvice({ wishes, zoneLoss, fleets }: CapacityPlan): string | undefined {
  const fleet = fleets.find(({ survives }) => survives === 'zone');
  if (fleet === undefined || zoneLoss?.zones !== wishes.zones || fleet.modelled?.missed.length === 0) return undefined;
  if (zoneLoss.viewers === null)
    return `More gateways would not mend a zone's loss: a large fleet of nearly empty gateways still misses ${zoneLoss.missed.join(', ')}. The cause is not load, but how viewers come back: they wait first, and may then pick a dead gateway. Try a shorter reconnect backoff${zoneLoss.missed.some((rule) => rule.includes('deliveries.lost')) ? ', a snapshot that recovers what they missed' : ''}, or a budget that allows for it.`;
  const needed = wishes.zones * Math.ceil(wishes.audience / zoneLoss.viewers / wishes.zones);
  const load = `${counted(zoneLoss.viewers, 'viewer')} on each gateway before the loss`;
  if (needed > fleet.gateways)
    return `More gateways would mend a zone's loss: it takes ${formatCount(needed)} in place of ${formatCount(fleet.gateways)}. The model misses ${zoneLoss.missed.join(', ') || 'a budget'} with more than about ${load}.`;
  return fleet.modelled === null
    ? undefined
    : `A few more gateways should mend a zone's loss, since a large fleet misses no budget with ${load}.`;
}

/** The command that plans for `deployment`, from a file that was planned for `saved`. */
export function planCommand(deployment: Deployment, saved: Deployment): string {
  const flags = Object.values(FLEET_SETTINGS).flatMap(({ flag, show }) =>
    show(deployment) === show(saved) ? [] : [flag, shellWord(show(deployment) || NONE)],
  );
  return ['grandstand capacity --calibration capacity.json', ...flags].join(' ');
}
