import { Heap } from '../../loadgen/heap.ts';
import type { WorkQueue } from './work-queue.ts';

interface Timer {
  readonly atMs: number;
  /** Keeps timers of the same moment in order, so that a seed always gives the same run. */
  readonly order: number;
  readonly act: () => void;
}

const isBefore = (a: Timer, b: Timer): boolean => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);

/** Virtual time, and the cores that queues share: when more processes are busy than there are cores, all slow alike. */
export class VirtualClock {
  nowMs = 0;
  readonly #queues: readonly WorkQueue[];
  readonly #cores: number;
  readonly #timers = new Heap(isBefore);
  #timersSet = 0;

  constructor(queues: readonly WorkQueue[], cores: number) {
    this.#queues = queues;
    this.#cores = cores;
  }

  at(atMs: number, act: () => void): void {
    this.#timers.add({ atMs: Math.max(atMs, this.nowMs), order: this.#timersSet++, act });
  }

  runUntil(untilMs: number): void {
    for (;;) {
      let busyProcesses = 0;
      let soonest: WorkQueue | undefined;
      for (const queue of this.#queues) {
        if (!queue.takeWork()) continue;
        busyProcesses += queue.processes;
        if (soonest === undefined || queue.leftMs < soonest.leftMs) soonest = queue;
      }
      const speed = Math.min(1, this.#cores / busyProcesses);
      const doneAtMs = soonest === undefined ? Infinity : this.nowMs + soonest.leftMs / speed;
      const timerAtMs = this.#timers.first?.atMs ?? Infinity;
      const nextMs = Math.min(doneAtMs, timerAtMs, untilMs);
      for (const queue of this.#queues) queue.work((nextMs - this.nowMs) * speed);
      this.nowMs = nextMs;
      if (nextMs === doneAtMs) soonest!.finish();
      else if (nextMs === timerAtMs) this.#timers.take().act();
      else return;
    }
  }
}
