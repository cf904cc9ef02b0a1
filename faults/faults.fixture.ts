import { onTestFinished } from 'vitest';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { STACK_FAULTS } from '../stack/faults/table.ts';
import { stackScenarioSchema } from '../stack/scenario/stack-scenario.ts';
import { type FaultSite, planFaults } from './plan-faults.ts';

export const running = new AbortController().signal;

export const scenarioWith = (rest: object) =>
  stackScenarioSchema.parse({
    name: 'test',
    duration: '60s',
    target: { stack: 'match' },
    viewers: [{ name: 'all', count: 1 }],
    ...rest,
  });

/** Faults as a scenario would write them, on whatever the test has started. */
export function plan(specs: object[], site: Partial<FaultSite> & { seed?: number; timeoutMs?: number } = {}) {
  const supervisor = new Supervisor();
  onTestFinished(() => supervisor.close());
  const scenario = scenarioWith({ seed: site.seed, faults: specs.map((spec) => ({ at: '1s', ...spec })) });
  const log: string[] = [];
  const cwd = supervisor.scratchDir();
  const steps = supervisor.faultExecutor.stepsLoggedTo(`${cwd}/faults.log`, (line) => log.push(line));
  const host = { runId: 'abc123', cwd, redact: (text: string) => text, timeoutMs: site.timeoutMs, ...steps };
  const faults = planFaults(scenario, {
    catalog: STACK_FAULTS,
    components: [],
    links: [],
    shown: scenario.faults,
    host,
    ...site,
  });
  return { faults, fault: faults[0]!, log, cwd };
}
