import { join } from 'node:path';
import { StartError } from '../../contract/errors.ts';
import type { AgentRecord } from '../../contract/result.ts';
import type { PartStarter } from '../live-run.ts';
import { misfitOf, needsOf } from '../machine/fit.ts';
import { workersFor } from '../machine/sizing.ts';
import { logTo } from '../outputs/log-file.ts';
import type { TargetContext } from '../targets/target.ts';
import { type LocalWorker, startLocalWorker } from './local-workers.ts';

/** A run's workers, on this machine or on agents. */
export interface WorkerSet {
  readonly workers: readonly LocalWorker[];
  /** The lowest limit that any worker has. */
  readonly openFiles: number;
  readonly part?: PartStarter;
  agents(): AgentRecord[];
  close?(): Promise<void>;
}

/** Throws a `StartError` if the scenario does not fit the workers' machines. */
export type WorkerSource = (context: TargetContext) => Promise<WorkerSet>;

/** What a worker prints, which a scenario's own code may, goes to a log without its secrets. */
export function workerLog(logDir: string, name: string, redact: (text: string) => string): (line: string) => void {
  return logTo(join(logDir, `${name}.log`), redact);
}

export const localWorkers: WorkerSource = async (context) => {
  const { machine, supervisor, logDir, redact, instrument } = context;
  const misfit = misfitOf(needsOf(context, machine));
  if (misfit !== undefined) throw new StartError(misfit);
  const workers = Array.from({ length: workersFor(context, machine) }, (_, index) => {
    const name = `worker-${index + 1}`;
    return startLocalWorker(supervisor, name, workerLog(logDir, name, redact), instrument);
  });
  return { workers, openFiles: machine.openFiles, agents: () => [] };
};
