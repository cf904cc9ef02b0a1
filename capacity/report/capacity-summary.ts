import { formatBytes, formatCount } from '../../contract/format.ts';
import { printable } from '../../reports/markup.ts';
import { textTable } from '../../reports/text-table.ts';
import type { Capacity, CapacityPlan } from '../capacity-schema.ts';
import {
  type Answer,
  audienceAnswer,
  bindingOf,
  costRows,
  FLEET_NAMES,
  formatBandwidth,
  formatPrice,
  joinRateAnswer,
} from './findings.ts';
import { planCaveats } from './trust.ts';

function planLines(capacity: Capacity, plan: CapacityPlan): string[] {
  const rows = plan.fleets.map(({ survives, gateways, cores, memoryBytes, monthlyCost }) => [
    FLEET_NAMES[survives],
    formatCount(gateways),
    formatCount(cores),
    formatBytes(memoryBytes),
    formatPrice(monthlyCost),
  ]);
  const notes = [
    bindingOf(plan),
    `Bandwidth, with everyone watching: ${formatBandwidth(plan.bytesPerSecond)}.`,
    ...planCaveats(capacity, plan),
    ...plan.unknown.map((text) => `not known: ${text}`),
  ];
  return [
    `For ${formatCount(plan.wishes.audience)} viewers (modelled):`,
    ...textTable([['', 'Gateways', 'Cores', 'Memory', 'A month'], ...rows]),
    ...notes.map((note) => `  ${note}`),
    '',
  ];
}

const answerLines = (name: string, { amount, ending, reasons }: Answer): string[] => [
  `${name}: ${amount}. ${ending}`,
  ...reasons.map((reason) => `  ${reason}`),
];

/** What `capacity` prints when it is over. It ends with what was measured. */
export function capacitySummary(capacity: Capacity): string {
  const costs = costRows(capacity).map(([name, ...cells]) => [
    name,
    ...cells.map(([value, spread]) => (spread ? `${value} (${spread})` : value)),
  ]);
  return [
    ...textTable([['', 'Target', 'Generator'], ...costs]),
    '',
    ...(capacity.plan === null ? [] : planLines(capacity, capacity.plan)),
    ...answerLines('Audience', audienceAnswer(capacity)),
    ...answerLines('Join rate', joinRateAnswer(capacity)),
  ]
    .map(printable)
    .join('\n');
}
