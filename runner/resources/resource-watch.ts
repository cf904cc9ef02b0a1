import { messageOf, StartError } from '../../contract/errors.ts';
import type { Plan } from '../../loadgen/plan/plan.ts';
import { GENERATOR, type RunPart } from '../controller/part.ts';
import type { LiveRun } from '../live-run.ts';
import { guardMemory } from '../machine/memory-guard.ts';
import { ComponentTally } from './component-tally.ts';
import { readersOf } from './readers.ts';
import type { ReadUsage } from './usage.ts';

export const SAMPLE_EVERY_MS = 1000;
/** Readings end the timeline's steps. They come this much early, since events tend to be due at round times. */
const EARLY_MS = 37;
/** After a fault, a component gets this long to answer again before its missing readings count against it. */
const BACK_WITHIN_MS = 3000;

/** Whether a group's ramp added viewers in the second before. Once its first viewers leave, it only replaces them. */
function isJoiningAt({ groups }: Plan, atMs: number): boolean {
  return groups.some(({ wavesAtMs, over, stay = Infinity }) =>
    wavesAtMs.some((fromMs) => atMs > fromMs && atMs - SAMPLE_EVERY_MS < fromMs + Math.min(over, stay)),
  );
}

/** Reads the processes of one name, and puts what they use on the timeline and in their figures. */
class Watch {
  readonly tally: ComponentTally;
  localBytes = 0;
  readonly #name: string;
  readonly #read: ReadUsage;
  readonly #live: LiveRun;
  /** When its CPU time was last known. */
  #knownAtMs = -Infinity;
  #isReading = false;

  constructor(name: string, read: ReadUsage, live: LiveRun) {
    this.tally = new ComponentTally(live.plan.durationMs);
    this.#name = name;
    this.#read = read;
    this.#live = live;
  }

  /** A reading that fails or is still awaited leaves its step empty. It never becomes a 0. */
  async sample(): Promise<void> {
    const { run, target } = this.#live;
    const dueAtMs = run.nowMs;
    // The kernel counts CPU time too coarsely for a short span, such as the one after a slow reading.
    if (dueAtMs - this.#knownAtMs < SAMPLE_EVERY_MS / 2) return;
    if (!this.#isReading && (await this.#take(dueAtMs))) return;
    const isInFault = target.faults.some(
      ({ atMs, forMs }) => dueAtMs >= atMs && dueAtMs <= atMs + forMs + BACK_WITHIN_MS,
    );
    if (!isInFault) this.tally.miss(dueAtMs);
  }

  /** Gives whether the reading worked. */
  async #take(dueAtMs: number): Promise<boolean> {
    const { run, plan } = this.#live;
    this.#isReading = true;
    const usage = await this.#read().catch(() => null);
    this.#isReading = false;
    this.localBytes = usage?.localBytes ?? 0;
    if (usage === null) return false;
    const atMs = run.nowMs;
    const spanMs = atMs - this.#knownAtMs;
    const cpuMs = spanMs < Infinity ? usage?.cpuMs : undefined;
    this.#knownAtMs = atMs;
    if (usage === undefined) return true;
    const { timeline, connected, all } = run.totals;
    const disconnects = all.counts.of('disconnects');
    const isJoining = isJoiningAt(plan, dueAtMs);
    this.tally.add({ ...usage, atMs, cpuMs, spanMs, isJoining, viewers: connected, disconnects });
    if (cpuMs !== undefined)
      timeline.recordResources(dueAtMs - SAMPLE_EVERY_MS / 2, this.#name, cpuMs / spanMs, usage.memoryBytes);
    return true;
  }
}

/**
 * Follows the CPU and memory of the run's processes and the target's components, and stops the run before they use up
 * `machineBytes`. Throws a `StartError` for a component that cannot be read.
 */
export async function resourcesPart(live: LiveRun, machineBytes: number): Promise<RunPart> {
  const { run } = live;
  const watches = new Map<string, Watch>();
  for (const [name, read] of readersOf(run.processes)) {
    const watch = new Watch(name, read, live);
    const usage = await read().catch((error: unknown) => {
      throw new StartError(`The CPU and memory of ${name} cannot be read: ${messageOf(error)}.`);
    });
    watch.localBytes = usage?.localBytes ?? 0;
    watches.set(name, watch);
  }
  let timer: NodeJS.Timeout | undefined;
  function sampleAll(): void {
    for (const watch of watches.values()) void watch.sample();
    const step = Math.round((run.nowMs + EARLY_MS) / SAMPLE_EVERY_MS) + 1;
    timer = setTimeout(sampleAll, step * SAMPLE_EVERY_MS - EARLY_MS - run.nowMs);
  }
  const endGuard = guardMemory(
    (why) => run.stop(why),
    machineBytes,
    () => [...watches.values()].reduce((sum, { localBytes }) => sum + localBytes, 0),
  );
  const components = [...watches].filter(([name]) => name !== GENERATOR);
  return {
    load: async () => sampleAll(),
    figures: () => ({
      components: Object.fromEntries(components.map(([name, { tally }]) => [name, tally.figures(run.nowMs)])),
    }),
    finish: async () => clearTimeout(timer),
    close() {
      endGuard();
      clearTimeout(timer);
    },
  };
}
