import { messageOf, UsageError } from '../../contract/errors.ts';
import { isServed, type ServedWorkload, type Workload } from '../../stack-api/workload.ts';
import { stackKindLoader } from '../kind-loader.ts';
import { loadWorkload } from '../workloads.ts';
import { type StackScenario, usesStack } from './stack-scenario.ts';

/** The flags that say which system `stack` and `serve` keep up. */
export interface WorkloadFlags {
  readonly workload?: string;
  readonly seed?: string;
  readonly set?: string[];
}

const DEFAULT_WORKLOAD = 'match';
const SHARED_PATHS = ['topics.count', 'topics.name', 'publish.rate'];

export async function workloadOf({ workload: name = DEFAULT_WORKLOAD, set }: WorkloadFlags): Promise<Workload> {
  const workload = await loadWorkload(name).catch((error: unknown) => {
    throw new UsageError(`--workload: ${messageOf(error)}`);
  });
  if (set !== undefined && !isServed(workload)) throw new UsageError(`--set: the ${name} workload has nothing to set.`);
  return workload;
}

/** Outside a run, a workload's services get their topics and options from its shipped scenario. */
export async function standaloneScenario(
  { keys }: ServedWorkload,
  { workload: name = '', seed, set = [] }: WorkloadFlags,
): Promise<StackScenario> {
  const paths = [...SHARED_PATHS, ...Object.keys(keys?.target ?? {}).map((key) => `target.${key}`)];
  for (const [path = ''] of set.map((assignment) => assignment.split('=', 1)))
    if (!paths.includes(path.trim()))
      throw new UsageError(`--set ${path}: with no run, the keys that have an effect are ${paths.join(', ')}.`);
  const { readScenario } = await import('../../runner/scenario-file/load.ts');
  const { scenario } = await readScenario(name, [stackKindLoader], { seed, set });
  if (!usesStack(scenario)) throw new Error(`The shipped scenario ${name} is not for the bundled system.`);
  return scenario;
}
