/** What limits one gateway: each resource's bound, and charts of the figures that grow with the load. */

import { parseRule } from '../../contract/budget-rule.ts';
import { formatCount } from '../../contract/format.ts';
import { section } from '../../reports/html/blocks.ts';
import { type Content, type Markup, markup } from '../../reports/markup.ts';
import type { Capacity, CapacityPlan, Trial } from '../capacity-schema.ts';
import { type LoadChart, loadChart } from './load-chart.ts';
import { RESOURCE_NAMES } from './plan-words.ts';

const VIEWERS = 'viewers for each gateway';

/** The times that each trial keeps. */
const TIMES = [
  { path: 'deliveryAge.p99', key: 'ageP99Ms', title: 'Delivery age p99' },
  { path: 'joinTime.p99', key: 'joinP99Ms', title: 'Join time p99' },
] as const;
type Time = (typeof TIMES)[number];

function budgetOn({ scenario }: Capacity, { path }: Time): LoadChart['budget'] {
  const rules = scenario.budgets.filter((text) => text.trim().startsWith(path)).map(parseRule);
  const limits = rules.flatMap((rule) => (rule.path === path && rule.operator.startsWith('<') ? rule.limit : []));
  return limits.length > 0 ? { name: 'budget', value: Math.min(...limits) } : undefined;
}

function trialPoints({ trials, conditions }: Capacity, kind: Trial['kind'], { key }: Time): LoadChart['trials'] {
  return trials.flatMap((trial) => {
    const [load, value] = [kind === 'viewers' ? trial.viewers : trial.joinsPerSecond, trial[key]];
    if (trial.kind !== kind || !load || !value) return [];
    return { load: load / conditions.gateways, value, held: trial.verdict === 'pass' };
  });
}

/** The chart of the limit that binds comes first. */
function chartsOf(capacity: Capacity): LoadChart[] {
  const { plan, trials, maxJoinRate, joinRateLimit, conditions } = capacity;
  const { binding, curve = [], bounds: [bound] = [] } = plan ?? {};
  const limit = bound && { load: bound.viewers, range: plan?.limitRange };
  const bindingPoints = binding?.points.map(({ viewers, value }) => ({ load: viewers, value })) ?? [];
  const missedByTrials =
    bound?.resource === 'measuredViewers'
      ? trials.flatMap(({ kind, verdict, missed }) => (kind === 'viewers' && verdict === 'fail' ? missed : []))
      : [];
  const charts = TIMES.map(
    (time): LoadChart => ({
      title: time.title,
      unit: 'ms',
      loadName: VIEWERS,
      isBinding: binding?.path === time.path || missedByTrials.some((rule) => rule.startsWith(`${time.path} `)),
      trials: trialPoints(capacity, 'viewers', time),
      modelled:
        binding?.path === time.path
          ? bindingPoints
          : curve.flatMap(({ viewers, [time.key]: value }) => (value ? { load: viewers, value } : [])),
      budget: budgetOn(capacity, time),
      limit,
    }),
  );
  if (binding !== undefined && !TIMES.some(({ path }) => path === binding.path)) {
    charts.push({
      title: binding.title,
      unit: binding.unit,
      loadName: VIEWERS,
      isBinding: true,
      trials: [],
      modelled: bindingPoints,
      budget: { name: binding.path === undefined ? 'threshold' : 'budget', value: binding.limit },
      limit,
    });
  }
  const [, joinTime] = TIMES;
  const isJoinBound = bound?.resource === 'measuredJoins';
  const hasJoinLimit = maxJoinRate !== null && (isJoinBound || joinRateLimit.by === 'target');
  charts.push({
    title: 'Join time p99, by join rate',
    unit: 'ms',
    loadName: 'joins a second for each gateway',
    isBinding: isJoinBound,
    trials: trialPoints(capacity, 'joinRate', joinTime),
    modelled: [],
    budget: budgetOn(capacity, joinTime),
    limit: hasJoinLimit ? { load: maxJoinRate / conditions.gateways, range: undefined } : undefined,
  });
  return charts.sort((a, b) => Number(b.isBinding) - Number(a.isBinding));
}

function boundBars({ bounds }: CapacityPlan): Markup {
  const most = Math.max(...bounds.map(({ viewers }) => viewers));
  const bars = bounds.map(
    ({ resource, viewers, note }, index) =>
      markup`<div class="${index === 0 ? 'planned' : 'skipped'}"><dt>${RESOURCE_NAMES[resource]}${index === 0 && markup` <span class="badge">sets the limit</span>`}</dt><dd>${formatCount(viewers)}</dd><dd><svg class="gauge" aria-hidden="true"><rect width="${Math.max(0.5, (100 * viewers) / most).toFixed(1)}%" height="100%"/></svg><small>${note}</small></dd></div>`,
  );
  return markup`<div class="card bounds"><h3>The most viewers that each resource allows</h3><dl>${bars}</dl></div>`;
}

export function limitSection(capacity: Capacity): Content {
  const { plan } = capacity;
  const charts = chartsOf(capacity).map(loadChart).filter(Boolean);
  const intro = [
    "Delivery age runs from when an event was due until a viewer had it, and join time until a new viewer was live. A p99 is the time that 99 in 100 were within. Points are trials, whose times include the generator's own.",
    (plan?.curve.length ?? 0) > 0 &&
      " Lines are the model, with a core for each gateway and the scenario's ramps as written. Trials may lengthen those ramps.",
  ];
  const body = [plan !== null && boundBars(plan), markup`<div class="load-charts">${charts}</div>`];
  return (plan !== null || charts.length > 0) && section('What limits a gateway', intro, body);
}
