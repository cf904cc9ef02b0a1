import type { FaultSpec } from '../contract/fault-schema.ts';
import { deriveSeed, drawAt } from '../contract/random.ts';
import type { Scenario } from '../contract/scenario.ts';
import type { Component } from '../contract/stack.ts';
import { drawChaos } from './chaos.ts';
import type { Fault, FaultAction } from './fault.ts';
import { Occupancy } from './occupancy.ts';
import { type OwnFaultHost, ownFault } from './own-fault.ts';
import type { UpstreamLink } from './proxy/upstream-link.ts';
import { FAULTS, kindOf } from './table.ts';

/** What there is to break. Someone's own system has no components and no links. */
export interface FaultSite {
  readonly components: readonly Component[];
  /** One for each gateway, if `needsLinks`. */
  readonly links: readonly UpstreamLink[];
  /** Resolves once NATS serves, or at once if the run is cut short. */
  readonly untilNatsServes?: (stopped: AbortSignal) => Promise<void>;
  /** Whether the services have put back what Redis lost. */
  readonly isRedisRebuilt?: () => Promise<boolean>;
  readonly host: OwnFaultHost;
  /** The scenario's faults less their secrets. */
  readonly shown: readonly FaultSpec[];
}

/** Those that are written, and then those that are drawn. */
export function specsOf(scenario: Scenario): FaultSpec[] {
  const { chaos } = scenario;
  return [...scenario.faults, ...(chaos ? drawChaos(chaos, scenario.seed) : [])];
}

/** Whether the gateways must reach NATS through proxies. */
export function needsLinks(scenario: Scenario): boolean {
  return specsOf(scenario).some((spec) => FAULTS[kindOf(spec)].on === 'links');
}

export function faultSeed(scenario: Scenario, index: number): number {
  return deriveSeed(scenario.seed, `fault ${index}`);
}

export function choose<Subject>(subjects: readonly Subject[], spec: FaultSpec, seed: number): readonly Subject[] {
  const which = spec.which ?? (spec.rollingRestart ? 'all' : 1 + Math.floor(drawAt(seed, 0) * subjects.length));
  return which === 'all' ? subjects : subjects.slice(which - 1, which);
}

function listed(subjects: readonly { readonly name: string }[]): string {
  return subjects.length > 3 ? `all ${subjects.length} gateways` : subjects.map(({ name }) => name).join(', ');
}

function healedOnce(serves: FaultSite['untilNatsServes'], action: FaultAction): FaultAction {
  let runStopped: AbortSignal;
  return {
    name: action.name,
    apply(stopped) {
      runStopped = stopped;
      return action.apply(stopped);
    },
    heal: () => action.heal().then(() => serves?.(runStopped)),
  };
}

/** A scenario's faults, ready to be applied. The same scenario and seed give the same ones. */
export function planFaults(scenario: Scenario, site: FaultSite): Fault[] {
  const occupancy = new Occupancy();

  function actionOf(spec: FaultSpec, index: number): FaultAction {
    const maker = FAULTS[kindOf(spec)];
    if (maker.on === 'anything') return ownFault(spec, site.shown[index]!, index, site.host);
    const seed = faultSeed(scenario, index);
    if (maker.on === 'links') {
      const links = choose(site.links, spec, seed);
      const action = maker.make(links, spec, seed);
      return occupancy.guard({ ...action, name: `${action.name} upstream of ${listed(links)}` }, links);
    }
    const ofKind = site.components.filter(({ kind }) => kind === spec[kindOf(spec)]);
    const components = choose(ofKind, spec, seed);
    const bare = maker.make(components, spec);
    const action = components[0]?.kind === 'nats' ? healedOnce(site.untilNatsServes, bare) : bare;
    return occupancy.guard({ ...action, name: `${action.name} ${listed(components)}` }, components);
  }

  return specsOf(scenario).map((spec, index) => {
    const kind = kindOf(spec);
    // How long someone's own command takes is no part of the plan, so it keeps its time whatever is still going on.
    const latestAtMs = FAULTS[kind].on === 'anything' ? spec.at : scenario.duration - spec.for;
    const isDone = spec[kind] === 'redis' ? site.isRedisRebuilt : undefined;
    const rebuild = isDone && { isDone, giveUpAtMs: scenario.duration + scenario.drain };
    return { ...actionOf(spec, index), kind, atMs: spec.at, latestAtMs, forMs: spec.for, rebuild };
  });
}
