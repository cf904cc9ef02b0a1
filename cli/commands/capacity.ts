import { dirname, join, relative } from 'node:path';
import type { Capacity } from '../../contract/capacity.ts';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { perSecond, timeMs } from '../../contract/quantity-schemas.ts';
import type { Result } from '../../contract/result.ts';
import { scaleViewers } from '../../contract/scale.ts';
import { launchesStack, usesStack } from '../../contract/scenario.ts';
import { gatewaysFor } from '../../loadgen/plan/sizing.ts';
import { capacitySummary } from '../../reports/capacity/capacity-summary.ts';
import { emptyCapacity, readCapacityFile, saveCapacity } from '../capacity/capacity-file.ts';
import { Laboratory } from '../capacity/laboratory.ts';
import { type MeterFlags, openMeter } from '../capacity/meter.ts';
import { planCapacity } from '../capacity/plan.ts';
import { findCapacity } from '../capacity/searches.ts';
import { audienceFlag, type WishFlags, wishesOf } from '../capacity/wishes.ts';
import { describeMachine } from '../running/machine.ts';
import { prepareOutDir } from '../running/outputs.ts';
import { showStatus } from '../running/progress.ts';
import { type LoadedScenario, loadScenario, type Overrides } from '../scenario-file/load.ts';
import { readFlag } from './flags.ts';
import { interruptSignal } from './interrupts.ts';

export interface CapacityFlags extends Overrides, MeterFlags, WishFlags {
  readonly out?: string;
  readonly maxViewers?: string;
  readonly joinRate?: string;
  readonly coolDown?: string;
  readonly calibration?: string;
}

type Found = { readonly capacity: Capacity; readonly outDir: string };

/** A run picks more gateways for more viewers. A search must ask about one system, so it keeps the fewest. */
function withFixedGateways(loaded: LoadedScenario, machine: Result['machine']): LoadedScenario {
  const { scenario, shown } = loaded;
  if (!usesStack(scenario) || !launchesStack(scenario)) return loaded;
  const gateways = gatewaysFor(scaleViewers(scenario, scenario.viewers.length), machine);
  return {
    ...loaded,
    scenario: { ...scenario, target: { ...scenario.target, gateways } },
    shown: { ...shown, target: { ...(shown.target as object), gateways } },
  };
}

async function search(loaded: LoadedScenario, flags: CapacityFlags): Promise<Found> {
  const { maxViewers, joinRate, coolDown = '5s' } = flags;
  const groups = loaded.scenario.viewers.length;
  const wishes = {
    maxViewers: maxViewers === undefined ? undefined : readFlag('--max-viewers', maxViewers, audienceFlag(groups)),
    joinsPerSecond: joinRate === undefined ? undefined : readFlag('--join-rate', joinRate, perSecond),
  };
  const coolDownMs = readFlag('--cool-down', coolDown, timeMs);
  const meter = await openMeter(loaded.scenario, flags);
  const outDir = await prepareOutDir(flags.out, `${loaded.shown.name}-capacity`);
  const signal = interruptSignal();
  const laboratory = new Laboratory(
    { loaded, outDir, coolDownMs, signal, watchers: [showStatus, ...meter.watchers] },
    emptyCapacity(loaded, describeMachine(), meter),
  );
  try {
    await findCapacity(laboratory, wishes);
    laboratory.capacity.finished = true;
  } catch (error) {
    if (!signal.aborted) {
      if (laboratory.capacity.trials.length > 0) console.error(`The trials so far are saved in ${outDir}`);
      throw error;
    }
  }
  await laboratory.save();
  return { capacity: laboratory.capacity, outDir };
}

/** What held under one scenario says nothing of another, so only the same one can be planned again. */
async function reopen({ shown }: LoadedScenario, file: string, flags: CapacityFlags): Promise<Found> {
  if ((flags.maxViewers ?? flags.joinRate ?? flags.coolDown ?? flags.pid ?? flags.prometheus) !== undefined)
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
  const outDir = await prepareOutDir(flags.out, `${shown.name}-capacity`);
  const trials = capacity.trials.map((trial) => ({
    ...trial,
    folder: relative(outDir, join(dirname(file), trial.folder)),
  }));
  return { capacity: { ...capacity, trials }, outDir };
}

export async function capacity(nameOrFile: string, flags: CapacityFlags): Promise<number> {
  const loaded = withFixedGateways(await loadScenario(nameOrFile, flags), describeMachine());
  const wishes = wishesOf(flags, loaded.scenario.viewers.length);
  const { capacity, outDir } = await (flags.calibration === undefined
    ? search(loaded, flags)
    : reopen(loaded, flags.calibration, flags));
  if (capacity.finished && capacity.maxViewers !== null) {
    console.log(`Planning for ${formatCount(wishes.audience)} viewers`);
    capacity.plan = await planCapacity(loaded.scenario, capacity, wishes);
  }
  await saveCapacity(outDir, capacity);
  console.log(`\n${capacitySummary(capacity)}\n\nSaved in ${outDir}`);
  if (!capacity.finished) return EXIT_CODES.interrupted;
  if (capacity.maxViewers !== null) return EXIT_CODES.pass;
  return capacity.viewersLimit.by === 'target' ? EXIT_CODES.fail : EXIT_CODES.inconclusive;
}
