import { UsageError } from '../../contract/errors.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { audienceOf, type MachineLimits, workersFor } from '../machine/sizing.ts';
import type { TargetedScenario } from '../targets/target.ts';

/** All workers get equal shares of the crowd, so the lowest open-file limit holds for all. */
export function pooledLimits(agents: readonly MachineLimits[]): MachineLimits {
  return {
    cores: agents.reduce((sum, { cores }) => sum + cores, 0),
    openFiles: Math.min(...agents.map(({ openFiles }) => openFiles)),
  };
}

/** Throws unless each of so many agents can be given a worker with a viewer. */
export function requireWorkFor(scenario: Scenario, agents: number): void {
  if (audienceOf(scenario) < agents) throw new UsageError(`--agents: there are fewer viewers than ${agents} agents`);
  if ((scenario.generator.workers ?? agents) < agents) {
    throw new UsageError(
      `--agents: generator.workers counts the workers of all agents, so it must be ${agents} or more`,
    );
  }
}

/** How many workers each agent runs: one at least, and otherwise in proportion to its cores. */
export function shareWorkers(targeted: TargetedScenario, agents: readonly MachineLimits[]): number[] {
  const shares = agents.map(() => 1);
  const total = workersFor(targeted, pooledLimits(agents));
  for (let placed = agents.length; placed < total; placed++) {
    const loads = agents.map(({ cores }, agent) => (shares[agent]! + 1) / cores);
    shares[loads.indexOf(Math.min(...loads))]!++;
  }
  return shares;
}
