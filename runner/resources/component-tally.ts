import type { ComponentFigures } from '../../contract/result.ts';
import { MemoryGrowth, type MemoryReading } from './memory-growth.ts';

export interface ComponentReading extends MemoryReading {
  /** The CPU time that was used in the `spanMs` before `atMs`, if that is known. */
  readonly cpuMs: number | undefined;
  readonly spanMs: number;
}

/** The reading that ends the load may come this late. */
const LATE_READING_MS = 500;

const toCores = (cores: number): number => Number(cores.toFixed(3));

/** Folds one component's readings into its figures. Only the peak of memory and the restarts include the drain. */
export class ComponentTally {
  readonly #durationMs: number;
  readonly #growth: MemoryGrowth;
  #cpuMs = 0;
  #spanMs = 0;
  #peakCores = 0;
  #peakBytes: number | null = null;
  #samples = 0;
  #missedSamples = 0;
  #restarts = 0;

  constructor(durationMs: number) {
    this.#durationMs = durationMs;
    this.#growth = new MemoryGrowth(durationMs);
  }

  add(reading: ComponentReading): void {
    const { atMs, cpuMs, spanMs, memoryBytes, hasRestarted } = reading;
    this.#peakBytes = Math.max(this.#peakBytes ?? 0, memoryBytes);
    if (hasRestarted) this.#restarts++;
    if (atMs > this.#durationMs + LATE_READING_MS) return;
    this.#growth.add(reading);
    if (cpuMs === undefined) return;
    this.#samples++;
    this.#cpuMs += cpuMs;
    this.#spanMs += spanMs;
    this.#peakCores = Math.max(this.#peakCores, cpuMs / spanMs);
  }

  /** A reading that was due then was not made. */
  miss(atMs: number): void {
    if (atMs <= this.#durationMs) this.#missedSamples++;
  }

  figures(nowMs: number): ComponentFigures {
    const isRead = this.#samples > 0;
    return {
      cpu: isRead ? toCores(this.#cpuMs / this.#spanMs) : null,
      peakCpu: isRead ? toCores(this.#peakCores) : null,
      memory: this.#peakBytes,
      ...this.#growth.figures(Math.min(nowMs, this.#durationMs)),
      restarts: this.#restarts,
      samples: this.#samples,
      missedSamples: this.#missedSamples,
    };
  }
}
