import { z } from 'zod';
import { UsageError } from '../../contract/errors.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { Profiler } from '../../runner/profiling/profiler.ts';
import { TOOLS } from '../../runner/profiling/tools.ts';
import { usesStack } from '../../stack/scenario/stack-scenario.ts';
import { readFlag } from './flags.ts';

export interface ProfileFlags {
  readonly profile?: string;
  readonly profileComponent?: string;
}

const FIRST_OF_KIND = { gateway: 'gateway-1', engine: 'engine', worker: 'worker-1' } as const;

function choiceOf<Choice extends string>(table: Readonly<Record<Choice, unknown>>): z.ZodType<Choice> {
  const choices = Object.keys(table) as Choice[];
  return z.enum(choices, { error: `must be one of ${choices.join(', ')}` });
}

export function profilerFromFlags(
  { profile, profileComponent }: ProfileFlags,
  scenario: Scenario,
): Profiler | undefined {
  if (profile === undefined) {
    if (profileComponent !== undefined) throw new UsageError('--profile-component needs --profile.');
    return undefined;
  }
  const tool = readFlag('--profile', profile, choiceOf(TOOLS));
  const kind = readFlag('--profile-component', profileComponent ?? 'gateway', choiceOf(FIRST_OF_KIND));
  if (kind !== 'worker' && !usesStack(scenario))
    throw new UsageError(`Only the bundled system has a ${kind} process to profile. Use --profile-component worker.`);
  return new Profiler(tool, FIRST_OF_KIND[kind]);
}
