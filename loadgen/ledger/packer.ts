import { firstIndex } from '../binary-search.ts';
import type { EntryOf } from './entry.ts';
import type { BlockKeeper, EntryBlock } from './entry-block.ts';
import type { StreamName } from './event-record.ts';

export interface Packing {
  /** An event is packed once it is this old, and a block is packed again once it has gone unused for this long. */
  readonly afterMs: number;
  /** The fewest and the most events in a block. */
  readonly fewest: number;
  readonly most: number;
  /** A walk over a stream leaves no more events unpacked than this. Each viewer's walk unpacks the rest anew. */
  readonly mostOpen: number;
}

export const PACKING: Packing = { afterMs: 2000, fewest: 64, most: 1024, mostOpen: 1e6 };

interface Packable<Stream extends StreamName> extends StreamName {
  readonly recent: readonly EntryOf<Stream>[];
  retire(count: number): EntryBlock<Stream>;
}

/** Decides when the old events of a worker's streams are compressed. */
export class Packer<Stream extends Packable<Stream>> implements BlockKeeper<Stream> {
  settings = PACKING;
  /** Entries that are held elsewhere and may still change. An opened block has these, and not copies of them. */
  readonly kept = new Set<EntryOf<Stream>>();
  /** Called with each new block, before it is packed. */
  onRetired: ((block: EntryBlock<Stream>) => void) | undefined;
  nowMs = -Infinity;
  /** The streams with enough recent events to make a block. */
  readonly #long = new Set<Stream>();
  /** The blocks that were opened again, and how many entries each had then. */
  readonly #open = new Map<EntryBlock<Stream>, number>();
  #openEntries = 0;

  grew(stream: Stream, recent: number): void {
    if (recent > this.settings.fewest) this.#long.add(stream);
  }

  opened(block: EntryBlock<Stream>, entries: number): void {
    this.#open.set(block, entries);
    this.#openEntries += entries;
  }

  /** A viewer that lost a long run's events must not bring them all back into memory at once. */
  walkedPast(block: EntryBlock<Stream>): void {
    if (this.#openEntries > this.settings.mostOpen) this.#close(block);
  }

  /** Packs a little more than the `added` events that have just come, so that it keeps up and never holds up reading. */
  pack(nowMs: number, added: number): void {
    if (nowMs === Infinity) return;
    const { afterMs, fewest, most } = this.settings;
    const beforeMs = nowMs - afterMs;
    let allowance = PACKING.most + 2 * added;
    this.nowMs = nowMs;
    for (const stream of this.#long) {
      const { recent } = stream;
      while (allowance > 0 && recent.length > fewest && recent[fewest - 1]!.acceptedAtMs < beforeMs) {
        const count = firstIndex(Math.min(most, recent.length - 1), (at) => recent[at]!.acceptedAtMs >= beforeMs);
        // A fast stream waits a little for a full block, which takes less room for each event.
        if (count < most && recent[0]!.acceptedAtMs >= beforeMs - afterMs) break;
        const block = stream.retire(count);
        this.onRetired?.(block);
        allowance -= block.close();
      }
      if (recent.length <= fewest) this.#long.delete(stream);
    }
    for (const block of this.#open.keys()) {
      if (allowance <= 0) return;
      if (block.usedAtMs < beforeMs) allowance -= this.#close(block);
    }
  }

  #close(block: EntryBlock<Stream>): number {
    this.#openEntries -= this.#open.get(block) ?? 0;
    this.#open.delete(block);
    return block.close();
  }
}
