import type { Direction, Impairment } from './impairment.ts';

const TURN_EVERY_MS = 5;
/** Past this, a proxy reads only from connections of which it holds nothing. */
const MOST_HELD_BYTES = 256_000_000;

interface Waiter {
  pump(): void;
}

/** What the flows of one proxy share: its impairment, its memory, and the line in which they wait to cross. */
export class Traffic {
  impairment: Impairment | undefined;
  heldBytes = 0;
  readonly #lines: Record<Direction, Set<Waiter>> = { toClient: new Set(), toServer: new Set() };
  #timer: NodeJS.Timeout | undefined;

  /** How many bytes one flow may hold and still be read from. */
  get roomBytes(): number {
    return this.heldBytes > MOST_HELD_BYTES ? 0 : (this.impairment?.inFlightBytes ?? 0);
  }

  isTurnOf(waiter: Waiter, direction: Direction): boolean {
    const line = this.#lines[direction];
    return line.size === 0 || line.values().next().value === waiter;
  }

  /** Only the first in line is asked again, so ten thousand waiting connections cost no more than one. */
  join(waiter: Waiter, direction: Direction): void {
    this.#lines[direction].add(waiter);
    this.#timer ??= setTimeout(() => this.#giveTurns(), TURN_EVERY_MS);
  }

  leave(waiter: Waiter, direction: Direction): void {
    this.#lines[direction].delete(waiter);
  }

  #giveTurns(): void {
    this.#timer = undefined;
    for (const line of Object.values(this.#lines)) {
      // A flow that has had its turn and has more to pass joins at the end, where this loop comes to it again.
      let previous: Waiter | undefined;
      for (const waiter of line) {
        if (previous !== undefined && line.values().next().value === previous) break;
        waiter.pump();
        previous = waiter;
      }
    }
  }
}
