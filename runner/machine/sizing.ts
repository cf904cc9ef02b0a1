import type { Scenario } from '../../contract/scenario.ts';

export interface MachineLimits {
  readonly cores: number;
  /** For each process. */
  readonly openFiles: number;
}

/** More than this and one broadcast keeps a worker busy long enough to blur what it measures. */
const MOST_PER_WORKER = 20_000;
/** Fewer than this do not repay a process of their own. */
const LEAST_PER_WORKER = 2500;
/** Linux hands out every other source port first, and `connect` slows sharply once those of an address pair are gone. */
export const MOST_PER_ADDRESS_PAIR = 13_000;
/** A process's own files, pipes and upstream connections. */
const OWN_FILES = 100;
const DEFAULT_SNAPSHOT_CONNECTIONS = 512;

export function audienceOf(scenario: Pick<Scenario, 'viewers'>): number {
  return scenario.viewers.reduce((sum, group) => sum + group.count, 0);
}

/** The most snapshot connections that a worker opens. A low open-file limit is mostly kept for viewers. */
export function snapshotConnections({ target }: Scenario, { openFiles }: MachineLimits): number {
  const wanted = 'stack' in target ? DEFAULT_SNAPSHOT_CONNECTIONS : (target.snapshot?.connections ?? 0);
  return Math.min(wanted, Math.floor(openFiles / 8));
}

/** How many viewers the open-file limit lets one worker or gateway hold. */
export function viewersPerProcess(scenario: Scenario, limits: MachineLimits): number {
  return Math.max(1, limits.openFiles - OWN_FILES - 2 * snapshotConnections(scenario, limits));
}

/** Half the cores are left to the target, which is often on the same machine. */
export function workersFor(scenario: Scenario, limits: MachineLimits): number {
  const audience = audienceOf(scenario);
  const needed = Math.ceil(audience / Math.min(MOST_PER_WORKER, viewersPerProcess(scenario, limits)));
  const useful = Math.min(Math.floor(limits.cores / 2), Math.ceil(audience / LEAST_PER_WORKER));
  return Math.min(audience, scenario.generator.workers ?? Math.max(needed, useful));
}

/** Where gateways die, the others need room for their viewers. */
export function gatewaysFor(scenario: Scenario, limits: MachineLimits): number {
  const { target } = scenario;
  if (!('stack' in target)) return target.url.length;
  if (target.urls !== undefined) return target.urls.length;
  const mayDie =
    ('chaos' in scenario && scenario.chaos !== undefined) ||
    scenario.faults.some((fault) => fault.kill === 'gateway' || fault.rollingRestart !== undefined);
  const room = viewersPerProcess(scenario, limits);
  const audience = audienceOf(scenario);
  // Only a shortage of files is worth more processes once there are many: they would share the same cores.
  const needed = Math.max(Math.ceil(audience / room), Math.min(8, Math.ceil(audience / MOST_PER_ADDRESS_PAIR)));
  return target.gateways ?? (mayDie ? Math.max(2, Math.ceil((2 * audience) / room), needed) : needed);
}
