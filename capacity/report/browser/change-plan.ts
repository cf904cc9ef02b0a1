/// <reference lib="dom" />

/** The script of capacity.html. It plans again whenever a field changes. */

import { UnitError } from '../../../contract/units.ts';
import { markup } from '../../../reports/markup.ts';
import type { Capacity, CapacityPlan, Deployment } from '../../capacity-schema.ts';
import { FLEET_SETTINGS, type FleetSettingName } from '../../planning/deployment.ts';
import { resized } from '../../planning/fleets.ts';
import { FIELD_LABELS } from '../plan-form.ts';
import { planSections } from '../plan-sections.ts';
import { planHeadline } from '../plan-words.ts';

const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

const capacity: Capacity & { plan: CapacityPlan } = JSON.parse(byId('chart-data').textContent);
const { viewers } = capacity.scenario;
const groups = Array.isArray(viewers) ? viewers.length : 1;
const fields = (Object.keys(FLEET_SETTINGS) as FleetSettingName[]).map((name) => ({
  name,
  input: byId(name) as HTMLInputElement,
}));

/** Marks each field that cannot be read, and gives a deployment only if there is none. */
function readFields(): Deployment | undefined {
  let deployment = capacity.plan.wishes;
  const problems = fields.flatMap(({ name, input }) => {
    try {
      deployment = { ...deployment, ...FLEET_SETTINGS[name].read(input.value, deployment, groups) };
      input.removeAttribute('aria-invalid');
      input.removeAttribute('aria-describedby');
      return [];
    } catch (error) {
      if (!(error instanceof UnitError)) throw error;
      input.setAttribute('aria-invalid', 'true');
      input.setAttribute('aria-describedby', `${name}-problem`);
      const why = input.value.trim() === '' ? 'needs a value' : error.message;
      return markup`<p id="${name}-problem" class="trouble">${FIELD_LABELS[name]}: ${why}.</p>`;
    }
  });
  byId('problems').innerHTML = markup`${problems}`.text;
  return problems.length === 0 ? deployment : undefined;
}

function planAgain(): void {
  // An earlier answer must not stay beside fields that it is not for, whatever happens below.
  byId('plan').innerHTML = '<p class="card no-plan">There is no plan until the fields above are corrected.</p>';
  byId('announcement').textContent = '';
  const deployment = readFields();
  if (deployment === undefined) return;
  const plan = resized(capacity, capacity.plan, deployment);
  byId('plan').innerHTML = planSections(capacity, plan, capacity.plan).text;
  byId('announcement').textContent = planHeadline(plan);
}

byId('fields').addEventListener('input', planAgain);
for (const { input } of fields) input.disabled = false;
