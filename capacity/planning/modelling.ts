import { UsageError } from '../../contract/errors.ts';
import { type Scenario, usesStack } from '../../contract/scenario.ts';
import { choose, faultSeed, specsOf } from '../../faults/plan-faults.ts';
import { outboxPolicy } from '../../gateways/outbox-policy.ts';
import { CACHE_LIFE_MS } from '../../gateways/snapshot-cache.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { scaleViewers } from '../../runner/scenario-file/scale.ts';
import { loadWorkload } from '../../stack/workloads.ts';
import { isServed } from '../../stack-api/workload.ts';
import type { Capacity } from '../capacity-schema.ts';
import type { GatewayRules, Layout, Model, Outage } from '../simulation/model.ts';
import { whatCannotBeModelled } from '../simulation/refusals.ts';
import { type CostLevel, unitCostsOf } from '../simulation/unit-costs.ts';
import { protocolOf } from './capacity-file.ts';
import { type Script, scriptOf } from './script.ts';

/** Makes models of one scenario, for any audience and layout. */
export interface Modeller {
  readonly script: Script;
  modelOf(viewers: number, layout: Layout, level?: CostLevel): Model;
}

function rulesOf(scenario: Scenario): GatewayRules | undefined {
  if (!usesStack(scenario)) return undefined;
  const unread = { bytes: scenario.target.maxUnreadBytes, ms: scenario.target.maxUnreadTime };
  const { pingEveryMs, sweepMs, fullGraceMs } = outboxPolicy(unread);
  return { cacheLifeMs: CACHE_LIFE_MS, unread, pingWithinMs: pingEveryMs + sweepMs, fullGraceMs };
}

/** The same gateways that a real run with this seed would kill. */
function outagesOf(scenario: Scenario, gateways: number): Outage[] {
  const all = Array.from({ length: gateways }, (_, gateway) => gateway);
  return specsOf(scenario).map((spec, index) => {
    const chosen = choose(all, spec, faultSeed(scenario, index));
    if (chosen.length === 0)
      throw new UsageError(`faults.${index}.which is ${spec.which}, and there are ${gateways} gateways.`);
    return { atMs: spec.at, forMs: spec.for, gateways: chosen };
  });
}

/** Throws a `UsageError` if the model or the calibration has no answer for this scenario. */
export async function modellerFor(scenario: Scenario, { calibration, conditions }: Capacity): Promise<Modeller> {
  const unmodelled = whatCannotBeModelled(scenario);
  if (usesStack(scenario) && isServed(await loadWorkload(scenario.target.stack)))
    unmodelled.unshift('a workload whose own services publish');
  if (unmodelled.length > 0) throw new UsageError(`The model has no part for ${unmodelled.join('; ')}.`);
  if (protocolOf(scenario) !== conditions.protocol) {
    throw new UsageError(
      `The calibration is of another kind of target (${conditions.protocol}) than this scenario's (${protocolOf(scenario)}).`,
    );
  }
  const rules = rulesOf(scenario);
  const eventsPerSecond = scenario.publish?.rate ?? 0;
  const needs = { size: scenario.publish?.size, eventsPerSecond, pingWithinMs: rules?.pingWithinMs };
  unitCostsOf(calibration, 'value', { ...needs, generator: false });
  const script = await scriptOf(scenario);
  return {
    script,
    modelOf: (viewers, layout, level = 'value') => ({
      plan: {
        groups: planGroups(scaleViewers(scenario, viewers), script.tagTimes),
        seed: scenario.seed,
        durationMs: scenario.duration,
        drainMs: scenario.drain,
        joinTimeoutMs: scenario.joinTimeout,
      },
      scenario,
      events: script.events,
      eventsPerSecond,
      outages: outagesOf(scenario, layout.gateways),
      layout,
      costs: unitCostsOf(calibration, level, { ...needs, generator: layout.kind === 'shared' }),
      hasSnapshots: usesStack(scenario) || scenario.target.snapshot !== undefined,
      rules,
    }),
  };
}
