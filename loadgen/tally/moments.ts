import { declarationsIn, FIGURES } from '../../contract/figures.ts';
import { mayBeHarmless } from './corruption.ts';
import { type Cell, type Counter, SLOT_MS } from './tally.ts';

export interface Span {
  from: number;
  until: number;
}

const PATHS = new Map<string, string>([
  ...declarationsIn(FIGURES).flatMap(([path, { counter, worse }]): [string, string][] =>
    counter === undefined || worse === 'less' || worse === 'neither' ? [] : [[counter, path]],
  ),
  ['misrouted', 'deliveries.misrouted'],
]);

/** The figure that this count of a cell makes worse, if there is one. */
function pathOf(counter: string, counts: Cell['counts']): string | undefined {
  const declared = PATHS.get(counter);
  if (declared !== undefined) return declared;
  if (counter.startsWith('cause:connectFailures:')) return 'failedConnects';
  if (counter.startsWith('defect:')) return mayBeHarmless(counter) ? undefined : 'deliveries.corrupted';
  const [, name, part] = /^(?:request|check):(.*):(failed|missed|samples)$/s.exec(counter) ?? [];
  if (part === 'samples')
    return counts[`check:${name}:sum`]! < counts[counter as Counter]! ? `checks.${name}.failed` : undefined;
  return part && `requests.${name}.${part === 'missed' ? 'ownWrites.missed' : part}`;
}

/** When things went wrong in one scope: the first and last of each count, and the worst sample of each latency. */
export class Moments {
  readonly counted = new Map<string, Span>();
  /** By series. */
  readonly worst = new Map<string, Span & { ticks: number }>();

  count({ slot, counts }: Cell): void {
    for (const [counter, weight] of Object.entries(counts)) {
      const path = weight ? pathOf(counter, counts) : undefined;
      if (path === undefined) continue;
      const { from, until } = this.counted.get(path) ?? { from: Infinity, until: 0 };
      this.counted.set(path, { from: Math.min(from, slot * SLOT_MS), until: Math.max(until, (slot + 1) * SLOT_MS) });
    }
  }

  /** `pairs` are of ticks and weight. */
  sample(series: string, slot: number, pairs: readonly number[]): void {
    let ticks = -1;
    for (let at = 0; at < pairs.length; at += 2) ticks = Math.max(ticks, pairs[at]!);
    if (ticks > (this.worst.get(series)?.ticks ?? -1))
      this.worst.set(series, { ticks, from: slot * SLOT_MS, until: (slot + 1) * SLOT_MS });
  }
}
