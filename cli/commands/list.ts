import { textTable } from '../../reports/text-table.ts';
import { shippedScenarios } from '../../runner/scenario-file/load.ts';
import { loadWorkload, WORKLOAD_NAMES } from '../../stack/workloads.ts';

export async function list(): Promise<number> {
  const scenarios = (await shippedScenarios()).map(({ name, description }) => [name, description]);
  const workloads = await Promise.all(WORKLOAD_NAMES.map(loadWorkload));
  const flaws = workloads.flatMap((workload) =>
    Object.entries(workload.flaws).map(([name, { description, caughtBy }]) => [name, caughtBy, description]),
  );
  const lines = [
    'Scenarios:',
    ...textTable(scenarios),
    '',
    'Flaws for --flaw, each with the scenario that catches it:',
    ...textTable(flaws),
  ];
  console.log(lines.join('\n'));
  return 0;
}
