/** The parts of the page that follow its fields. The page's script draws them again with this same code. */

import { counted, formatBytes, formatCount, formatMs } from '../../contract/format.ts';
import { idOf, list, section, table, tiles, withNote } from '../../reports/html/blocks.ts';
import { type Content, type Markup, markup } from '../../reports/markup.ts';
import type { Capacity, CapacityPlan, Fleet } from '../capacity-schema.ts';
import { isModelled, resized } from '../planning/fleets.ts';
import { formatBandwidth, formatRoughly } from './findings.ts';
import {
  basisOf,
  bindingOf,
  costAssumption,
  costParts,
  FLEET_NAMES,
  formatCost,
  formatCostRange,
  formatRange,
  planCommand,
  planHeadline,
} from './plan-words.ts';
import { evidenceOf, planReach, planWarnings } from './trust.ts';

const TRUST_TITLE = 'How far to trust it';
const OTHER_AUDIENCES = [10e3, 100e3, 250e3, 500e3, 1e6, 2e6, 5e6, 10e6];

const orUnknown = (value: number | null, format: (value: number) => string): string =>
  value === null ? 'not known' : format(value);

const gatewayCell = ({ gateways, range }: Fleet): Markup =>
  withNote(formatCount(gateways), formatRange(range?.gateways));
const costCell = (plan: CapacityPlan, fleet: Fleet): Markup =>
  withNote(formatCost(plan, fleet), formatCostRange(fleet));

function costTile(plan: CapacityPlan, fleet: Fleet): [Content, Content, Content] {
  const name = `A month (${basisOf(plan)})`;
  if (fleet.monthlyCost === null)
    return [
      name,
      formatCost(plan, fleet),
      'Give your prices above. Whatever has no price, or is not known, is left out.',
    ];
  const range = formatCostRange(fleet);
  return [
    name,
    [formatCost(plan, fleet), range && markup` <span class="range">${range}</span>`],
    `${costAssumption(plan)} Of that: ${costParts(plan, fleet)}.`,
  ];
}

function opening(capacity: Capacity, plan: CapacityPlan, fleet: Fleet): Content {
  const basis = basisOf(plan);
  const range = formatRange(fleet.range?.gateways);
  return [
    markup`<div class="card verdict planned">
<p class="word">${formatCount(fleet.gateways)} <small>${fleet.gateways === 1 ? 'gateway' : 'gateways'} (${basis})</small>${range && markup`<span class="range">range ${range}</span>`}</p>
<div>
<p class="headline">${planHeadline(plan)}</p>
<p>${bindingOf(plan)}</p>
<p>${planReach(capacity, plan)} <a href="#${idOf('section', TRUST_TITLE.toLowerCase())}">${TRUST_TITLE}</a>${plan.unknown.length > 0 && ` lists ${counted(plan.unknown.length, 'thing')} that it could not know.`}</p>
${planWarnings(capacity, plan).map((warning) => markup`<p class="caveat">${warning}</p>`)}
</div>
</div>\n`,
    tiles([
      costTile(plan, fleet),
      [
        `Cores (${basis})`,
        orUnknown(fleet.cores, formatCount),
        `up to ${counted(plan.viewersPerGateway, 'viewer')} for each gateway`,
      ],
      [`Memory (${basis})`, orUnknown(fleet.memoryBytes, formatBytes), 'all gateways together'],
      [`Bandwidth (${basis})`, formatBandwidth(plan.bytesPerSecond), 'the mean, with everyone watching'],
    ]),
  ];
}

function playedCell({ modelled, spare }: Fleet): Content {
  if (modelled === null) return 'not played';
  const { ageP99Ms, backP99Ms, missed } = modelled;
  const figures = `p99 age ${formatMs(ageP99Ms)}${spare > 0 ? `, p99 back in ${formatMs(backP99Ms)}` : ''}`;
  const budgets = missed.map((rule) => markup`<small class="trouble">misses ${rule}</small>`);
  return [figures, missed.length > 0 ? budgets : markup`<small>misses no budget</small>`];
}

