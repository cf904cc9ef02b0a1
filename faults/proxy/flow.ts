import type { Socket } from 'node:net';
import type { Direction } from './impairment.ts';
import type { Traffic } from './traffic.ts';

/** The sender will send no more, the connection is gone, or it was refused or reset. */
type Ending = 'end' | 'close' | 'reset';

interface Piece {
  /** An ending is queued and delayed as bytes are. */
  content: Buffer | Ending;
  readonly cameAtMs: number;
}

/** Node cannot reset a socket that is still connecting, or that has begun to close. */
export function resetSocket(socket: Socket): void {
  if (socket.connecting || !socket.writable) socket.destroy();
  else socket.resetAndDestroy();
}

/** One direction of one proxied connection. It keeps order, and stops reading when it cannot pass bytes on. */
export class Flow {
  readonly #direction: Direction;
  readonly #source: Socket;
  readonly #sink: Socket;
  readonly #traffic: Traffic;
  readonly #queue: Piece[] = [];
  #queuedBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(direction: Direction, source: Socket, sink: Socket, traffic: Traffic) {
    this.#direction = direction;
    this.#source = source;
    this.#sink = sink;
    this.#traffic = traffic;
    source.on('end', () => this.send('end'));
    // A reset throws away what the other end has yet to be sent, so it is passed on only where there is nothing.
    source.on('close', (hadError) => this.send(hadError && source.bytesRead === 0 ? 'reset' : 'close'));
    sink.on('drain', () => this.pump()).on('close', () => this.pump());
  }

  send(content: Buffer | Ending): void {
    if (this.#traffic.impairment === undefined && this.#queue.length === 0) this.#write(content);
    else {
      this.#queue.push({ content, cameAtMs: performance.now() });
      if (typeof content !== 'string') this.#hold(content.length);
      if (this.#queue.length === 1) this.pump();
    }
    this.#regulate();
  }

  /** Passes on all that may pass. */
  pump(): void {
    clearTimeout(this.#timer);
    while (this.#queue.length > 0 && this.#passOldest());
    this.#regulate();
  }

  #regulate(): void {
    if (this.#sink.writableNeedDrain || this.#queuedBytes > this.#traffic.roomBytes) this.#source.pause();
    else this.#source.resume();
  }

  /** Passes on the oldest piece. If some of it must wait, it arranges to try again and returns false. */
  #passOldest(): boolean {
    const traffic = this.#traffic;
    const direction = this.#direction;
    const impairment = this.#sink.destroyed ? undefined : traffic.impairment;
    const piece = this.#queue[0]!;
    const { content } = piece;
    const bytes = typeof content === 'string' ? 1 : content.length;
    const waiting = { direction, bytes, waitedMs: performance.now() - piece.cameAtMs };
    const admitted = !impairment?.admit ? bytes : traffic.isTurnOf(this, direction) ? impairment.admit(waiting) : 0;
    if (admitted > 0 && typeof content === 'string') this.#write(content);
    else if (admitted > 0 && typeof content !== 'string') {
      this.#write(content.subarray(0, admitted));
      piece.content = content.subarray(admitted);
      this.#hold(-admitted);
    }
    if (admitted === bytes) {
      this.#queue.shift();
      traffic.leave(this, direction);
    } else if (impairment?.waitMs) this.#timer = setTimeout(() => this.pump(), Math.ceil(impairment.waitMs(waiting)));
    else traffic.join(this, direction);
    return admitted === bytes;
  }

  #hold(bytes: number): void {
    this.#queuedBytes += bytes;
    this.#traffic.heldBytes += bytes;
  }

  #write(content: Buffer | Ending): void {
    const sink = this.#sink;
    if (sink.destroyed) return;
    if (content === 'end') sink.end();
    else if (content === 'reset') resetSocket(sink);
    else if (content === 'close') sink.destroySoon();
    else if (sink.writable) sink.write(content);
  }
}
