/** Whether runs can be compared at all, and what else differs between them. */

import { UsageError } from '../../contract/errors.ts';
import type { Result } from '../../contract/result.ts';

export interface NamedRun {
  /** What messages call the run, such as the name of its file. */
  readonly name: string;
  readonly result: Result;
}

/** Dotted scenario keys that a kind of target adds, and that do not change the load on it. */
export interface TargetKeys {
  /** These set up the target itself, so they may be the very change that is being compared. */
  readonly settings: readonly string[];
  /** These say where it is. */
  readonly addresses: readonly string[];
}

/** These scenario keys describe it, set limits or say how to reach the target. None changes the load on the target. */
const NOT_LOAD =
  /^(\$schema|name|description|budgets|designTargets|generator)(\.|$)|\.(urls?|headers|auth|tls|tokens)(\.|$)/;
const MAX_SHOWN = 5;

function leavesOf(value: unknown, path: string): [string, string][] {
  if (typeof value !== 'object' || value === null) return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, path === '' ? key : `${path}.${key}`));
}

/** Each setting on which the runs disagree, with the first run that differs from the first of all. */
function differences(runs: readonly NamedRun[], read: (result: Result) => [string, string][]): string[] {
  const settings = runs.map(({ result }) => new Map(read(result)));
  const keys = new Set(settings.flatMap((one) => [...one.keys()]));
  return [...keys].flatMap((key) => {
    const values = settings.map((one) => one.get(key) ?? 'not set');
    const other = values.findIndex((value) => value !== values[0]);
    return other < 0 ? [] : `${key} is ${values[0]} in ${runs[0]?.name} and ${values[other]} in ${runs[other]?.name}`;
  });
}

function loadOf(
  { scenario }: Result,
  figures: readonly string[],
  { settings, addresses }: TargetKeys,
): [string, string][] {
  const readsWindows = figures.some((path) => path.startsWith('windows.'));
  return leavesOf(scenario, '').filter(([key]) => {
    // Another seed is another draw of the same load, unless it also chooses the faults.
    if (key === 'seed') return scenario.chaos !== undefined;
    if (key.startsWith('windows.')) return readsWindows;
    return !NOT_LOAD.test(key) && !settings.includes(key) && !addresses.includes(key);
  });
}

/** Throws a `UsageError` where a comparison would mean nothing. */
export function refuseUnlike(runs: readonly NamedRun[], figures: readonly string[], targetKeys: TargetKeys): void {
  const seen = new Map<string, string>();
  for (const { name, result } of runs) {
    const identity = `${result.run.id} ${result.run.startedAt}`;
    const twin = seen.get(identity);
    if (twin !== undefined) throw new UsageError(`${twin} and ${name} are the same run. Give each run once.`);
    seen.set(identity, name);
  }
  const [mixed] = differences(runs, ({ mode }) => [['mode', mode]]);
  if (mixed !== undefined) throw new UsageError(`Modelled runs cannot be compared with measured ones: ${mixed}.`);
  const unlike = differences(runs, (result) => loadOf(result, figures, targetKeys));
  if (unlike.length > 0) {
    const lines = [...unlike.slice(0, MAX_SHOWN), ...(unlike.length > MAX_SHOWN ? ['and more'] : [])];
    throw new UsageError(['These runs are not of the same load:', ...lines].join('\n  '));
  }
}

/** What could make one side faster or slower, whatever the target did. */
export function hardwareDifferences(runs: readonly NamedRun[]): string[] {
  return differences(runs, ({ machine: { platform, arch, cpu, cores, memoryBytes }, generator, agents }) => {
    const machine = { platform, arch, cpu, cores, memoryGB: Math.round(memoryBytes / 1e9) };
    const agentCores = agents
      .map((agent) => agent.cores)
      .sort((a, b) => a - b)
      .join('+');
    return leavesOf({ machine, workers: generator.workers, agentCores }, '');
  });
}

/** Differences that may be the very change under test, and so are only pointed out. */
export function otherDifferences(runs: readonly NamedRun[], { settings }: TargetKeys): string[] {
  return differences(runs, ({ scenario, versions, run, generator }) => [
    ...leavesOf(scenario, '').filter(([key]) => key === 'seed' || settings.includes(key)),
    ...leavesOf({ versions, flaw: run.flaw ?? 'none' }, ''),
    ['the socket layer', generator.sockets ?? 'not recorded'],
  ]);
}
