import { formatCount, formatMs } from '../../contract/format.ts';
import { VERDICT_WORDS } from '../../reports/budget-rows.ts';
import { facts, fileLink, list, machineFacts, section, table, withNote } from '../../reports/html/blocks.ts';
import { pageHtml } from '../../reports/html/page.ts';
import { type Markup, markup } from '../../reports/markup.ts';
import type { Capacity, CapacityPlan } from '../capacity-schema.ts';
import { CAPACITY_STYLE } from './capacity-style.ts';
import { type Answer, audienceAnswer, costRows, formatJoinRate, joinRateAnswer, TRIAL_NAMES } from './findings.ts';
import { limitSection } from './limit-section.ts';
import { planForm } from './plan-form.ts';
import { planSections } from './plan-sections.ts';
import { noiseWarning } from './trust.ts';

/** The built module that the page runs. */
export const PLAN_SCRIPT = 'capacity/report/browser/change-plan.js';

const METERS = {
  bundled: "the bundled system's processes",
  pid: 'process ids',
  prometheus: 'Prometheus metrics',
  components: "the scenario's components",
};

function measuredSection(capacity: Capacity): Markup {
  const card = (title: string, { amount, ending, reasons }: Answer): Markup =>
    markup`<div class="card answer"><h3>${title}</h3><p>${amount}</p><p>${ending}</p>${reasons.length > 0 && list(reasons)}</div>`;
  return section('What held (measured)', '', [
    !capacity.finished &&
      markup`<p class="caveat">The search was cut short, so this page has its trials and no plan.</p>`,
    capacity.plan === null && noiseWarning(capacity).map((warning) => markup`<p class="caveat">${warning}</p>`),
    markup`<div class="columns">${card('Audience', audienceAnswer(capacity))}${card('Join rate', joinRateAnswer(capacity))}</div>`,
  ]);
}

function assumptionSection({ assumptions, leftOut }: CapacityPlan): Markup {
  return section(
    'Assumptions',
    '',
    markup`<div class="card leads"><div><h3>The plan takes it that</h3>${list(assumptions)}</div><div><h3>The model leaves out</h3>${list(leftOut)}</div></div>`,
  );
}

function costSection(capacity: Capacity): Markup {
  const rows = costRows(capacity).map(([name, ...cells]) => [
    name,
    ...[0, 1].map((side) => cells[side] && withNote(...cells[side])),
  ]);
  return section(
    'Calibration (measured)',
    'The median and the range of the busiest trials that passed. Every join has a snapshot where the target serves them, so a snapshot was measured apart, with plain HTTP requests.',
    table(['Cost', 'Target', 'Generator'], rows),
  );
}

function trialSection({ trials }: Capacity): Markup {
  const rows = trials.map((trial, index) => [
    fileLink(`${trial.folder}/report.html`, `${index + 1}. ${TRIAL_NAMES[trial.kind]}`),
    formatCount(trial.viewers),
    formatJoinRate(trial.joinsPerSecond),
    formatMs(trial.ageP50Ms),
    formatMs(trial.ageP99Ms),
    formatMs(trial.joinP99Ms),
    markup`<span class="badge ${trial.verdict}">${VERDICT_WORDS[trial.verdict]}${trial.close && ', close'}</span>${trial.missed.slice(0, 3).map((rule) => markup`<small>${rule}</small>`)}`,
  ]);
  return section(
    'Trials (measured)',
    '',
    table(['Trial', 'Viewers', 'Joins', 'Age p50', 'Age p99', 'Join p99', 'Verdict'], rows),
  );
}

function conditionSection({ conditions, machine, versions, scenario }: Capacity): Markup {
  const cards = [
    facts('Target', [
      ['Instances', formatCount(conditions.gateways)],
      ['Protocol', conditions.protocol],
      ['Reached over', conditions.loopback ? 'loopback' : 'a network'],
      ['TLS', conditions.tls ? 'yes' : 'no'],
      ['CPU and memory from', conditions.meter === null ? 'nowhere' : METERS[conditions.meter]],
    ]),
    machineFacts(machine),
    facts('Versions', Object.entries(versions)),
  ];
  const budgets = scenario.budgets.map((rule) => markup`<code>${rule}</code>`);
  return section('How it was calibrated', '', [
    markup`<div class="columns">${cards}</div>`,
    budgets.length > 0 &&
      markup`<div class="card leads"><div><h3>Budgets, beside the defaults</h3>${list(budgets)}</div></div>`,
  ]);
}

/** One file that needs no network. Only its fields need `script`, which is `PLAN_SCRIPT` with all that it imports. */
export function capacityHtml(capacity: Capacity, script: string): string {
  const { plan, scenario, conditions } = capacity;
  const body = [
    plan !== null && [planForm(plan.wishes), markup`<div id="plan">${planSections(capacity, plan, plan)}</div>`],
    plan === null
      ? [measuredSection(capacity), limitSection(capacity)]
      : [limitSection(capacity), measuredSection(capacity)],
    costSection(capacity),
    plan !== null && assumptionSection(plan),
    trialSection(capacity),
    conditionSection(capacity),
  ];
  return pageHtml({
    title: `Capacity: ${scenario.name}`,
    style: CAPACITY_STYLE,
    scenario,
    about: ['capacity plan', conditions.startedAt],
    body,
    ...(plan !== null && { chartData: capacity, script }),
  });
}
