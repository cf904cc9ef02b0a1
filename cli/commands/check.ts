import { StartError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { usesStack } from '../../contract/scenario.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { textTable } from '../../reports/text-table.ts';
import { misfitOf, needsOf } from '../../runner/machine/fit.ts';
import { describeMachine } from '../../runner/machine/machine.ts';
import { audienceOf, gatewaysFor, workersFor } from '../../runner/machine/sizing.ts';
import { loadScenario, type Overrides } from '../../runner/scenario-file/load.ts';
import { planOwnTarget } from '../../runner/targets/own-plan.ts';
import { planTraffic } from '../../stack/target/stack-traffic.ts';
import { loadWorkload } from '../../stack/workloads.ts';

/** Reads all that a run would, and contacts nothing. */
export async function check(nameOrFile: string, overrides: Overrides): Promise<number> {
  const { scenario, shown, file } = await loadScenario(nameOrFile, overrides);
  const machine = describeMachine();
  const needs = needsOf(scenario, machine);
  const sizes = [`viewers: ${formatCount(audienceOf(scenario))}`, `workers: ${workersFor(scenario, machine)}`];
  if (usesStack(scenario)) {
    planGroups(scenario, (await planTraffic(scenario, await loadWorkload(scenario.target.stack), 'check')).tagTimes);
    sizes.push(`gateways: ${gatewaysFor(scenario, machine)}`);
  } else await planOwnTarget(scenario, file, machine);

  const rows = needs.map(({ what, needed, available }) => [what, needed, available]);
  console.log(
    [`${shown.name} is valid (${sizes.join(', ')}).`, '', ...textTable([['', 'Needs', 'Can have'], ...rows]), ''].join(
      '\n',
    ),
  );
  const misfit = misfitOf(needs);
  if (misfit !== undefined) throw new StartError(misfit);
  console.log('It fits this machine.');
  return 0;
}
