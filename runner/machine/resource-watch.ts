import pidusage from 'pidusage';
import type { RunPart } from '../controller/part.ts';
import type { Run } from '../controller/run.ts';
import { guardMemory } from './memory-guard.ts';

export const SAMPLE_EVERY_MS = 1000;
/** More processes than this are read less often, so that reading them does not hold up the publisher. */
const PROCESSES_A_SECOND = 25;

/** Puts the CPU and memory of the run's processes on its timeline, and stops it before they use up `machineBytes`. */
export function resourcesPart(run: Run, machineBytes: number): RunPart {
  const { processes } = run;
  const everyMs = SAMPLE_EVERY_MS * Math.ceil(processes.length / PROCESSES_A_SECOND);
  let usedBytes = 0;
  const last = new Map<number, { atMs: number; cpuMs: number }>();

  async function sample(): Promise<void> {
    const atMs = run.nowMs;
    const totals = new Map<string, { cpu: number; memoryBytes: number }>();
    for (const { name, pid: pidOf } of processes) {
      const pid = pidOf();
      // A process may end between being named and being read.
      const status = pid === undefined ? undefined : await pidusage(pid).catch(() => undefined);
      if (pid === undefined || status === undefined) continue;
      const before = last.get(pid);
      last.set(pid, { atMs: performance.now(), cpuMs: status.ctime });
      if (before === undefined) continue;
      const total = totals.get(name) ?? { cpu: 0, memoryBytes: 0 };
      const cpu = (status.ctime - before.cpuMs) / (performance.now() - before.atMs);
      totals.set(name, { cpu: total.cpu + cpu, memoryBytes: total.memoryBytes + status.memory });
    }
    usedBytes = [...totals.values()].reduce((sum, { memoryBytes }) => sum + memoryBytes, 0);
    if (atMs <= 0) return;
    for (let agoMs = SAMPLE_EVERY_MS / 2; agoMs < everyMs; agoMs += SAMPLE_EVERY_MS) {
      for (const [name, { cpu, memoryBytes }] of totals)
        run.totals.timeline.recordResources(atMs - agoMs, name, cpu, memoryBytes);
    }
  }

  const timer = setInterval(sample, everyMs);
  void sample();
  const endGuard = guardMemory(
    (why) => run.stop(why),
    machineBytes,
    () => usedBytes,
  );
  return {
    close() {
      endGuard();
      clearInterval(timer);
      pidusage.clear();
    },
  };
}
