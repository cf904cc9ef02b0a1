import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stateDoubt } from '../../reports/doubts.ts';
import { guardMemory } from '../machine/memory-guard.ts';
import { Supervisor } from '../processes/supervisor.ts';
import { startLocalWorker } from '../workers/local-workers.ts';
import type { WorkerHost } from './controller-session.ts';

/** One run's workers on an agent's machine: the same processes that a run without agents starts. */
export function openWorkerHost(machineBytes: number, quit: (trouble: string) => void): WorkerHost {
  const supervisor = new Supervisor();
  const memoryBytes: number[] = [];
  const endGuard = guardMemory(
    (why) => quit(stateDoubt(why).text),
    machineBytes,
    () => memoryBytes.reduce((sum, bytes) => sum + bytes, process.memoryUsage.rss()),
  );
  return {
    startWorker(onOutput) {
      const index = memoryBytes.push(0) - 1;
      const worker = startLocalWorker(supervisor, `worker-${index + 1}`, onOutput);
      worker.onMessage((message) => {
        if (message.type === 'tick') memoryBytes[index] = message.tick.memoryBytes;
      });
      return worker;
    },
    saveModule({ extension, text }) {
      const file = join(supervisor.scratchDir(), `scenario.${extension.replace(/\W/g, '')}`);
      writeFileSync(file, text);
      return file;
    },
    close() {
      endGuard();
      return supervisor.close();
    },
  };
}
