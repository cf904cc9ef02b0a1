import type { Socket } from 'node:net';
import type { Direction, Impairment } from './impairment.ts';

const ASK_AGAIN_MS = 5;

interface Piece {
  /** Undefined stands for the end of the connection, which is queued and delayed as bytes are. */
  bytes: Buffer | undefined;
  readonly cameAtMs: number;
}

/** One direction of one proxied connection. It keeps order, and stops reading when it cannot pass bytes on. */
export class Flow {
  readonly #direction: Direction;
  readonly #source: Socket;
  readonly #sink: Socket;
  readonly #impairment: () => Impairment | undefined;
  readonly #queue: Piece[] = [];
  #queuedBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(direction: Direction, source: Socket, sink: Socket, impairment: () => Impairment | undefined) {
    this.#direction = direction;
    this.#source = source;
    this.#sink = sink;
    this.#impairment = impairment;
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
    const impairment = this.#impairment();
    while (this.#queue.length > 0) {
      if (this.#passOldest(impairment)) continue;
      this.#timer = setTimeout(() => this.pump(), ASK_AGAIN_MS);
      break;
    }
    if (this.#sink.writableNeedDrain || this.#queuedBytes > (impairment?.inFlightBytes ?? 0)) this.#source.pause();
    else this.#source.resume();
  }

  /** Passes on the oldest piece, and returns false if some of it must wait. */
  #passOldest(impairment: Impairment | undefined): boolean {
    const piece = this.#queue[0]!;
    const size = piece.bytes?.length ?? 1;
    const waiting = { direction: this.#direction, bytes: size, waitedMs: performance.now() - piece.cameAtMs };
    const admitted = this.#sink.writable ? (impairment?.admit?.(waiting) ?? size) : size;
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
