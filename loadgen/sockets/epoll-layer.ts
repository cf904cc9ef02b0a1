import type { TlsMaterial } from '../plan/plan.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import { type EpollHost, EpollSocket } from './epoll-socket.ts';
import { EpollSet, wallClockMs } from './kernel.ts';
import { TlsContext } from './openssl.ts';
import type { Socket, SocketLayer, SocketListener } from './socket.ts';

/** Two readings of the clocks count as simultaneous if they are this close. */
const PAIRED_WITHIN_MS = 0.02;
const PAIRING_TRIES = 4;
/** The wall clock was set if it moved this far against the run's clock. */
const STEP_MS = 0.5;

/** Linux sockets in an `epoll` set of our own. Node's event loop only says when the set has something ready. */
export class EpollLayer implements SocketLayer, EpollHost {
  readonly name = 'epoll';
  readonly clock: WorkerClock;
  stampOffsetMs = NaN;
  readonly #material: TlsMaterial;
  readonly #set = new EpollSet(() => this.#schedule());
  /** By descriptor. */
  readonly #sockets: (EpollSocket<unknown> | undefined)[] = [];
  #count = 0;
  #serial = 0;
  #revisits: EpollSocket<unknown>[] = [];
  #isScheduled = false;
  #wallOffsetMs = NaN;
  #context: TlsContext | undefined;

  constructor(clock: WorkerClock, material: TlsMaterial) {
    this.clock = clock;
    this.#material = material;
  }

  socket<Owner>(owner: Owner, listener: SocketListener<Owner>): Socket<Owner> {
    return new EpollSocket(owner, listener, this);
  }

  prepareTls(): void {
    this.tlsContext();
  }

  tlsContext(): TlsContext {
    this.#context ??= new TlsContext(this.#material);
    return this.#context;
  }

  add(descriptor: number, socket: EpollSocket<unknown>): number {
    this.#serial = (this.#serial + 1) & 0x3fffffff;
    socket.serial = this.#serial;
    while (this.#sockets.length < descriptor) this.#sockets.push(undefined);
    this.#sockets[descriptor] = socket;
    if (this.#count++ === 0) {
      this.#set.keepAlive(true);
      this.#pairClocks();
    }
    return this.#set.add(descriptor, socket.serial);
  }

  remove(descriptor: number): void {
    this.#sockets[descriptor] = undefined;
    if (--this.#count === 0) this.#set.keepAlive(false);
  }

  revisit(socket: EpollSocket<unknown>): void {
    this.#revisits.push(socket);
    this.#schedule();
  }

  /** Destroy its sockets first. */
  close(): void {
    this.#set.close();
  }

  /** The work is left to an immediate, because Node neither runs promises nor reports errors after koffi's callback. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    const revisits = this.#revisits;
    this.#isScheduled = false;
    if (revisits.length > 0) this.#revisits = [];
    this.#pairClocks();
    this.clock.beginBatch();
    this.#set.poll(this.#count, this.#report);
    if (revisits !== this.#revisits) for (const socket of revisits) socket.visit(0);
    this.clock.endBatch();
  };

  readonly #report = (descriptor: number, serial: number, bits: number): void => {
    const socket = this.#sockets[descriptor];
    if (socket?.serial === serial) socket.visit(bits);
  };

  /** The kernel stamps packets by the wall clock, which can be set. The stamps that wait after such a step are not used. */
  #pairClocks(): void {
    for (let tries = 0; tries < PAIRING_TRIES; tries++) {
      const beforeMs = this.clock.now();
      const wallMs = wallClockMs();
      const afterMs = this.clock.now();
      if (afterMs - beforeMs > PAIRED_WITHIN_MS) continue;
      const offsetMs = afterMs - wallMs;
      this.stampOffsetMs = Math.abs(offsetMs - this.#wallOffsetMs) < STEP_MS ? offsetMs : NaN;
      this.#wallOffsetMs = offsetMs;
      return;
    }
    this.stampOffsetMs = NaN;
  }
}
