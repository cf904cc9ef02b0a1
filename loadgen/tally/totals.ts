import hdr from 'hdr-histogram-js';
import { COUNTED_DOUBTS } from '../../contract/doubt.ts';
import {
  declarationsIn,
  FIGURES,
  hasServed,
  PUBLISH_FIGURES,
  TLS_FIGURES,
  UNDISTURBED_GROUP_FIGURES,
} from '../../contract/figures.ts';
import type { Measurements, Result } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { type Plan, splitCohort } from '../plan/plan.ts';
import { causeShower, commonestCauses, MOST_CAUSES } from './causes.ts';
import { corruptionIn } from './corruption.ts';
import { isConnectFailure, type Measurable, Scope } from './scope.ts';
import { type CauseKind, type Cell, NO_COHORT, SLOT_MS, TICK_MS } from './tally.ts';
import { Timeline } from './timeline.ts';

/** From a fault's beginning until all viewers are known to have recovered from it, which is Infinity until then. */
export interface Disturbance {
  readonly fromMs: number;
  untilMs: number;
  /** Deliveries that were due in it and never came to viewers on a healthy link. */
  lost?: number;
}

/** One URL of the plan: a gateway, or one of its addresses. */
export interface Endpoint {
  readonly gateway: number;
  /** Set if the gateway has several addresses. */
  readonly name?: string | undefined;
}

/** How viewers are spread over a target of the user's own. Without it, each gateway is one endpoint. */
export interface EndpointLayout {
  readonly endpoints?: readonly Endpoint[] | undefined;
  readonly addressesLeftOut?: readonly string[] | undefined;
}

export interface TotalsLayout extends EndpointLayout {
  readonly plan: Pick<Plan, 'groups' | 'durationMs'> & Partial<Pick<Plan, 'topics'>>;
  /** One for each of the target's URLs. */
  readonly gatewayNames: readonly string[];
  readonly windows: Scenario['windows'];
  readonly hasFaults: boolean;
  readonly can: Measurable;
  /** Takes the run's secrets out of a server's words. */
  readonly redact?: ((text: string) => string) | undefined;
}

export type Tallied = Omit<
  Measurements,
  | 'faults'
  | 'failoverTime'
  | 'recoveryTime'
  | 'crashes'
  | 'system'
  | 'components'
  | 'amplification'
  | 'httpLoad'
  | 'generator'
>;

/** An event that was due this soon before a fault, and had not arrived when the fault began, counts as part of it. */
const IN_FLIGHT_MS = 1000;

/** The path of the figure that a series is declared for, such as `requests.post.latency` for `request:post`. */
function pathOfSeries(series: string): string {
  const [kind, subject] = series.split(/:(.*)/s);
  const declared = subject === undefined ? kind : `${kind}:*`;
  const [name = series] = declarationsIn(FIGURES).find(([, figure]) => figure.series === declared) ?? [];
  return name.replace('*', () => subject ?? '');
}

/** All the tallies of a run, merged by group, gateway and window. The verdict, the reports and the metrics read these. */
export class Totals {
  readonly all = new Scope();
  readonly timeline: Timeline;
  readonly groups: readonly Scope[];
  readonly gateways: readonly Scope[];
  /** By group. */
  readonly planned: number[];
  /** Makes a cause that quotes a server fit to be shown. */
  readonly showCause: (cause: string) => string;
  connected = 0;

  readonly #layout: TotalsLayout;
  readonly #disturbances: Disturbance[] = [];
  readonly #windows: ReadonlyMap<string, Scope>;
  readonly #undisturbed: Scope;
  /** Only their counts are kept, since their histograms would take memory and are not reported. */
  readonly #undisturbedGroups: readonly Scope[];
  /** By endpoint. One that is its gateway's only address shares that scope. */
  readonly #endpoints: readonly Scope[];
  /** The endpoints at which a connect failed outside faults. */
  readonly #failing = new Set<number>();
  #connectedCountAtMs = 0;

  constructor(layout: TotalsLayout) {
    const { plan, gatewayNames, windows, hasFaults } = layout;
    // A lone group or gateway covers the whole run, so it shares that scope and takes no more memory.
    const scopesFor = (items: readonly unknown[]): Scope[] =>
      items.map(() => (items.length === 1 ? this.all : new Scope()));
    this.#layout = layout;
    this.showCause = causeShower(layout.redact ?? ((text) => text));
    this.timeline = new Timeline(plan.durationMs);
    this.groups = scopesFor(plan.groups);
    this.planned = plan.groups.map(() => 0);
    this.gateways = scopesFor(gatewayNames);
    this.#endpoints =
      layout.endpoints?.map(({ gateway, name }) => (name === undefined ? this.gateways[gateway]! : new Scope())) ??
      this.gateways;
    const windowNames = [...Object.keys(windows), ...(hasFaults ? ['before', 'during', 'after'] : [])];
    this.#windows = new Map(windowNames.map((name) => [name, new Scope()]));
    this.#undisturbed = hasFaults || plan.groups.some((group) => group.link) ? new Scope() : this.all;
    this.#undisturbedGroups = plan.groups.map(() => new Scope());
  }

