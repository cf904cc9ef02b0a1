/** Plays fleets in the model while they lose gateways. */

import type { CapacityPlan, Fleet } from '../capacity-schema.ts';
import { searchOnce } from '../search/search.ts';
import { dedicated, type ModelOutcome, type Planning, runModel } from './bounds.ts';
import type { Modeller } from './modelling.ts';

const LOSS_AT_SHARE = 0.75;
/** A fleet this large behaves like any larger one, since a viewer's chance of picking a dead gateway no longer grows. */
const SAMPLE_GATEWAYS = 300;
/** With this share of its limit, load is not what makes a gateway miss a budget. */
const LIGHT_SHARE = 0.01;

/** The spare gateways are killed together, and stay down. */
export function playFleet(
  planning: Planning,
  modelOf: Modeller,
  audience: number,
  { gateways, spare }: Pick<Fleet, 'gateways' | 'spare'>,
): ModelOutcome {
  const { scenario } = planning;
  const model = modelOf(audience, dedicated(planning, gateways));
  const atMs = Math.round(LOSS_AT_SHARE * scenario.duration);
  const loss = { atMs, forMs: scenario.duration - atMs, gateways: Array.from({ length: spare }, (_, index) => index) };
  return runModel(spare > 0 ? { ...model, outages: [loss] } : model, scenario);
}

/** Finds the most viewers that each gateway may have before a zone is lost, if the loss is to miss no budget. */
export function zoneLossOf(planning: Planning, modelOf: Modeller, limit: number): CapacityPlan['zoneLoss'] {
  const { zones } = planning.deployment;
  const spare = Math.ceil(SAMPLE_GATEWAYS / zones);
  const fleet = { gateways: spare * zones, spare };
  const missedAt = new Map<number, string[]>();
  const holds = (viewers: number): boolean => {
    const { missed } = playFleet(planning, modelOf, viewers * fleet.gateways, fleet);
    missedAt.set(viewers, missed);
    return missed.length === 0;
  };
  const least = Math.ceil(LIGHT_SHARE * limit);
  if (!holds(least)) return { zones, viewers: null, missed: missedAt.get(least) ?? [] };
  const most = Math.max(least, Math.ceil((limit * (zones - 1)) / zones));
  const { held = least, gaveOut } = searchOnce({ least, start: most, most }, holds);
  return { zones, viewers: held, missed: (gaveOut && missedAt.get(gaveOut.load)) ?? [] };
}
