import { join } from 'node:path';
import type { AgentRecord } from '../../contract/result.ts';
import type { Defer } from '../disposers.ts';
import type { PartStarter } from '../live-run.ts';
import { needsOf, refuseMisfit } from '../machine/fit.ts';
import { workersFor } from '../machine/sizing.ts';
import { logTo } from '../outputs/log-file.ts';
import type { LookUp } from '../targets/look-up.ts';
import type { TargetContext } from '../targets/target.ts';
import { type LocalWorker, startLocalWorker } from './local-workers.ts';

/** A run's workers, on this machine or on agents. */
export interface WorkerSet {
  readonly workers: readonly LocalWorker[];
  /** The lowest limit that any worker has. */
  readonly openFiles: number;
  readonly part?: PartStarter;
  readonly lookUp?: LookUp;
  agents(): AgentRecord[];
}

/** Throws a `StartError` if the scenario does not fit the workers' machines. */
export type WorkerSource = (context: TargetContext, defer: Defer) => Promise<WorkerSet>;

/** What a worker prints, which a scenario's own code may, goes to a log without its secrets. */
export function workerLog({ logDir, redact }: TargetContext, index: number): (line: string) => void {
  return logTo(join(logDir, `worker-${index + 1}.log`), redact);
}

export const localWorkers: WorkerSource = async (context) => {
  const { machine, supervisor, instrument } = context;
  refuseMisfit(needsOf(context, machine));
  const workers = Array.from({ length: workersFor(context, machine) }, (_, index) =>
    startLocalWorker(supervisor, `worker-${index + 1}`, workerLog(context, index), instrument),
  );
  return { workers, openFiles: machine.openFiles, agents: () => [] };
};
