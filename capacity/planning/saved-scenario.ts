/** Turns the scenario that a capacity.json keeps back into one that can be planned from, though not run. */

import { z } from 'zod';
import { messageOf, UsageError } from '../../contract/errors.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { TargetedScenario, TargetKindLoader } from '../../runner/targets/target.ts';
import { LIMITS } from '../../runner/validation/limits.ts';
import type { Capacity } from '../capacity-schema.ts';

const ms = z.number().min(0).max(LIMITS.durationMs);
const group = z.looseObject({
  name: z.string(),
  count: z.int().positive().max(LIMITS.viewers),
  at: ms,
  over: ms,
  shape: z.enum(['ramp', 'burst', 'poisson']),
});

/** The keys that planning counts on. Those with a default are missing from older files. */
const plannable = z.looseObject({
  duration: ms.positive(),
  drain: ms,
  joinTimeout: ms.positive(),
  target: z.looseObject({}),
  topics: z.looseObject({ count: z.int().positive().max(LIMITS.topics) }),
  viewers: z.array(group).min(1).max(LIMITS.groups),
  publish: z.looseObject({ at: ms, rate: z.number().positive() }).optional(),
  faults: z.array(z.looseObject({ at: ms, for: ms })).max(LIMITS.faults),
  requests: z.array(z.looseObject({})).default([]),
  designTargets: z.array(z.string()).default([]),
  windows: z.record(z.string(), z.looseObject({ from: ms })),
  generator: z.looseObject({ maxLag: ms.positive() }),
});

/** Its secrets and its code were left out when it was saved, and a plan needs neither. Throws a `UsageError`. */
export async function savedScenarioOf(
  { scenario: saved, conditions }: Capacity,
  loaders: readonly TargetKindLoader[],
): Promise<TargetedScenario> {
  const damaged = (why: string): UsageError => new UsageError(`The scenario in the calibration is damaged: ${why}`);
  const parsed = plannable.safeParse(saved);
  const [issue] = parsed.error?.issues ?? [];
  if (issue !== undefined) throw damaged(`${issue.path.join('.')}: ${issue.message}`);
  const scenario = parsed.data as unknown as Scenario;
  const kind = await loaders.find(({ claims }) => claims(scenario.target))?.load();
  if (kind === undefined) throw damaged('its target is of no known kind');
  try {
    kind.outline(scenario);
  } catch (error) {
    throw damaged(`its target cannot be read (${messageOf(error)})`);
  }
  // A protocol that was given as code, or by a variable, has lost its name.
  return { scenario, kind: { ...kind, outline: (one) => ({ ...kind.outline(one), name: conditions.protocol }) } };
}
