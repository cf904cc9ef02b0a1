import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { StartError } from '../../contract/errors.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import type { Run } from '../controller/run.ts';
import type { PartStarter } from '../live-run.ts';
import { VERSION } from '../package-root.ts';
import { SAMPLE_EVERY_MS } from '../resources/resource-watch.ts';
import { type WorkerSource, workerLog } from '../workers/worker-set.ts';
import { type ControlAccess, closeControl, connectControl } from './control-connection.ts';
import { hostIdentity } from './offer.ts';
import { type AgentRequest, reserveAgents } from './reserve-agents.ts';
import type { ReservedAgent } from './reserved-agent.ts';
import { CODE_REFUSED } from './safe-plan.ts';
import { pooledLimits, requireWorkFor, shareWorkers } from './shares.ts';
import { requireFit, requireReach } from './suitability.ts';

async function sendCode(agents: readonly ReservedAgent[], { code }: Plan): Promise<void> {
  if (code === undefined || !('scenarioFile' in code)) return;
  const refusing = agents.find(({ offer }) => !offer.allowsCode);
  if (refusing !== undefined) throw new StartError(`Agent ${refusing.offer.name} refuses: ${CODE_REFUSED}.`);
  const source = { extension: extname(code.scenarioFile), text: await readFile(code.scenarioFile, 'utf8') };
  for (const agent of agents) agent.sendModule(source);
}

/** Puts what the agents' workers use on the timeline. Their processes cannot be read from here, but their ticks can. */
function watchUsage(agents: readonly ReservedAgent[], run: Run): NodeJS.Timeout {
  let before = new Map(agents.flatMap(({ ticks }) => [...ticks]));
  return setInterval(() => {
    const now = new Map(agents.flatMap(({ ticks }) => [...ticks]));
    let [cpu, memoryBytes] = [0, 0];
    for (const [worker, tick] of now) {
      const last = before.get(worker);
      if (last !== undefined && last.atMs < tick.atMs)
        cpu += (tick.cpuSeconds - last.cpuSeconds) / ((tick.atMs - last.atMs) / 1000);
      memoryBytes += tick.memoryBytes;
    }
    if (before.size > 0)
      run.totals.timeline.recordResources(run.nowMs - SAMPLE_EVERY_MS / 2, 'agents', cpu, memoryBytes);
    before = now;
  }, SAMPLE_EVERY_MS);
}

function agentsPart(agents: readonly ReservedAgent[]): PartStarter {
  return async ({ plan, run }) => {
    await sendCode(agents, plan);
    const usageTimer = watchUsage(agents, run);
    async function measureClocksAndRelease(): Promise<void> {
      clearInterval(usageTimer);
      await Promise.all(agents.map((agent) => agent.measureClock()));
      for (const agent of agents) agent.release();
    }
    return {
      finish: () => measureClocksAndRelease().catch(run.doubtOnError('agentClocksUnread')),
      close: () => clearInterval(usageTimer),
    };
  };
}

/** A run's workers, on other machines. */
export function agentWorkers(access: ControlAccess, request: Omit<AgentRequest, 'version'>): WorkerSource {
  return async (context, defer) => {
    const { scenario, machine } = context;
    requireWorkFor(scenario, request.agents);
    const nats = await connectControl(access, 'grandstand controller');
    defer(() => closeControl(nats));
    const agents = await reserveAgents(nats, { ...request, version: VERSION });
    for (const agent of agents) defer(() => agent.release());
    const offers = agents.map(({ offer }) => offer);
    const shares = shareWorkers(context, offers);
    requireReach(context, offers, hostIdentity());
    requireFit(context, machine, offers, shares);
    return {
      workers: agents
        .flatMap((agent, index) => new Array<ReservedAgent>(shares[index]!).fill(agent))
        .map((agent, worker) => ({ ...agent.addWorker(worker, workerLog(context, worker)), pid: () => undefined })),
      openFiles: pooledLimits(offers).openFiles,
      part: agentsPart(agents),
      lookUp: (destination) => Promise.all(agents.map((agent) => agent.lookUp(destination))),
      agents: () => agents.map((agent) => agent.record()),
    };
  };
}
