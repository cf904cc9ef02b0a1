import { formatCount } from '../../contract/format.ts';
import { textTable } from '../../reports/text-table.ts';
import { needsOf, refuseMisfit } from '../../runner/machine/fit.ts';
import { describeMachine } from '../../runner/machine/machine.ts';
import { audienceOf, gatewaysFor, workersFor } from '../../runner/machine/sizing.ts';
import type { Overrides } from '../../runner/scenario-file/load.ts';
import { usesStack } from '../../stack/scenario/stack-scenario.ts';
import { loadScenario } from '../scenarios.ts';

/** Reads all that a run would, and contacts nothing. */
export async function check(nameOrFile: string, overrides: Overrides): Promise<number> {
  const loaded = await loadScenario(nameOrFile, overrides);
  const { scenario, kind, shown, file } = loaded;
  const machine = describeMachine();
  const needs = needsOf(loaded, machine);
  const sizes = [`viewers: ${formatCount(audienceOf(scenario))}`, `workers: ${workersFor(loaded, machine)}`];
  if (usesStack(scenario)) sizes.push(`gateways: ${gatewaysFor(loaded, machine)}`);
  await kind.dryRun(scenario, { file, machine });

  const rows = needs.map(({ what, needed, available }) => [what, needed, available]);
  const table = textTable([['', 'Needs', 'Can have'], ...rows]).join('\n');
  console.log(`${shown.name} is valid (${sizes.join(', ')}).\n\n${table}\n`);
  refuseMisfit(needs);
  console.log('It fits this machine.');
  return 0;
}
