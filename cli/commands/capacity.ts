import { dirname, join, relative } from 'node:path';
import type { Capacity, Deployment } from '../../capacity/capacity-schema.ts';
import { emptyCapacity, readCapacityFile, saveCapacity } from '../../capacity/planning/capacity-file.ts';
import { openMeter } from '../../capacity/planning/meter.ts';
import { planCapacity } from '../../capacity/planning/plan.ts';
import { findCapacity } from '../../capacity/planning/searches.ts';
import { TrialRunner } from '../../capacity/planning/trial-runner.ts';
import { capacitySummary } from '../../capacity/report/capacity-summary.ts';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { count, perSecond, timeMs } from '../../contract/quantity-schemas.ts';
import type { Result } from '../../contract/result.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { describeMachine } from '../../runner/machine/machine.ts';
import { gatewaysFor } from '../../runner/machine/sizing.ts';
import { type OpenOutDir, reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { saveAndShow } from '../../runner/outputs/outputs.ts';
import { showStatus } from '../../runner/outputs/progress.ts';
import type { LoadedScenario, Overrides } from '../../runner/scenario-file/load.ts';
import { scaleViewers } from '../../runner/scenario-file/scale.ts';
import { launchesStack } from '../../stack/scenario/stack-scenario.ts';
import { loadScenario } from '../scenarios.ts';
import { audienceFlag, type DeploymentFlags, deploymentOf } from './deployment-flags.ts';
import { readFlag, readOptionalFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';
import { outDirOfCapacity } from './out-dirs.ts';

export interface CapacityFlags extends Overrides, DeploymentFlags {
  readonly out?: string;
  readonly pid?: string[];
  readonly prometheus?: string[];
  readonly component?: string[];
  readonly maxViewers?: string;
  readonly joinRate?: string;
  readonly coolDown?: string;
  readonly calibration?: string;
}

type Found = { readonly capacity: Capacity; readonly outDir: string };

/** A run picks more gateways for more viewers. A search must ask about one system, so it keeps the fewest. */
function withFixedGateways(loaded: LoadedScenario, machine: Result['machine']): LoadedScenario {
  const { scenario, kind, shown } = loaded;
  if (!launchesStack(scenario)) return loaded;
  const gateways = gatewaysFor({ scenario: scaleViewers(scenario, scenario.viewers.length), kind }, machine);
  return {
    ...loaded,
    scenario: { ...scenario, target: { ...scenario.target, gateways } },
    shown: { ...shown, target: { ...(shown.target as object), gateways } },
  };
}

async function planned(loaded: LoadedScenario, found: Capacity, deployment: Deployment): Promise<Capacity> {
  if (!found.finished || found.maxViewers === null) return found;
  console.log(`Planning for ${formatCount(deployment.audience)} viewers`);
  return { ...found, plan: await planCapacity(loaded, found, deployment) };
}

async function search(loaded: LoadedScenario, flags: CapacityFlags, openOutDir: OpenOutDir): Promise<Found> {
  const { maxViewers, joinRate, coolDown = '5s' } = flags;
  const groups = loaded.scenario.viewers.length;
  const deployment = deploymentOf(flags, groups);
  const limits = {
    maxViewers: readOptionalFlag('--max-viewers', maxViewers, audienceFlag(groups)),
    joinsPerSecond: readOptionalFlag('--join-rate', joinRate, perSecond),
  };
  const coolDownMs = readFlag('--cool-down', coolDown, timeMs);
  const pid = flags.pid?.map((text) => readFlag('--pid', text, count));
  const meter = await openMeter(loaded, { pid, prometheus: flags.prometheus, component: flags.component });
  const outDir = await openOutDir(`${loaded.shown.name}-capacity`);
  const signal = interruptSignal();
  const runner = new TrialRunner(
    { loaded, outDir, coolDownMs, signal, watchers: [showStatus, ...meter.watchers] },
    emptyCapacity(loaded, describeMachine(), meter),
  );
  try {
    await findCapacity(runner, limits);
    runner.capacity.finished = true;
  } catch (error) {
    if (!signal.aborted) {
      if (runner.capacity.trials.length > 0) console.error(`The trials so far are saved in ${outDir}`);
      throw error;
    }
  }
  await runner.save();
  const capacity = await planned(loaded, runner.capacity, deployment).catch((error: unknown) => {
    console.log(
      `\n${capacitySummary(runner.capacity)}\n\nTo plan from this search, give --calibration ${join(outDir, 'capacity.json')}`,
    );
    throw error;
  });
  return { capacity, outDir };
}

/** What held under one scenario says nothing of another, so only the same one can be planned again. */
async function reopen(
  loaded: LoadedScenario,
  file: string,
  flags: CapacityFlags,
  openOutDir: OpenOutDir,
): Promise<Found> {
  const { scenario, shown } = loaded;
  if (
    (flags.maxViewers ?? flags.joinRate ?? flags.coolDown ?? flags.pid ?? flags.prometheus ?? flags.component) !==
    undefined
  )
    throw new UsageError('--calibration runs no trial, so it takes no flag that is about trials.');
  const capacity = await readCapacityFile(file);
  if (!capacity.finished) throw new UsageError(`${file} is of a search that was cut short. Run the search again.`);
  const differing = Object.entries(capacity.scenario).flatMap(([key, value]) =>
    key === 'description' || JSON.stringify(value) === JSON.stringify(shown[key]) ? [] : key,
  );
  if (differing.length > 0) {
    throw new UsageError(
      `${file} was measured with another ${differing.join(', ')}. Give the scenario and flags of that search, or use "grandstand simulate".`,
    );
  }
  const deployment = deploymentOf(flags, scenario.viewers.length, capacity.plan?.wishes);
  // The folder may hold the earlier plan, which stays in its place unless there is a new one.
  const replanned = await planned(loaded, capacity, deployment);
  const outDir = await openOutDir(`${shown.name}-capacity`);
  const trials = capacity.trials.map((trial) => ({
    ...trial,
    folder: relative(outDir, join(dirname(file), trial.folder)),
  }));
  return { capacity: { ...replanned, trials }, outDir };
}

export async function capacity(nameOrFile: string, flags: CapacityFlags): Promise<number> {
  const capacity = await withDisposers(async (defer) => {
    const openOutDir = await reserveOutDir(outDirOfCapacity(flags), defer);
    const loaded = withFixedGateways(await loadScenario(nameOrFile, flags), describeMachine());
    const { capacity, outDir } = await (flags.calibration === undefined
      ? search(loaded, flags, openOutDir)
      : reopen(loaded, flags.calibration, flags, openOutDir));
    await saveAndShow(
      outDir,
      () => saveCapacity(outDir, capacity),
      () => `\n${capacitySummary(capacity)}`,
    );
    return capacity;
  });
  if (!capacity.finished) return EXIT_CODES.interrupted;
  if (capacity.maxViewers !== null) return EXIT_CODES.pass;
  return capacity.viewersLimit.by === 'target' ? EXIT_CODES.fail : EXIT_CODES.inconclusive;
}
