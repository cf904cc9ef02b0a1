import pidusage from 'pidusage';
import type { Run } from '../../loadgen/run/run.ts';

export interface WatchedProcess {
  /** Processes of one name are added together. */
  readonly name: string;
  pid(): number | undefined;
}

export const SAMPLE_EVERY_MS = 1000;

/** Puts each component's CPU and memory on the run's timeline. */
export function watchResources(run: Run, processes: readonly WatchedProcess[]): { usedBytes(): number; stop(): void } {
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
    for (const [name, { cpu, memoryBytes }] of totals)
      run.totals.timeline.use(atMs - SAMPLE_EVERY_MS / 2, name, cpu, memoryBytes);
  }

  const timer = setInterval(sample, SAMPLE_EVERY_MS);
  void sample();
  return {
    usedBytes: () => usedBytes,
    stop() {
      clearInterval(timer);
      pidusage.clear();
    },
  };
}
