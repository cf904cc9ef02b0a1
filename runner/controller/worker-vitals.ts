import type { Measurements } from '../../contract/result.ts';
import type { FromWorker, Tick } from '../../loadgen/worker/messages.ts';

/** What each worker last said of itself, added up with the controller's own use. */
export class WorkerVitals {
  peakMemoryBytes = 0;
  sockets: Measurements['generator']['sockets'] = null;
  socketsNote: string | null = null;
  readonly #ticks = new Map<number, Tick>();

  ready({ sockets, socketsNote }: Extract<FromWorker, { type: 'ready' }>): void {
    if (sockets !== undefined) this.sockets = (this.sockets ?? sockets) === sockets ? sockets : 'mixed';
    this.socketsNote ??= socketsNote ?? null;
  }

  heard(worker: number, tick: Tick): void {
    this.#ticks.set(worker, tick);
  }

  /** A lost worker's viewers and memory are gone, but the CPU that it used still counts. */
  lost(worker: number): void {
    const tick = this.#ticks.get(worker);
    if (tick !== undefined) this.#ticks.set(worker, { ...tick, connected: [], memoryBytes: 0 });
  }

  /** Notes the memory in use, and gives how many viewers of each cohort are connected. */
  sample(): number[] {
    const connected: number[] = [];
    let memoryBytes = process.memoryUsage.rss();
    for (const tick of this.#ticks.values()) {
      for (const [cohort, count] of tick.connected.entries()) connected[cohort] = (connected[cohort] ?? 0) + count;
      memoryBytes += tick.memoryBytes;
    }
    this.peakMemoryBytes = Math.max(this.peakMemoryBytes, memoryBytes);
    return connected;
  }

  get cpuSeconds(): number {
    const { user, system } = process.cpuUsage();
    return [...this.#ticks.values()].reduce((sum, tick) => sum + tick.cpuSeconds, (user + system) / 1e6);
  }

  get clockErrorMs(): number {
    return Math.max(0, ...[...this.#ticks.values()].map((tick) => tick.clockErrorMs));
  }
}
