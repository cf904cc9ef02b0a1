import type { Result } from '../contract/result.ts';
import { resultWith } from './result.fixture.ts';

export const FAULT = {
  name: 'kill edge',
  kind: 'kill',
  plannedAt: 2000,
  beganAt: 2000,
  endedAt: 3000,
  error: null,
  viewersTouched: 10,
  failoverTime: 500,
  recoveryTime: 300,
  recovered: true,
  resumed: true,
  lost: 0,
};
export const WITH_FAULT = { faults: [FAULT], failoverTime: 500, recoveryTime: 300 };
/** Gives group `b` a link. */
export const LINKED = { 'undisturbed.groups.b': undefined };

/** The changes that leave a scope with no viewers, events or samples. */
export function nobodyIn(prefix: string): Record<string, unknown> {
  const counts = ['viewers.peak', 'viewers.joined', 'deliveryAge.count', 'deliveries.expected', 'deliveries.delivered'];
  return Object.fromEntries(
    [...counts, 'deliveries.recovered', 'snapshots.requests'].map((path) => [prefix + path, 0]),
  );
}

function set(result: Result, path: string, value: unknown): void {
  const keys = path.split('.');
  const last = keys.pop()!;
  const parent = keys.reduce((object, key) => object[key], result);
  if (value === undefined) delete parent[last];
  else parent[last] = structuredClone(value);
}

/** A clean run of groups `a` and `b` in which all was measured, judged after these changes to its dotted paths. */
export function judged(changes: Record<string, unknown>, budgets: string[] = []) {
  const result = resultWith((run) => {
    const scopes = (names: string[], scope: object) =>
      Object.fromEntries(names.map((name) => [name, structuredClone(scope)]));
    run.undisturbed.groups = scopes(['a', 'b'], { disconnects: 0, resyncs: { gap: 0 } });
    run.groups = scopes(['a', 'b'], run.undisturbed);
    run.windows = scopes(['before', 'during', 'after', 'own'], run.undisturbed);
    run.scenario.budgets = budgets;
    for (const [path, value] of Object.entries(changes)) set(run, path, value);
  });
  return { ...result, verdictOf: (text: string) => result.budgets.find(({ rule }) => rule === text)?.verdict };
}
