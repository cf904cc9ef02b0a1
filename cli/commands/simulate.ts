import { z } from 'zod';
import type { Capacity } from '../../capacity/capacity-schema.ts';
import { readCapacityFile } from '../../capacity/planning/capacity-file.ts';
import { modelledResult } from '../../capacity/planning/modelled-result.ts';
import type { Layout } from '../../capacity/simulation/model.ts';
import { EXIT_CODES, UsageError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { count } from '../../contract/quantity-schemas.ts';
import { printable } from '../../reports/markup.ts';
import { terminalSummary } from '../../reports/terminal-summary.ts';
import { withDisposers } from '../../runner/disposers.ts';
import { audienceOf, gatewaysFor, workersFor } from '../../runner/machine/sizing.ts';
import { reserveOutDir } from '../../runner/outputs/out-dir.ts';
import { saveAndShow, writeOutputs } from '../../runner/outputs/outputs.ts';
import type { Overrides } from '../../runner/scenario-file/load.ts';
import type { TargetedScenario } from '../../runner/targets/target.ts';
import { usesStack } from '../../stack/scenario/stack-scenario.ts';
import { loadScenario } from '../scenarios.ts';
import { deploymentOf } from './deployment-flags.ts';
import { readFlag, readOptionalFlag } from './flags.ts';
import { outDirOfRun } from './out-dirs.ts';

export interface SimulateFlags extends Overrides {
  readonly calibration: string;
  readonly out?: string;
  readonly layout?: string;
  readonly gateways?: string;
  readonly gatewayBandwidth?: string;
}

const MOST_GATEWAYS = 1e6;
const layoutName = z.enum(['dedicated', 'shared'], { error: 'expected dedicated or shared' });
const gatewayCount = count.refine(
  (gateways) => gateways <= MOST_GATEWAYS,
  `the limit is ${formatCount(MOST_GATEWAYS)}`,
);

export function layoutFor(
  targeted: TargetedScenario,
  capacity: Capacity,
  flags: Omit<SimulateFlags, 'calibration'>,
): Layout {
  const { scenario } = targeted;
  const { machine, plan, conditions } = capacity;
  const asked = readOptionalFlag('--gateways', flags.gateways, gatewayCount);
  if (readFlag('--layout', flags.layout ?? 'dedicated', layoutName) === 'shared') {
    if (flags.gatewayBandwidth !== undefined) throw new UsageError('--gateway-bandwidth needs the dedicated layout.');
    if (!conditions.loopback)
      throw new UsageError('--layout shared needs a calibration in which the target ran beside the generator.');
    const gateways = asked ?? (usesStack(scenario) ? gatewaysFor(targeted, machine) : conditions.gateways);
    return { kind: 'shared', gateways, workers: workersFor(targeted, machine), cores: machine.cores };
  }
  const planned = plan ? Math.ceil(audienceOf(scenario) / plan.viewersPerGateway) : undefined;
  const gateways = asked ?? (usesStack(scenario) ? scenario.target.gateways : undefined) ?? planned;
  if (gateways === undefined)
    throw new UsageError('The calibration has no plan to take the gateways from: give --gateways.');
  const { gatewayBytesPerSecond } = deploymentOf(flags, scenario.viewers.length, plan?.wishes);
  return { kind: 'dedicated', gateways, bytesPerSecond: gatewayBytesPerSecond };
}

export function simulate(nameOrFile: string, flags: SimulateFlags): Promise<number> {
  return withDisposers(async (defer) => {
    const openOutDir = await reserveOutDir(outDirOfRun(flags), defer);
    const loaded = await loadScenario(nameOrFile, flags);
    const capacity = await readCapacityFile(flags.calibration);
    const layout = layoutFor(loaded, capacity, flags);
    const outDir = await openOutDir(`${loaded.shown.name}-modelled`);
    const result = await modelledResult(loaded, capacity, layout);
    const opening = ['Modelled: no connection was made.', ...(result.run.model ?? [])].map(printable).join('\n');
    await saveAndShow(
      outDir,
      () => writeOutputs(outDir, result),
      () => `${opening}\n\n${terminalSummary(result)}`,
    );
    return EXIT_CODES[result.verdict];
  });
}
