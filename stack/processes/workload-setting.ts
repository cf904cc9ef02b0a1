import { topicNames } from '../../loadgen/plan/plan.ts';
import type { Setting } from '../../stack-api/workload.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';

/** What a `Setting` is made from. Thousands of topics' names would not fit in a process's argument. */
export interface RunOutline extends Pick<StackScenario, 'seed' | 'topics' | 'target' | 'publish'> {
  readonly runId: string;
}

export function outlineOf({ seed, topics, target, publish }: StackScenario, runId: string): RunOutline {
  return { seed, topics, target, publish, runId };
}

export function settingOf(run: RunOutline): Setting<unknown> {
  return { seed: run.seed, topics: topicNames(run), publishEveryMs: 1000 / run.publish.rate, options: run.target };
}
