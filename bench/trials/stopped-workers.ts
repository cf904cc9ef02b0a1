import { setTimeout as sleep } from 'node:timers/promises';
import { formatMs } from '../../contract/format.ts';
import { BASE } from '../cost/cells.ts';
import { withServer } from '../cost/measure.ts';
import { isExact, joinOverMs, LEAD_MS, startRun, type TrialFlags } from './whole-run.ts';

const STOPPED_MS = 600;
/** Early in the stop, so that an age which ended at the read would show nearly all of it. */
const BROADCAST_AFTER_MS = 50;
const RUNNING_MS = 900;
const BROADCASTS = 6;

/** Every broadcast arrives while the run's workers are stopped. */
export function stoppedWorkers({ clientNode, plain, viewers = 1000, rate = 250 }: TrialFlags): Promise<boolean> {
  return withServer(
    { ...BASE, viewers, joinsPerSecond: rate, tls: !plain },
    clientNode,
    async (setting, supervisor) => {
      const duration = `${LEAD_MS + joinOverMs(setting) + (BROADCASTS + 2) * (STOPPED_MS + RUNNING_MS)}ms`;
      const run = startRun(setting, supervisor, {
        duration,
        maxSilence: `${joinOverMs(setting) + 5000}ms`,
        budgets: ['deliveryAge.p99 < 100ms'],
      });
      await run.until('opened', viewers);
      for (let sequence = 1; sequence <= BROADCASTS; sequence++) {
        await sleep(RUNNING_MS);
        const workers = run.workerPids();
        if (workers.length === 0) throw new Error('The run has no workers to stop.');
        try {
          for (const pid of workers) process.kill(pid, 'SIGSTOP');
          await Promise.all([
            sleep(STOPPED_MS),
            sleep(BROADCAST_AFTER_MS).then(() => setting.server.broadcast(sequence, Date.now())),
          ]);
        } finally {
          for (const pid of workers) process.kill(pid, 'SIGCONT');
        }
      }
      const result = await run.result();
      const { p50, p99, max } = result.deliveryAge;
      console.log(
        `Age: p50 ${formatMs(p50)}, p99 ${formatMs(p99)}, worst ${formatMs(max)}. Worst lag: ${formatMs(result.generator.lag.max)}.`,
      );
      return (await isExact(setting, result)) && result.verdict === 'pass';
    },
  );
}