function fleetSection(plan: CapacityPlan, saved: CapacityPlan): Markup {
  const { fleets, fewestGateways, generatorMachines, wishes } = plan;
  const isPlayed = fleets.some(({ modelled }) => modelled !== null);
  const rows = fleets.map((fleet) => [
    withNote(FLEET_NAMES[fleet.survives], fleet.spare > 0 && `${formatCount(fleet.spare)} can go`),
    gatewayCell(fleet),
    costCell(plan, fleet),
    orUnknown(fleet.cores, formatCount),
    orUnknown(fleet.memoryBytes, formatBytes),
    ...(isPlayed ? [playedCell(fleet)] : []),
  ]);
  const range = formatRange(fewestGateways);
  const intro = [
    `Each fleet keeps its headroom after its loss. With no headroom it would take ${counted(fewestGateways.value, 'gateway')}${range && ` (${range})`}.`,
    isPlayed &&
      ' The last column plays the scenario with the whole audience, and kills the spare gateways three quarters of the way through.',
    generatorMachines !== null &&
      ` A real test of this audience would take ${counted(generatorMachines, 'load-generator machine')} like the one that calibrated.`,
  ];
  const isUnplayed = isModelled(plan) && fleets.some(({ modelled }) => modelled === null);
  const lead = isUnplayed
    ? 'This page cannot play a fleet in the model, so it has not checked these against the budgets. This command does, and saves the plan:'
    : 'This command gives the same plan:';
  return section('The fleet', intro, [
    table(['Sized', 'Gateways', 'A month', 'Cores', 'Memory', ...(isPlayed ? ['In the model'] : [])], rows),
    markup`<p class="command">${lead} <code>${planCommand(wishes, saved.wishes)}</code></p>`,
  ]);
}

function audienceSection(capacity: Capacity, plan: CapacityPlan): Markup {
  const { wishes } = plan;
  const ifPriced = <Cell>(cell: Cell): Cell[] => (plan.fleets[0]?.monthlyCost === null ? [] : [cell]);
  const audiences = [...new Set([...OTHER_AUDIENCES, wishes.audience])].sort((a, b) => a - b);
  const rows = audiences.flatMap((audience) => {
    const other = resized(capacity, plan, { ...wishes, audience });
    const [fleet, , zoned] = other.fleets;
    if (fleet === undefined || zoned === undefined) return [];
    const times = audience / (capacity.maxViewers ?? 1);
    const row = [
      [formatCount(audience), audience === wishes.audience && markup` <span class="badge planned">this plan</span>`],
      gatewayCell(fleet),
      ...ifPriced(costCell(other, fleet)),
      gatewayCell(zoned),
      ...ifPriced(costCell(other, zoned)),
      formatBandwidth(other.bytesPerSecond),
      times > 1 ? `${formatRoughly(times)} times` : 'within them',
    ];
    return [row];
  });
  return section(
    'Other audiences',
    'Each row has the same headroom, zones, hours and prices. The small figures are the range.',
    table(
      [
        'Viewers',
        'Gateways',
        ...ifPriced('A month'),
        'To lose a zone',
        ...ifPriced('A month for those'),
        'Bandwidth',
        'Beyond the trials',
      ],
      rows,
    ),
  );
}

function trustSection(capacity: Capacity, plan: CapacityPlan): Markup {
  const unknown = plan.unknown.length > 0 && markup`<div><h3>What it could not know</h3>${list(plan.unknown)}</div>`;
  return section(
    TRUST_TITLE,
    '',
    markup`<div class="card leads"><div><h3>What the plan rests on</h3>${list(evidenceOf(capacity, plan))}</div>${unknown}</div>`,
  );
}

/** `saved` is the plan in capacity.json. */
export function planSections(capacity: Capacity, plan: CapacityPlan, saved: CapacityPlan): Markup {
  const [fleet] = plan.fleets;
  return markup`${fleet && opening(capacity, plan, fleet)}${fleetSection(plan, saved)}${audienceSection(capacity, plan)}${trustSection(capacity, plan)}`;
}
