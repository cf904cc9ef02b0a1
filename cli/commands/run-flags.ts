import { z } from 'zod';
import { UsageError } from '../../contract/errors.ts';
import { count, positiveTimeMs } from '../../contract/quantity-schemas.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { Defer } from '../../runner/disposers.ts';
import { needsOf } from '../../runner/machine/fit.ts';
import { largestFit } from '../../runner/machine/largest-fit.ts';
import { describeMachine } from '../../runner/machine/machine.ts';
import { openProfiler, type Profiler } from '../../runner/profiling/profiler.ts';
import { TOOLS } from '../../runner/profiling/tools.ts';
import type { Overrides } from '../../runner/scenario-file/load.ts';
import type { WorkerSource } from '../../runner/workers/worker-set.ts';
import { LOOPBACK } from '../../stack/processes/ports.ts';
import { usesStack } from '../../stack/scenario/stack-scenario.ts';
import { loadScenario } from '../scenarios.ts';
import { portNumber, readFlag } from './flags.ts';

export interface RunFlags extends Overrides {
  readonly out?: string;
  readonly fit?: boolean;
  readonly flaw?: string;
  readonly shrink?: boolean;
  readonly shrinkTries?: string;
  readonly metricsPort?: string;
  readonly metricsHost?: string;
  readonly pushgateway?: string;
  readonly profile?: string;
  readonly profileComponent?: string;
  readonly agents?: string;
  readonly nats?: string;
  readonly agentsWait?: string;
  readonly allowInsecureNats?: boolean;
}

const FIRST_OF_KIND = { gateway: 'gateway-1', engine: 'engine', worker: 'worker-1' } as const;

function choiceOf<Choice extends string>(table: Readonly<Record<Choice, unknown>>): z.ZodType<Choice> {
  const choices = Object.keys(table) as Choice[];
  return z.enum(choices, { error: `must be one of ${choices.join(', ')}` });
}

export function profilerFromFlags(flags: RunFlags, scenario: Scenario, defer: Defer): Profiler | undefined {
  const { profile, profileComponent } = flags;
  if (profile === undefined) {
    if (profileComponent !== undefined) throw new UsageError('--profile-component needs --profile.');
    return undefined;
  }
  const tool = readFlag('--profile', profile, choiceOf(TOOLS));
  const kind = readFlag('--profile-component', profileComponent ?? 'gateway', choiceOf(FIRST_OF_KIND));
  if (kind !== 'worker' && !usesStack(scenario))
    throw new UsageError(`Only the bundled system has a ${kind} process to profile. Use --profile-component worker.`);
  return openProfiler(tool, FIRST_OF_KIND[kind], defer);
}

/** The workers that `run`'s flags ask for, or none for a run on this machine, which then loads no NATS client. */
export async function workersFromFlags(flags: RunFlags, signal: AbortSignal): Promise<WorkerSource | undefined> {
  if (flags.agents === undefined) {
    if (flags.nats === undefined && flags.agentsWait === undefined && !flags.allowInsecureNats) return undefined;
    throw new UsageError('--nats, --agents-wait and --allow-insecure-nats need --agents.');
  }
  if (flags.nats === undefined) throw new UsageError('--agents needs --nats, the server that the agents wait on.');
  if (flags.profile !== undefined) throw new UsageError('--profile works only in a run without --agents.');
  const agents = readFlag('--agents', flags.agents, count);
  const waitMs = readFlag('--agents-wait', flags.agentsWait ?? '60s', positiveTimeMs);
  const { readControlAccess } = await import('../../runner/agents/control-connection.ts');
  const { agentWorkers } = await import('../../runner/agents/agent-workers.ts');
  const onWait = (state: string): void => console.log(`Waiting: ${state}`);
  const access = await readControlAccess(flags.nats, process.env, flags.allowInsecureNats);
  return agentWorkers(access, { agents, waitMs, signal, onWait });
}

/** Turns `--fit` into `--viewers` where the scenario is too large for this machine, and says so. */
export async function withFittedViewers(nameOrFile: string, flags: RunFlags): Promise<RunFlags> {
  if (!flags.fit) return flags;
  if (flags.agents !== undefined)
    throw new UsageError('--fit sizes a run for this machine, so it cannot go with --agents.');
  const { scenario, kind } = await loadScenario(nameOrFile, flags);
  const machine = describeMachine();
  const smaller = largestFit(scenario, (scaled) => needsOf({ scenario: scaled, kind }, machine));
  if (smaller === undefined) return flags;
  console.log(`${smaller.notice}\n`);
  return { ...flags, viewers: String(smaller.viewers) };
}

export function metricsAddressOf({ metricsPort, metricsHost }: RunFlags): { host: string; port: number } | undefined {
  // To Node an empty host means every address, and an unset shell variable must not.
  if (metricsPort !== undefined)
    return { host: metricsHost || LOOPBACK, port: readFlag('--metrics-port', metricsPort, portNumber) };
  if (metricsHost !== undefined) throw new UsageError('--metrics-host needs --metrics-port.');
  return undefined;
}
