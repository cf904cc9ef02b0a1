import { join } from 'node:path';
import { emptyCapacity, saveCapacity } from '../../capacity/planning/capacity-file.ts';
import { readAudience } from '../../capacity/planning/deployment.ts';
import { openMeter } from '../../capacity/planning/meter.ts';
import { findCapacity } from '../../capacity/planning/searches.ts';
import { TrialRunner } from '../../capacity/planning/trial-runner.ts';
import { capacitySummary } from '../../capacity/report/capacity-summary.ts';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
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
import { type DeploymentFlags, deploymentOf, namingFlag } from './deployment-flags.ts';
import { readFlag, readOptionalFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';
import { outDirOfCapacity } from './out-dirs.ts';
import { type Found, planAgain, planned } from './plan-again.ts';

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

async function search(loaded: LoadedScenario, flags: CapacityFlags, openOutDir: OpenOutDir): Promise<Found> {
  const { maxViewers, joinRate, coolDown = '5s' } = flags;
  const groups = loaded.scenario.viewers.length;
  const deployment = deploymentOf(flags, groups);
  const limits = {
    maxViewers:
      maxViewers === undefined ? undefined : namingFlag('--max-viewers', () => readAudience(maxViewers, groups)),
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

const TRIAL_FLAGS = ['maxViewers', 'joinRate', 'coolDown', 'pid', 'prometheus', 'component'] as const;

async function find(nameOrFile: string | undefined, flags: CapacityFlags, openOutDir: OpenOutDir): Promise<Found> {
  const loaded =
    nameOrFile === undefined ? undefined : withFixedGateways(await loadScenario(nameOrFile, flags), describeMachine());
  if (flags.calibration !== undefined) {
    if (TRIAL_FLAGS.some((name) => flags[name] !== undefined))
      throw new UsageError('--calibration runs no trial, so it takes no flag that is about trials.');
    return planAgain(flags.calibration, loaded, flags, openOutDir);
  }
  if (loaded === undefined)
    throw new UsageError('Name a scenario to search with, or give --calibration capacity.json to plan again.');
  return search(loaded, flags, openOutDir);
}

export async function capacity(nameOrFile: string | undefined, flags: CapacityFlags): Promise<number> {
  const capacity = await withDisposers(async (defer) => {
    const openOutDir = await reserveOutDir(outDirOfCapacity(flags), defer);
    const { capacity, outDir } = await find(nameOrFile, flags, openOutDir);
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
