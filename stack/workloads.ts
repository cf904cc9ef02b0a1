import { UsageError } from '../contract/errors.ts';
import { suggestName } from '../contract/nearest-name.ts';
import { PACKAGE_ROOT } from '../runner/package-root.ts';
import type { Flaw, Workload, WorkloadViewer } from '../stack-api/workload.ts';

/** Lazy, so that each process loads only the one that it runs. */
export const WORKLOADS: Readonly<Record<string, () => Promise<Workload>>> = {
  match: async () => (await import('../workloads/match/workload.ts')).match,
  counter: async () => (await import('../workloads/counter/workload.ts')).counter,
  feed: async () => (await import('../workloads/feed/workload.ts')).feed,
  leaderboard: async () => (await import('../workloads/leaderboard/workload.ts')).leaderboard,
  playback: async () => (await import('../workloads/playback/workload.ts')).playback,
};

export const WORKLOAD_NAMES: readonly string[] = Object.keys(WORKLOADS);

export async function loadWorkload(name: string): Promise<Workload> {
  const load = WORKLOAD_NAMES.includes(name) ? WORKLOADS[name] : undefined;
  if (load === undefined) throw new UsageError(`No workload is named "${name}": ${suggestName(name, WORKLOAD_NAMES)}`);
  return load();
}

/** Loads the workload only if there is a flaw to look up, since a gateway needs nothing else from it. */
export async function loadFlaw(workload: string, flaw: string | undefined): Promise<Flaw | undefined> {
  if (flaw === undefined) return undefined;
  const { flaws } = await loadWorkload(workload);
  if (Object.hasOwn(flaws, flaw)) return flaws[flaw];
  throw new UsageError(`${workload} has no flaw "${flaw}". It has: ${Object.keys(flaws).join(', ')}`);
}

/** All that a worker needs of a scripted workload. Leaving the rest unloaded keeps the workers of a huge crowd small. */
export const SCRIPTED_VIEWERS: Readonly<Record<string, () => Promise<WorkloadViewer>>> = {
  match: async () => (await import('../workloads/match/viewer.ts')).viewer,
};

/** The module from which a worker gets any workload's code. */
export const VIEWER_CODE_URL: string = new URL('dist/stack/target/viewer-code.js', PACKAGE_ROOT).href;