  add(cells: readonly Cell[]): void {
    for (const cell of cells) {
      const atMs = cell.slot * SLOT_MS;
      for (const scope of this.#scopesOf(cell.cohort, atMs)) scope.add(cell);
      if (cell.cohort === NO_COHORT) {
        this.timeline.add(cell);
        continue;
      }
      const { groups } = this.#layout.plan;
      const { group, endpoint } = splitCohort(this.#layout.plan, cell.cohort);
      this.timeline.add(cell, groups.length > 1 ? groups[group]!.name : undefined);
      const disturbance = this.#disturbanceAt(atMs);
      if (disturbance === undefined && Object.keys(cell.counts).some(isConnectFailure)) this.#failing.add(endpoint);
      if (disturbance === undefined) this.#undisturbedGroups[group]!.counts.add(cell);
      else if (groups[group]!.link === undefined) disturbance.lost = (disturbance.lost ?? 0) + (cell.counts.lost ?? 0);
    }
  }

  /** A fault begins. Cells that were added before this call stay outside it. */
  disturb(disturbance: Disturbance): void {
    this.#disturbances.push(disturbance);
  }

  /** Whether what began at this time counts as part of a fault, by what is known so far. */
  isDisturbed(atMs: number): boolean {
    return this.#phaseAt(Math.floor(atMs / SLOT_MS) * SLOT_MS) === 'during';
  }

  /** How many viewers of each cohort are connected now. */
  recordConnected(atMs: number, connected: readonly number[]): void {
    const viewers = new Map<Scope, number>();
    for (const [cohort, count] of connected.entries()) {
      for (const scope of this.#scopesOf(cohort, atMs)) viewers.set(scope, (viewers.get(scope) ?? 0) + count);
    }
    for (const [scope, count] of viewers) scope.recordConnected(count, Math.max(0, atMs - this.#connectedCountAtMs));
    this.#connectedCountAtMs = Math.max(atMs, this.#connectedCountAtMs);
    this.connected = viewers.get(this.all) ?? 0;
    this.timeline.recordConnected(atMs, this.connected);
  }

  /** `learned` is what the run has found out, as it went, about what it can measure. */
  tallied(learned: Partial<Measurable> = {}): Tallied {
    const { plan, gatewayNames, endpoints = [], addressesLeftOut = [] } = this.#layout;
    const tls = this.all.counts.of('tls:full') + this.all.counts.of('tls:resumed') > 0;
    const can = { ...this.#layout.can, ...learned, tls };
    const corruptedKeys = can.wasReturned ? [...corruptionIn(this.all.counts.all, can.wasReturned).byKey] : [];
    const whole = (scope: Scope, planned?: number): Measurements['windows'][string] => ({
      ...scope.figures(can, planned),
      ...scope.valuesOf(PUBLISH_FIGURES, can, {}),
    });
    const healthyGroups = plan.groups.flatMap(({ name, link }, index) =>
      link ? [] : [[name, this.#undisturbedGroups[index]!.valuesOf(UNDISTURBED_GROUP_FIGURES, can, {})] as const],
    );
    const allPlanned = this.planned.reduce((sum, count) => sum + count, 0);
    return {
      ...whole(this.all, allPlanned),
      groups: Object.fromEntries(
        plan.groups.map(({ name }, index) => [name, this.groups[index]!.figures(can, this.planned[index])]),
      ),
      gateways: Object.fromEntries(gatewayNames.map((name, index) => [name, this.gateways[index]!.figures(can)])),
      addresses: Object.fromEntries(
        endpoints.flatMap(({ name }, index) =>
          name === undefined ? [] : [[name, this.#endpoints[index]!.figures(can)]],
        ),
      ),
      addressesLeftOut: [...addressesLeftOut],
      // Viewers that fail over to a healthy gateway still join, so no other figure would show a dead one.
      unreachableGateways:
        endpoints.length > 1
          ? [...this.#failing].filter((index) => !hasServed(this.#endpoints[index]!.figures(can))).length
          : null,
      windows: Object.fromEntries([...this.#windows].map(([name, scope]) => [name, whole(scope)])),
      undisturbed: { ...whole(this.#undisturbed), groups: Object.fromEntries(healthyGroups) },
      ...this.all.valuesOf(TLS_FIGURES, can, {}),
      chatter: this.all.counts.of('chatter'),
      hasOneTopic: plan.topics?.count === 1,
      unreadable: this.causes('unreadable'),
      corruptedKeys: Object.fromEntries(corruptedKeys.sort(([, a], [, b]) => b - a).slice(0, MOST_CAUSES)),
    };
  }

  /** The commonest causes of one kind of failure. The details of a doubt are this program's own words, and stay whole. */
  causes(kind: CauseKind): Record<string, number> {
    const isDoubt = COUNTED_DOUBTS.some((doubt) => doubt === kind);
    return commonestCauses(this.all.counts.all, kind, isDoubt ? (detail) => detail : this.showCause);
  }

  /** When things went wrong, for the whole run and each part of it that a budget can name. */
  moments(): Result['moments'] {
    const { plan, gatewayNames, can } = this.#layout;
    // Only a rule can be broken.
    const others = Object.entries(can.checks ?? {}).filter(([, { kind }]) => kind !== 'rule');
    const isFigure = ([path]: [string, unknown]): boolean => !others.some(([name]) => path === `checks.${name}.failed`);
    const scopes: [string, Scope][] = [
      ['', this.all],
      ['undisturbed.', this.#undisturbed],
      ...plan.groups.map(({ name }, index): [string, Scope] => [`groups.${name}.`, this.groups[index]!]),
      ...gatewayNames.map((name, index): [string, Scope] => [`gateways.${name}.`, this.gateways[index]!]),
      ...[...this.#windows].map(([name, scope]): [string, Scope] => [`windows.${name}.`, scope]),
    ];
    return Object.fromEntries(
      scopes.flatMap(([prefix, { moments }]) => [
        ...[...moments.counted].filter(isFigure).map(([path, span]) => [prefix + path, span]),
        ...[...moments.worst].map(([series, { from, until }]) => [prefix + pathOfSeries(series), { from, until }]),
      ]),
    );
  }

  encodedHistograms(): Result['histograms'] {
    const encoded: Record<string, string> = {};
    const groups = this.#layout.plan.groups.map(({ name }, index) => [`groups.${name}.`, this.groups[index]!] as const);
    for (const [prefix, scope] of [['', this.all] as const, ...groups]) {
      for (const [series, { measured }] of scope.histograms) {
        if (prefix !== '' && (series === 'lag' || series === 'publishWait')) continue;
        encoded[prefix + pathOfSeries(series)] = hdr.encodeIntoCompressedBase64(measured);
      }
    }
    return { unit: TICK_MS, encoded };
  }

  #scopesOf(cohort: number, atMs: number): Set<Scope> {
    const { plan, windows, hasFaults, endpoints } = this.#layout;
    const scopes = new Set([this.all]);
    const phase = this.#phaseAt(atMs);
    let isImpaired = false;
    if (cohort !== NO_COHORT) {
      const { group, endpoint } = splitCohort(plan, cohort);
      scopes.add(this.groups[group]!).add(this.#endpoints[endpoint]!);
      scopes.add(this.gateways[endpoints?.[endpoint]?.gateway ?? endpoint]!);
      isImpaired = plan.groups[group]!.link !== undefined;
    }
    if (phase !== 'during' && !isImpaired) scopes.add(this.#undisturbed);
    if (hasFaults) scopes.add(this.#windows.get(phase)!);
    for (const [name, { from, until = Infinity }] of Object.entries(windows)) {
      if (atMs + SLOT_MS > from && atMs < until) scopes.add(this.#windows.get(name)!);
    }
    return scopes;
  }

  /** The fault that a time counts against. Where faults overlap, that is the one that began last. */
  #disturbanceAt(atMs: number): Disturbance | undefined {
    const spanning = this.#disturbances.filter(
      ({ fromMs, untilMs }) => atMs >= fromMs - IN_FLIGHT_MS && atMs < untilMs,
    );
    return spanning.findLast(({ fromMs }) => fromMs <= atMs + SLOT_MS) ?? spanning[0];
  }

  /** The time between two faults is `after`. */
  #phaseAt(atMs: number): 'before' | 'during' | 'after' {
    if (this.#disturbanceAt(atMs) !== undefined) return 'during';
    return atMs < (this.#disturbances[0]?.fromMs ?? Infinity) ? 'before' : 'after';
  }
}
