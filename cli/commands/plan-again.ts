/** `capacity --calibration`: a new plan from an earlier search. */

import { dirname, join, relative } from 'node:path';
import type { Capacity, CapacityPlan, Deployment } from '../../capacity/capacity-schema.ts';
import { readCapacityFile } from '../../capacity/planning/capacity-file.ts';
import { resized } from '../../capacity/planning/fleets.ts';
import { planCapacity } from '../../capacity/planning/plan.ts';
import { savedScenarioOf } from '../../capacity/planning/saved-scenario.ts';
import { UsageError } from '../../contract/errors.ts';
import { counted } from '../../contract/format.ts';
import { printable } from '../../reports/markup.ts';
import type { OpenOutDir } from '../../runner/outputs/out-dir.ts';
import type { LoadedScenario, Overrides } from '../../runner/scenario-file/load.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import { TARGET_KINDS } from '../scenarios.ts';
import { type DeploymentFlags, deploymentOf } from './deployment-flags.ts';

export interface Found {
  readonly capacity: Capacity;
  readonly outDir: string;
}

export async function planned(targeted: TargetedScenario, found: Capacity, deployment: Deployment): Promise<Capacity> {
  if (!found.finished || found.maxViewers === null) return found;
  console.log(`Planning for ${counted(deployment.audience, 'viewer')}`);
  return { ...found, plan: await planCapacity(targeted, found, deployment) };
}

/** What held under one scenario says nothing of another, so the plan is always for the one that was measured. */
async function measuredScenario(
  file: string,
  capacity: Capacity,
  given: LoadedScenario | undefined,
  { viewers, duration, seed, set }: Overrides,
): Promise<TargetedScenario> {
  const differing = Object.entries(capacity.scenario).flatMap(([key, value]) =>
    !given || key === 'description' || JSON.stringify(value) === JSON.stringify(given.shown[key]) ? [] : key,
  );
  if (given && differing.length === 0) return given;
  const isOverridden = (viewers ?? duration ?? seed ?? set) !== undefined;
  const why = given
    ? printable(`${file} was measured with another ${differing.join(', ')}.`)
    : '--viewers, --duration, --seed and --set change a scenario, and --calibration plans for the one that was measured.';
  if (isOverridden || differing.includes('name'))
    throw new UsageError(
      `${why} To plan again, give only --calibration and flags such as --audience. To try another scenario, use "grandstand simulate".`,
    );
  if (given) console.log(`${why} The plan is for the scenario as it was measured.`);
  return savedScenarioOf(capacity, TARGET_KINDS);
}

const hasSameGateways = ({ wishes }: CapacityPlan, deployment: Deployment): boolean =>
  wishes.gatewayMemoryBytes === deployment.gatewayMemoryBytes &&
  wishes.gatewayBytesPerSecond === deployment.gatewayBytesPerSecond;

/** A scenario may take its events from a file, which is not saved with it. The earlier limits do without that file. */
async function replanned(targeted: TargetedScenario, capacity: Capacity, deployment: Deployment): Promise<Capacity> {
  const { plan } = capacity;
  try {
    if (plan !== null && plan.curve.length > 0) await targeted.kind.script(targeted.scenario);
  } catch (error) {
    if (!(error instanceof UsageError) || plan === null || !hasSameGateways(plan, deployment)) throw error;
    console.log(printable(`The scenario's events cannot be made, so no fleet is played again: ${error.message}`));
    return { ...capacity, plan: resized(capacity, plan, deployment) };
  }
  return planned(targeted, capacity, deployment);
}

export async function planAgain(
  file: string,
  given: LoadedScenario | undefined,
  flags: Overrides & DeploymentFlags,
  openOutDir: OpenOutDir,
): Promise<Found> {
  const earlier = await readCapacityFile(file);
  if (!earlier.finished) throw new UsageError(`${file} is of a search that was cut short. Run the search again.`);
  const targeted = await measuredScenario(file, earlier, given, flags);
  const deployment = deploymentOf(flags, targeted.scenario.viewers.length, earlier.plan?.wishes);
  // The folder may hold the earlier plan, which stays in its place unless there is a new one.
  const capacity = await replanned(targeted, earlier, deployment);
  const outDir = await openOutDir(`${earlier.scenario.name}-capacity`);
  const trials = capacity.trials.map((trial) => ({
    ...trial,
    folder: relative(outDir, join(dirname(file), trial.folder)),
  }));
  return { capacity: { ...capacity, trials }, outDir };
}
