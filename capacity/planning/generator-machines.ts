/** How many machines like the one that calibrated a real test of the whole audience would take. */

import type { PlannedGroup } from '../../loadgen/plan/plan.ts';
import { joinRateOf } from '../../loadgen/plan/plan-groups.ts';
import { PROCESS_BYTES } from '../../runner/machine/memory-forecast.ts';
import { workersFor } from '../../runner/machine/sizing.ts';
import { scaleViewers } from '../../runner/scenario-file/scale.ts';
import { sumOf } from '../sum.ts';
import type { Planning } from './bounds.ts';
import { KERNEL_BYTES_PER_SOCKET } from './gateway-memory.ts';
import { plannedGroupsOf } from './waves.ts';

/** A generator that is busier than this blurs what it measures. */
export const GENERATOR_LOAD = 0.5;

/** The highest join rate of all groups together. A wave that comes in under a second is spread over a second. */
function mostJoinsPerSecond(groups: readonly PlannedGroup[]): number {
  const rateAt = (ms: number, group: PlannedGroup): number => {
    const { count, over, wavesAtMs, churn } = group;
    const waves = wavesAtMs.filter((atMs) => atMs <= ms && ms < atMs + Math.max(over, 1000)).length;
    return waves * Math.min(joinRateOf(group).peak, count / wavesAtMs.length) + (churn ? (1000 * count) / churn : 0);
  };
  const starts = groups.flatMap(({ wavesAtMs }) => wavesAtMs);
  const rates = starts.map((ms) => sumOf(groups, (group) => rateAt(ms, group)));
  return rates.reduce((most, rate) => Math.max(most, rate), 0);
}

/** Takes the largest of three needs: CPU for events during the fastest joins, CPU for one event in time, and memory. */
export async function generatorMachinesFor({ scenario, kind, capacity, deployment }: Planning): Promise<number | null> {
  const { machine, calibration } = capacity;
  const { deliveryUs, joinUs, memoryPerViewerBytes } = calibration.generator;
  if (!deliveryUs || !joinUs || !memoryPerViewerBytes || !calibration.eventsPerSecond) return null;
  const whole = scaleViewers(scenario, deployment.audience);
  const eventSeconds = (deployment.audience * deliveryUs.value) / 1e6;
  const joinCores = (mostJoinsPerSecond(await plannedGroupsOf({ scenario: whole, kind })) * joinUs.value) / 1e6;
  const cores = Math.max(
    eventSeconds * calibration.eventsPerSecond.value + joinCores,
    // However rare events are, a worker that takes longer than this over one makes the run inconclusive.
    eventSeconds / (scenario.generator.maxLag / 1000),
  );
  const generator = { ...whole.generator, workers: undefined };
  const workers = workersFor({ scenario: { ...whole, generator }, kind }, machine);
  const memoryBytes =
    deployment.audience * (memoryPerViewerBytes.value + KERNEL_BYTES_PER_SOCKET) + workers * PROCESS_BYTES;
  return Math.ceil(Math.max(cores / machine.cores, memoryBytes / machine.memoryBytes) / GENERATOR_LOAD);
}
