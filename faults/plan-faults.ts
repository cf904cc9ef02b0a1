import type { FaultSpec } from '../contract/fault-schema.ts';
import { deriveSeed, drawAt } from '../contract/random.ts';
import type { Scenario } from '../contract/scenario.ts';
import { drawChaos } from './chaos.ts';
import { type Component, componentsNamed } from './component.ts';
import type { Fault, FaultAction } from './fault.ts';
import { type FaultCatalog, kindOf, routeOf } from './fault-kind.ts';
import type { Link } from './link.ts';
import { linkAction } from './link-action.ts';
import { type OwnFaultHost, ownFault } from './own-fault.ts';

/** How to tell that a kind of component is back, where that takes more than its processes having started. */
interface Readiness {
  /** The healing waits for it. It resolves at once if the run is cut short. */
  untilServes?(stopped: AbortSignal): Promise<void>;
  /** Whether the system has put back the data that the component lost. The wait for it counts as recovery time. */
  readonly isRebuilt?: () => Promise<boolean>;
}

/** What a running target gives faults to act on. */
export interface FaultSubjects {
  readonly catalog: FaultCatalog;
  readonly components: readonly Component[];
  /** A target need open its links only if `needsLinks` says so. */
  readonly links: readonly Link[];
  /** It is keyed by the kind of component. */
  readonly readiness?: Readonly<Record<string, Readiness>>;
}

export interface FaultSite extends FaultSubjects {
  readonly host: OwnFaultHost;
  /** The scenario's faults less their secrets. */
  readonly shown: readonly FaultSpec[];
}

/** The faults that are written, and then those that are drawn. */
export function specsOf({ faults, chaos, seed }: Scenario, catalog: FaultCatalog): FaultSpec[] {
  return [...faults, ...(chaos ? drawChaos(chaos, seed, catalog) : [])];
}

/** Whether any fault needs the target's connections to go through proxies. */
export function needsLinks(scenario: Scenario, catalog: FaultCatalog): boolean {
  return specsOf(scenario, catalog).some((spec) => kindOf(spec, catalog).kind.on === 'links');
}

export function faultSeed(scenario: Scenario, index: number): number {
  return deriveSeed(scenario.seed, `fault ${scenario.faults[index]?.originalNumber ?? index}`);
}

/** The subjects that `which` names, or else one that the seed chooses. */
export function choose<Subject>(
  subjects: readonly Subject[],
  which: FaultSpec['which'],
  seed: number,
): readonly Subject[] {
  if (which === 'all') return subjects;
  const index = which === undefined ? Math.floor(drawAt(seed, 0) * subjects.length) : which - 1;
  return subjects.slice(index, index + 1);
}

function listed(subjects: readonly Pick<Component, 'name' | 'kind'>[], isList = false): string {
  if (subjects.length > 3 && !isList) return `all ${subjects.length} ${subjects[0]!.kind}s`;
  return subjects.map(({ name }) => name).join(', ');
}

/**
 * Keeps two faults off one component or link at a time, where the healing of one would undo the other. `holders` has
 * the name of the fault on each subject. A fault keeps its subjects until they serve again.
 */
function exclusive(
  action: FaultAction,
  subjects: readonly object[],
  holders: Map<object, string>,
  readiness?: Readiness,
): FaultAction {
  /** This is undefined until the fault has its subjects. */
  let runStopped: AbortSignal | undefined;
  return {
    name: action.name,
    async apply(stopped) {
      const holder = subjects.map((subject) => holders.get(subject)).find((name) => name !== undefined);
      if (holder !== undefined) throw new Error(`"${holder}" was not over yet`);
      for (const subject of subjects) holders.set(subject, action.name);
      runStopped = stopped;
      await action.apply(stopped);
    },
    async heal() {
      if (runStopped === undefined) return;
      try {
        await action.heal();
        await readiness?.untilServes?.(runStopped);
      } finally {
        for (const subject of subjects) holders.delete(subject);
      }
    },
  };
}

/** A scenario's faults, ready to be applied. The same scenario and seed give the same ones. */
export function planFaults(scenario: Scenario, site: FaultSite): Fault[] {
  const holders = new Map<object, string>();
  return specsOf(scenario, site.catalog).map((spec, index) => {
    const { key, kind } = kindOf(spec, site.catalog);
    const timing = { kind: key, atMs: spec.at, forMs: spec.for, latestAtMs: scenario.duration - spec.for };
    if (kind.on === 'steps') {
      const action = ownFault({ key, kind }, { spec, shown: site.shown[index]!, index }, site.host);
      // How long the user's own command takes is no part of the plan, so it starts on time whatever is still healing.
      return { ...action, ...timing, latestAtMs: spec.at };
    }

    const seed = faultSeed(scenario, index);
    const which = spec.which ?? (kind.defaultsToAll && 'all');
    if (kind.on === 'links') {
      const route = routeOf(spec, { key, kind }) ?? site.catalog.routes[0];
      const links = choose(
        site.links.filter((link) => link.route === route),
        which,
        seed,
      );
      const action = linkAction(kind, links, { key, value: spec[key], seed });
      const clients = listed(links.flatMap(({ client }) => client ?? []));
      const name = [key, kind.amount?.(spec[key]), route, clients && `of ${clients}`].filter(Boolean).join(' ');
      return { ...exclusive({ ...action, name }, links, holders), ...timing };
    }

    const components = choose(componentsNamed(site.components, spec[key] as string | string[]), which, seed);
    const readiness = site.readiness?.[String(spec[key])];
    const action = kind.action(components, spec);
    const name = `${action.name} ${listed(components, Array.isArray(spec[key]))}`;
    const isDone = readiness?.isRebuilt;
    const rebuild = isDone && { isDone, giveUpAtMs: scenario.duration + scenario.drain };
    return { ...exclusive({ ...action, name }, components, holders, readiness), ...timing, rebuild };
  });
}
