/** The fields in which the page's reader changes the plan. */

import { type Markup, markup } from '../../reports/markup.ts';
import type { Deployment } from '../capacity-schema.ts';
import { FLEET_SETTINGS, type FleetSettingName } from '../planning/deployment.ts';

export const FIELD_LABELS: Record<FleetSettingName, string> = {
  audience: 'Viewers',
  headroom: 'Headroom',
  zones: 'Zones',
  hours: 'Hours a month',
  priceCore: 'A core-hour',
  priceMemory: 'A GB-hour',
  priceTraffic: 'A GB sent',
  currency: 'Currency',
};

const NAMES = Object.keys(FIELD_LABELS) as FleetSettingName[];

/** The fields are disabled until the script has taken charge of them. */
export function planForm(deployment: Deployment): Markup {
  const field = (name: FleetSettingName): Markup =>
    markup`<label>${FIELD_LABELS[name]}<input id="${name}" value="${FLEET_SETTINGS[name].show(deployment)}" autocomplete="off" autocapitalize="off" spellcheck="false" disabled></label>`;
  const prices = NAMES.indexOf('priceCore');
  return markup`<div class="card fields" id="fields">
<fieldset><legend>Plan for</legend>${NAMES.slice(0, prices).map(field)}</fieldset>
<fieldset><legend>Your prices</legend>${NAMES.slice(prices).map(field)}</fieldset>
<div id="problems" role="alert"></div>
<p class="hint">A <b>gateway</b> is one server that holds viewers, and <b>headroom</b> is the share of its limit that is left unused. A <b>zone</b> is a group of gateways that may fail together. A GB-hour is of memory.<noscript> The fields need JavaScript.</noscript></p>
<p id="announcement" class="unseen" role="status"></p>
</div>\n`;
}
