import type { Measurements } from '../../contract/result.ts';
import type { Behind, FromWorker, Tick } from '../../loadgen/worker/messages.ts';

export function sumOfBehind(parts: readonly (Behind | undefined)[]): Behind {
  return {
    viewers: parts.reduce((sum, part) => sum + (part?.viewers ?? 0), 0),
    worstMs: parts.reduce((worst, part) => Math.max(worst, part?.worstMs ?? 0), 0),
  };
}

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
    if (tick !== undefined) this.#ticks.set(worker, { ...tick, connected: [], behind: undefined, memoryBytes: 0 });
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

  /** By group. It is empty until a worker has looked. */
  get behind(): Behind[] {
    const groups: Behind[] = [];
    for (const tick of this.#ticks.values())
      for (const [group, behind] of (tick.behind ?? []).entries()) groups[group] = sumOfBehind([behind, groups[group]]);
    return groups;
  }

  get cpuSeconds(): number {
    const { user, system } = process.cpuUsage();
    return [...this.#ticks.values()].reduce((sum, tick) => sum + tick.cpuSeconds, (user + system) / 1e6);
  }

  get clockErrorMs(): number {
    return Math.max(0, ...[...this.#ticks.values()].map((tick) => tick.clockErrorMs));
  }
}
