import type { Socket } from 'node:net';
import type { Direction, Trouble } from './trouble.ts';

const ASK_AGAIN_MS = 5;

interface Piece {
  /** Undefined for the end of the connection, which waits its turn as bytes do. */
  bytes: Buffer | undefined;
  readonly cameAtMs: number;
}

/** One direction of one proxied connection. It keeps order, and stops reading when it cannot pass bytes on. */
export class Flow {
  readonly #direction: Direction;
  readonly #source: Socket;
  readonly #sink: Socket;
  readonly #trouble: () => Trouble | undefined;
  readonly #queue: Piece[] = [];
  #queuedBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(direction: Direction, source: Socket, sink: Socket, trouble: () => Trouble | undefined) {
    this.#direction = direction;
    this.#source = source;
    this.#sink = sink;
    this.#trouble = trouble;
    source.on('close', () => this.send(undefined));
    sink.on('drain', () => this.pump()).on('close', () => this.pump());
  }

  send(bytes: Buffer | undefined): void {
    this.#queue.push({ bytes, cameAtMs: performance.now() });
    this.#queuedBytes += bytes?.length ?? 0;
    this.pump();
  }

  /** Passes on all that may pass. */
  pump(): void {
    clearTimeout(this.#timer);
    const trouble = this.#trouble();
    while (this.#queue.length > 0) {
      if (this.#passOldest(trouble)) continue;
      this.#timer = setTimeout(() => this.pump(), ASK_AGAIN_MS);
      break;
    }
    if (this.#sink.writableNeedDrain || this.#queuedBytes > (trouble?.inFlightBytes ?? 0)) this.#source.pause();
    else this.#source.resume();
  }

  /** False if some of it must wait. */
  #passOldest(trouble: Trouble | undefined): boolean {
    const piece = this.#queue[0]!;
    const size = piece.bytes?.length ?? 1;
    const waiting = { direction: this.#direction, bytes: size, waitedMs: performance.now() - piece.cameAtMs };
    const admitted = this.#sink.writable ? (trouble?.admit?.(waiting) ?? size) : size;
    if (admitted === 0) return false;
    if (piece.bytes === undefined) {
      this.#sink.destroySoon();
    } else {
      if (this.#sink.writable) this.#sink.write(piece.bytes.subarray(0, admitted));
      piece.bytes = piece.bytes.subarray(admitted);
      this.#queuedBytes -= admitted;
    }
    if (admitted === size) this.#queue.shift();
    return admitted === size;
  }
}
