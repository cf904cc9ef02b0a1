import type { Scenario } from '../../contract/scenario.ts';
import type { TargetedScenario } from '../targets/target.ts';

export interface MachineLimits {
  readonly cores: number;
  /** The limit for each process. */
  readonly openFiles: number;
}

/** With more viewers than this, one broadcast keeps a worker busy long enough to blur what it measures. */
const MOST_PER_WORKER = 20_000;
/** Fewer viewers than this are not worth the cost of another process. */
const LEAST_PER_WORKER = 2500;
/** Linux hands out every other source port first, and `connect` slows sharply once those of an address pair are gone. */
export const MOST_PER_ADDRESS_PAIR = 13_000;
/** A process's own files, pipes and upstream connections. */
const OWN_FILES = 100;

export function audienceOf(scenario: Pick<Scenario, 'viewers'>): number {
  return scenario.viewers.reduce((sum, group) => sum + group.count, 0);
}

/** The most snapshot connections that a worker opens. A low open-file limit is mostly kept for viewers. */
export function snapshotConnections(wanted: number | undefined, { openFiles }: MachineLimits): number {
  return Math.min(wanted ?? 0, Math.floor(openFiles / 8));
}

/** How many viewers the open-file limit lets one worker or gateway hold. */
export function viewersPerProcess({ scenario, kind }: TargetedScenario, limits: MachineLimits): number {
  const snapshots = snapshotConnections(kind.outline(scenario).snapshots?.connections, limits);
  return Math.max(1, limits.openFiles - OWN_FILES - 2 * snapshots);
}

/** Half the cores are left to the target, which is often on the same machine. */
export function workersFor(targeted: TargetedScenario, limits: MachineLimits): number {
  const audience = audienceOf(targeted.scenario);
  const needed = Math.ceil(audience / Math.min(MOST_PER_WORKER, viewersPerProcess(targeted, limits)));
  const useful = Math.min(Math.floor(limits.cores / 2), Math.ceil(audience / LEAST_PER_WORKER));
  return Math.min(audience, targeted.scenario.generator.workers ?? Math.max(needed, useful));
}

export function gatewaysFor(targeted: TargetedScenario, limits: MachineLimits): number {
  return targeted.kind.outline(targeted.scenario).gateways(viewersPerProcess(targeted, limits));
}
