/** The parts of the page that are about the audience to plan for. */

import { formatBytes, formatCount, formatMs, formatShare } from '../../contract/format.ts';
import { counted } from '../../reports/headline.ts';
import { list, section, table, tiles, withNote } from '../../reports/html/blocks.ts';
import { type Content, type Markup, markup } from '../../reports/markup.ts';
import type { Capacity, CapacityPlan, Fleet } from '../capacity-schema.ts';
import { bindingOf, FLEET_NAMES, formatBandwidth, formatPrice, RESOURCE_NAMES } from './findings.ts';
import { monthlyCosts, type Priced } from './fleets.ts';
import { planCaveats } from './trust.ts';

const PRICED_NAMES: Record<Priced, string> = { coreHour: 'cores', gigabyteHour: 'memory', gigabyteSent: 'traffic' };
const orUnknown = (value: number | null, format: (value: number) => string): string =>
  value === null ? 'not known' : format(value);

function costNote({ wishes, bytesPerSecond }: CapacityPlan, fleet: Fleet): string {
  if (fleet.monthlyCost === null) return 'give --price-core, --price-memory, --price-traffic';
  const costs = Object.entries(monthlyCosts(wishes, fleet, bytesPerSecond)) as [Priced, number | null][];
  return costs
    .map(([part, cost]) =>
      cost === null ? `${PRICED_NAMES[part]} left out` : `${PRICED_NAMES[part]} ${formatPrice(cost)}`,
    )
    .join(', ');
}

export function planOpening(capacity: Capacity, plan: CapacityPlan): Content {
  const { wishes, fleets, fewestGateways, viewersPerGateway } = plan;
  const [fleet, , zoned] = fleets;
  if (fleet === undefined) return false;
  const { low, value, high } = fewestGateways;
  const spread =
    low < high ? `, or from ${formatCount(low)} to ${formatCount(high)} across the spread of the measured costs` : '';
  return [
    markup`<div class="card verdict planned">
<p class="word">${formatCount(fleet.gateways)} <small>${fleet.gateways === 1 ? 'gateway' : 'gateways'} (modelled)</small></p>
<div>
<p class="headline">${formatCount(wishes.audience)} viewers need ${counted(fleet.gateways, 'gateway')} with ${formatShare(wishes.headroom)} headroom, and ${formatCount(zoned?.gateways ?? null)} to lose one of ${wishes.zones} zones.</p>
<p>${bindingOf(plan)}</p>
<p>With no headroom it would take ${formatCount(value)}${spread}.</p>
${planCaveats(capacity, plan).map((caveat) => markup`<p class="caveat">${caveat}</p>`)}
${plan.unknown.length > 0 && markup`<div class="unchecked"><b>What this plan could not know</b>${list(plan.unknown)}</div>`}
</div>
</div>\n`,
    tiles([
      [
        'Cores (modelled)',
        orUnknown(fleet.cores, formatCount),
        `${formatCount(viewersPerGateway)} viewers for each gateway`,
      ],
      ['Memory (modelled)', orUnknown(fleet.memoryBytes, formatBytes), 'all gateways together'],
      ['Bandwidth (modelled)', formatBandwidth(plan.bytesPerSecond), 'the mean, with everyone watching'],
      ['A month, at your prices', formatPrice(fleet.monthlyCost), costNote(plan, fleet)],
    ]),
  ];
}

function modelledCell({ modelled, spare }: Fleet): Content {
  if (modelled === null) return 'not modelled';
  const { ageP99Ms, backP99Ms, missed } = modelled;
  const figures = `p99 age ${formatMs(ageP99Ms)}${spare > 0 ? `, p99 back in ${formatMs(backP99Ms)}` : ''}`;
  const budgets = missed.map((rule) => markup`<small class="trouble">misses ${rule}</small>`);
  return [figures, missed.length > 0 ? budgets : markup`<small>misses no budget</small>`];
}

export function fleetSection(plan: CapacityPlan): Markup {
  const rows = plan.fleets.map((fleet) => [
    withNote(FLEET_NAMES[fleet.survives], fleet.spare > 0 && `${formatCount(fleet.spare)} can go`),
    formatCount(fleet.gateways),
    orUnknown(fleet.cores, formatCount),
    orUnknown(fleet.memoryBytes, formatBytes),
    withNote(formatPrice(fleet.monthlyCost), fleet.monthlyCost !== null && costNote(plan, fleet)),
    modelledCell(fleet),
  ]);
  const machines =
    plan.generatorMachines === null
      ? 'How many load-generator machines a real test would take is not known.'
      : `A real test of this audience would take ${counted(plan.generatorMachines, 'load-generator machine')} like the one that calibrated.`;
  return section(
    'The fleet (modelled)',
    `Each fleet keeps its headroom after its loss. The last column plays the scenario with the whole audience, and kills the spare gateways three quarters of the way through. ${machines}`,
    table(['Sized', 'Gateways', 'Cores', 'Memory', 'A month', 'In the model'], rows),
  );
}

export function boundSection({ bounds }: CapacityPlan): Markup {
  const rows = bounds.map(({ resource, viewers, note }, index) => [
    withNote([RESOURCE_NAMES[resource], index === 0 && markup` <span class="badge planned">binds</span>`], note),
    formatCount(viewers),
  ]);
  return section('What binds', '', table(['Resource', 'Viewers for each gateway'], rows));
}

export function assumptionSection({ assumptions, leftOut }: CapacityPlan): Markup {
  return section(
    'Assumptions',
    '',
    markup`<div class="card leads"><div><h3>The plan takes it that</h3>${list(assumptions)}</div><div><h3>The model leaves out</h3>${list(leftOut)}</div></div>`,
  );
}
