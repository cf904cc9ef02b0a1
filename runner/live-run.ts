import type { Plan } from '../loadgen/plan/plan.ts';
import type { RunPart } from './controller/part.ts';
import type { Run } from './controller/run.ts';
import type { Recipe } from './shrink/recipe.ts';
import type { ResolvedScenario, Target } from './targets/target.ts';

export type RunnableScenario = ResolvedScenario & { readonly file?: string; readonly recipe?: Recipe };

/** A run whose target is up. */
export interface LiveRun {
  readonly loaded: RunnableScenario;
  readonly plan: Plan;
  readonly target: Target;
  readonly run: Run;
}

/** Prepares a part before the workers are sent the plan. It throws a `StartError` if the run cannot go ahead. */
export type PartStarter = (live: LiveRun) => RunPart | Promise<RunPart>;
