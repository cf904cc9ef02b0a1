import { UsageError } from '../../contract/errors.ts';
import { count, positiveTimeMs } from '../../contract/quantity-schemas.ts';
import type { WorkerSource } from '../../runner/workers/worker-set.ts';
import { readFlag } from './flags.ts';

export interface AgentFlags {
  readonly agents?: string;
  readonly nats?: string;
  readonly agentsWait?: string;
  readonly allowInsecureNats?: boolean;
}

/** The workers that `run`'s flags ask for, or none for a run on this machine, which then loads no NATS client. */
export async function workersFromFlags(
  flags: AgentFlags & { readonly profile?: string },
  signal: AbortSignal,
): Promise<WorkerSource | undefined> {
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
