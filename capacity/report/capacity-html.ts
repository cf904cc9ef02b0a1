import { formatCount, formatMs } from '../../contract/format.ts';
import { VERDICT_WORDS } from '../../reports/budget-rows.ts';
import { facts, fileLink, list, machineFacts, section, table, withNote } from '../../reports/html/blocks.ts';
import { pageHtml } from '../../reports/html/page.ts';
import { STYLE } from '../../reports/html/style.ts';
import { type Content, type Markup, markup } from '../../reports/markup.ts';
import type { Capacity } from '../capacity-schema.ts';
import { ageCurve, CURVE_STYLE } from './age-curve.ts';
import { type Answer, audienceAnswer, costRows, formatJoinRate, joinRateAnswer, TRIAL_NAMES } from './findings.ts';
import { assumptionSection, boundSection, fleetSection, planOpening } from './plan-sections.ts';

const PAGE_STYLE = `${STYLE}${CURVE_STYLE}
.planned { --tone: var(--link); }
.planned .word { font-size: 44px; }
.planned .word small { color: inherit; font-size: 14px; font-weight: 600; }
.answer { padding: 14px 16px; font-size: 14px; }
.answer p:first-of-type { font-size: 24px; font-weight: 650; }
.answer ul { color: var(--muted); font-size: 13px; }
small.trouble { color: var(--fail); }
`;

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
    markup`<div class="columns">${card('Audience', audienceAnswer(capacity))}${card('Join rate', joinRateAnswer(capacity))}</div>`,
  ]);
}

function curveSection(capacity: Capacity): Content {
  const curve = ageCurve(capacity);
  const hasModel = (capacity.plan?.curve.length ?? 0) > 0;
  const intro = hasModel
    ? "Points are trials, whose ages include the generator's own time. Lines are the model, with a core for each gateway and the scenario's ramps as written."
    : 'Points are trials. There is no modelled line.';
  return curve && section('Delivery age against viewers', intro, curve);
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

/** One file that needs no network and no script. */
export function capacityHtml(capacity: Capacity): string {
  const { plan, scenario, conditions } = capacity;
  const body = [
    plan !== null && [planOpening(capacity, plan), fleetSection(plan), boundSection(plan)],
    measuredSection(capacity),
    curveSection(capacity),
    costSection(capacity),
    plan !== null && assumptionSection(plan),
    trialSection(capacity),
    conditionSection(capacity),
  ];
  return pageHtml({
    title: `Capacity: ${scenario.name}`,
    style: PAGE_STYLE,
    scenario,
    about: ['capacity plan', conditions.startedAt],
    body,
  });
}
