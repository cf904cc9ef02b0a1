import { parseRule } from '../../contract/budget-rule.ts';
import { formatCount, formatMs } from '../../contract/format.ts';
import { type Content, markup } from '../../reports/markup.ts';
import type { Capacity } from '../capacity-schema.ts';

const WIDTH = 1000;
const HEIGHT = 380;
const MARGIN = { left: 64, right: 24, top: 28, bottom: 46 };
const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });

interface Axis {
  readonly ticks: readonly number[];
  at(value: number): number;
}

/** Logarithmic, since the plan may lie a hundred times further out than the trials. */
function axisFor(values: readonly number[], from: number, to: number): Axis {
  const steps = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** (power - 2))).flat();
  const low = steps.findLast((step) => step < Math.min(...values) / 1.05) ?? 0.01;
  const high = steps.find((step) => step > Math.max(...values) * 1.05) ?? 1e10;
  return {
    ticks: steps.filter((step) => step >= low && step <= high),
    at: (value) => Math.round(from + ((to - from) * Math.log(value / low)) / Math.log(high / low)),
  };
}

function budgetMsOf({ scenario }: Capacity): number | undefined {
  const rules = scenario.budgets.filter((text) => /^\s*deliveryAge\.p99\s*[<≤]/.test(text));
  return rules.map((text) => parseRule(text).limit).find((limit) => limit > 0);
}

/** Delivery age against viewers for each gateway: trials as points, and the model as dashed lines. */
export function ageCurve(capacity: Capacity): Content {
  const { plan, conditions, maxViewers } = capacity;
  const curve = plan?.curve ?? [];
  const points = capacity.trials.flatMap(({ kind, viewers, verdict, ageP50Ms, ageP99Ms }) =>
    kind === 'viewers' && ageP50Ms && ageP99Ms
      ? { viewers: viewers / conditions.gateways, verdict, ageP50Ms, ageP99Ms }
      : [],
  );
  const all = [...points, ...curve];
  if (all.length === 0) return false;
  const budgetMs = budgetMsOf(capacity);
  const planned = plan?.viewersPerGateway;
  const [left, right, top, bottom] = [MARGIN.left, WIDTH - MARGIN.right, MARGIN.top, HEIGHT - MARGIN.bottom];
  const x = axisFor([...all.map(({ viewers }) => viewers), ...(planned ? [planned] : [])], left, right);
  const y = axisFor(
    [...all.flatMap((one) => [one.ageP50Ms, one.ageP99Ms]), ...(budgetMs ? [budgetMs] : [])],
    bottom,
    top,
  );

  const measuredX = x.at((maxViewers ?? 0) / conditions.gateways);
  const series = (['ageP50Ms', 'ageP99Ms'] as const).map((key) => {
    const name = key === 'ageP50Ms' ? 'p50' : 'p99';
    const line = curve.map((point) => `${x.at(point.viewers)},${y.at(point[key])}`).join(' ');
    const dots = points.map(
      (point) =>
        markup`<circle class="${point.verdict === 'pass' ? 'held' : 'missed'}" cx="${x.at(point.viewers)}" cy="${y.at(point[key])}" r="5"><title>Measured: ${name} ${formatMs(point[key])} at ${formatCount(point.viewers)} viewers (${point.verdict})</title></circle>`,
    );
    return markup`<g class="${name}"><polyline points="${line}"/>${dots}</g>`;
  });
  const chart = [
    maxViewers !== null &&
      markup`<rect class="range" x="${left}" y="${top}" width="${measuredX - left}" height="${bottom - top}"/><text x="${left + 8}" y="${top + 16}">measured range</text>`,
    y.ticks.map(
      (ms) =>
        markup`<path class="grid" d="M${left} ${y.at(ms)}H${right}"/><text class="end" x="${left - 8}" y="${y.at(ms) + 4}">${formatMs(ms)}</text>`,
    ),
    x.ticks.map(
      (viewers) =>
        markup`<path class="grid" d="M${x.at(viewers)} ${top}V${bottom}"/><text class="middle" x="${x.at(viewers)}" y="${bottom + 18}">${compact.format(viewers)}</text>`,
    ),
    markup`<text class="middle" x="${(left + right) / 2}" y="${HEIGHT - 6}">viewers for each gateway</text>`,
    budgetMs !== undefined &&
      markup`<path class="budget" d="M${left} ${y.at(budgetMs)}H${right}"/><text class="budget end" x="${right - 6}" y="${y.at(budgetMs) + 16}">p99 budget</text>`,
    planned !== undefined &&
      markup`<path class="planned" d="M${x.at(planned)} ${top - 4}V${bottom}"/><text class="planned middle" x="${x.at(planned)}" y="${top - 10}">planned: ${formatCount(planned)}</text>`,
    series,
  ];
  const key = [
    markup`<span class="p99"><i>●</i> p99 measured</span><span class="p50"><i>●</i> p50 measured</span>`,
    points.some(({ verdict }) => verdict !== 'pass') && markup`<span><i>○</i> a trial that did not hold</span>`,
    curve.length > 0 &&
      markup`<span class="p99"><i>╍╍</i> p99 modelled</span><span class="p50"><i>╍╍</i> p50 modelled</span>`,
  ];
  return markup`<figure class="card curve"><div class="scrolls" tabindex="0"><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Chart: delivery age against viewers for each gateway">${chart}</svg></div><figcaption>${key}</figcaption></figure>`;
}

export const CURVE_STYLE = `
.curve { padding-bottom: 12px; }
.curve svg { display: block; width: 100%; min-width: 680px; font-size: 12px; }
.curve text { fill: var(--muted); }
.curve .end { text-anchor: end; }
.curve .middle { text-anchor: middle; }
.curve .grid { stroke: var(--line); }
.curve .range { fill: var(--muted); opacity: 0.1; }
.curve .p50 { --tone: var(--link); }
.curve .p99 { --tone: #d9730d; }
.curve polyline { fill: none; stroke: var(--tone); stroke-width: 2; stroke-dasharray: 7 5; }
.curve circle { fill: var(--tone); stroke: var(--tone); stroke-width: 2; }
.curve circle.missed { fill: var(--card); }
.curve path.budget { stroke: var(--fail); }
.curve text.budget { fill: var(--fail); }
.curve path.planned { stroke: var(--ink); }
.curve text.planned { fill: var(--ink); font-weight: 600; }
.curve figcaption { display: flex; flex-wrap: wrap; justify-content: center; gap: 2px 20px; margin-top: 6px; }
.curve i { color: var(--tone); font-style: normal; }
`;
