import { counted, formatBytes, formatCount } from '../../contract/format.ts';
import { printable } from '../../reports/markup.ts';
import { textTable } from '../../reports/text-table.ts';
import type { Capacity, CapacityPlan } from '../capacity-schema.ts';
import { type Answer, audienceAnswer, costRows, formatBandwidth, joinRateAnswer } from './findings.ts';
import {
  basisOf,
  bindingOf,
  costAssumption,
  costParts,
  FLEET_NAMES,
  formatCost,
  formatCostRange,
  formatRange,
} from './plan-words.ts';
import { evidenceOf, noiseWarning, planReach, planWarnings } from './trust.ts';

const withRange = (value: string, range: string): string => (range ? `${value} (${range})` : value);

function planLines(capacity: Capacity, plan: CapacityPlan): string[] {
  const rows = plan.fleets.map((fleet) => [
    FLEET_NAMES[fleet.survives],
    withRange(formatCount(fleet.gateways), formatRange(fleet.range?.gateways)),
    formatCount(fleet.cores),
    formatBytes(fleet.memoryBytes),
    withRange(formatCost(plan, fleet), formatCostRange(fleet)),
  ]);
  const [fleet] = plan.fleets;
  const notes = [
    bindingOf(plan),
    `Bandwidth, with everyone watching: ${formatBandwidth(plan.bytesPerSecond)}.`,
    ...(fleet && fleet.monthlyCost !== null
      ? [`${costAssumption(plan)} With headroom: ${costParts(plan, fleet)}.`]
      : []),
    planReach(capacity, plan),
    ...evidenceOf(capacity, plan),
    ...planWarnings(capacity, plan).map((text) => `warning: ${text}`),
    ...plan.unknown.map((text) => `not known: ${text}`),
  ];
  return [
    `For ${counted(plan.wishes.audience, 'viewer')} (${basisOf(plan)}):`,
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
  const costs = costRows(capacity).map(([name, ...cells]) => [name, ...cells.map((cell) => withRange(...cell))]);
  return [
    ...textTable([['', 'Target', 'Generator'], ...costs]),
    '',
    ...(capacity.plan === null ? noiseWarning(capacity) : planLines(capacity, capacity.plan)),
    ...answerLines('Audience', audienceAnswer(capacity)),
    ...answerLines('Join rate', joinRateAnswer(capacity)),
  ]
    .map(printable)
    .join('\n');
}
