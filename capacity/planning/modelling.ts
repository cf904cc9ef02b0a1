import { UsageError } from '../../contract/errors.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { choose, faultSeed, specsOf } from '../../faults/plan-faults.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { scaleViewers } from '../../runner/scenario-file/scale.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import { STACK_FAULTS } from '../../stack/faults/table.ts';
import type { Capacity } from '../capacity-schema.ts';
import type { Layout, Model, Outage } from '../simulation/model.ts';
import { whatCannotBeModelled } from '../simulation/refusals.ts';
import { type CostLevel, unitCostsOf } from '../simulation/unit-costs.ts';

/** Makes models of one scenario, for any audience and layout. */
export type Modeller = (viewers: number, layout: Layout, level?: CostLevel) => Model;

/** The same gateways that a real run with this seed would kill. */
function outagesOf(scenario: Scenario, gateways: number): Outage[] {
  const all = Array.from({ length: gateways }, (_, gateway) => gateway);
  return specsOf(scenario, STACK_FAULTS).map((spec, index) => {
    const chosen = choose(all, spec.which, faultSeed(scenario, index));
    if (chosen.length === 0)
      throw new UsageError(`faults.${index}.which is ${spec.which}, and there are ${gateways} gateways.`);
    return { atMs: spec.at, forMs: spec.for, gateways: chosen };
  });
}

/** Throws a `UsageError` if the model or the calibration has no answer for this scenario. */
export async function modellerFor(
  { scenario, kind }: TargetedScenario,
  { calibration, conditions }: Capacity,
): Promise<Modeller> {
  const outline = kind.outline(scenario);
  const unmodelled = whatCannotBeModelled(scenario, outline);
  if (unmodelled.length > 0) throw new UsageError(`The model has no part for ${unmodelled.join('; ')}.`);
  if (outline.name !== conditions.protocol) {
    throw new UsageError(
      `The calibration is of another kind of target (${conditions.protocol}) than this scenario's (${outline.name}).`,
    );
  }
  const rules = outline.gatewayRules;
  const eventsPerSecond = scenario.publish?.rate ?? 0;
  const needs = { size: scenario.publish?.size, eventsPerSecond, pingWithinMs: rules?.pingWithinMs };
  // This throws now, and not at the first model, if the calibration lacks a cost.
  unitCostsOf(calibration, 'value', { ...needs, generator: false });
  const script = await kind.script(scenario);
  return (viewers, layout, level = 'value') => ({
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
    hasSnapshots: outline.snapshots !== undefined,
    rules,
  });
}
