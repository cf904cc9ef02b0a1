import { getSystemErrorName } from 'node:util';
import type { WorkerClock } from '../worker/worker-clock.ts';
import * as kernel from './kernel.ts';
import { decrypted, TlsConnection, type TlsContext } from './openssl.ts';
import { type Destination, ENDED, Socket, type SocketListener, type TlsPeer } from './socket.ts';

const { READY, WOULD_BLOCK, arrivalMs, receive, received } = kernel;
const CLOSED_BITS = READY.error | READY.hangUp | READY.peerClosed;
const NO_DESCRIPTOR = -1;
/** A socket with this much waiting may have closed its receive window, and so have held up the sender. */
const BACKLOG_BYTES = 32_768;
/** One socket is read this often at most before the others get a turn. */
const READS_PER_TURN = 64;

/** What the sockets of one worker share. */
export interface EpollHost {
  readonly clock: WorkerClock;
  /** What to add to the kernel's stamps to get the run's time. It is NaN while the wall clock is not to be trusted. */
  readonly stampOffsetMs: number;
  tlsContext(): TlsContext;
  /** Gives 0, or a negative error number. */
  add(descriptor: number, socket: EpollSocket<unknown>): number;
  remove(descriptor: number): void;
  /** The kernel reports only changes, so a socket that leaves bytes unread asks to be visited again. */
  revisit(socket: EpollSocket<unknown>): void;
}

/** A connection that is read with the kernel's arrival times. */
export class EpollSocket<Owner> extends Socket<Owner> {
  /** Set by the host. */
  serial = 0;
  readonly #host: EpollHost;
  #descriptor = NO_DESCRIPTOR;
  #tls: TlsConnection | undefined;
  /** The kernel's readiness bits that have not been acted on. */
  #ready = 0;
  #isPaused = false;
  #isAnnounced = false;
  /** Whatever is waiting came after this time, or was left waiting on purpose until then. */
  #emptyAtMs = -Infinity;
  /** How long the last backlog waited for this process. The sender may have been held up for as long. */
  #heldUpMs = 0;
  /** Written before the connection or its TLS was up. */
  #early: Uint8Array[] | undefined;
  /** Ready for the wire, and not yet taken by the kernel. */
  #unsent: Uint8Array[] | undefined;
  /** A failed send takes the error that the next read would have met. */
  #sendError = 0;

  constructor(owner: Owner, listener: SocketListener<Owner>, host: EpollHost) {
    super(owner, listener);
    this.#host = host;
  }

  write(data: Uint8Array | string): void {
    if (this.listener === undefined) return;
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    const tls = this.#tls;
    if (!this.#isAnnounced || this.#early !== undefined || tls?.encrypt(bytes) === false) {
      this.#early ??= [];
      this.#early.push(bytes);
    } else if (tls === undefined) this.#send(bytes);
    if (tls !== undefined) this.#send(tls.takeOutput());
  }

  secure(peer: TlsPeer): void {
    const tls = new TlsConnection(this.#host.tlsContext(), peer);
    this.#tls = tls;
    this.#send(tls.takeOutput());
    if (tls.failure !== undefined) process.nextTick(() => this.fail(tls.failure!));
  }

  setPaused(isPaused: boolean): void {
    if (isPaused === this.#isPaused) return;
    this.#isPaused = isPaused;
    if (isPaused) return;
    this.#emptyAtMs = this.#host.clock.now();
    this.#heldUpMs = 0;
    if (this.#ready !== 0) this.#host.revisit(this);
  }

  session(): Buffer | undefined {
    return this.#tls?.session();
  }

  /** Acts on the kernel's readiness bits. This is the hot path, and reading a message allocates nothing. */
  visit(bits: number): void {
    if (this.#descriptor === NO_DESCRIPTOR) return;
    if (this.destination !== undefined) this.#finishConnecting(bits);
    else if (this.#unsent !== undefined && bits & READY.write) this.#sendUnsent();
    if (this.#descriptor === NO_DESCRIPTOR || this.destination !== undefined) return;
    this.#ready |= bits & ~READY.write;
    if (this.#ready !== 0) this.#read();
  }

  protected open(destination: Destination): void {
    const descriptor = kernel.connect(destination, destination.from);
    if (descriptor >= 0) this.#descriptor = descriptor;
    const status = descriptor < 0 ? descriptor : this.#host.add(descriptor, this);
    if (status < 0) process.nextTick(() => this.fail(getSystemErrorName(status)));
  }

  protected close(): void {
    if (this.#descriptor === NO_DESCRIPTOR) return;
    this.#host.remove(this.#descriptor);
    kernel.close(this.#descriptor);
    this.#descriptor = NO_DESCRIPTOR;
  }

  protected release(): void {
    this.#tls?.free();
    this.#tls = undefined;
  }

  #finishConnecting(bits: number): void {
    const error = bits & (READY.error | READY.hangUp) ? kernel.connectError(this.#descriptor) : 0;
    this.#host.clock.readUnstamped();
    if (error < 0) {
      this.fail(getSystemErrorName(error));
      return;
    }
    const { tls } = this.destination!;
    this.destination = undefined;
    if (tls === undefined) this.#announce();
    else {
      this.listener!.progressed?.(this.owner);
      this.secure(tls);
    }
  }

  #announce(): void {
    const isNews = !this.#isAnnounced;
    this.#isAnnounced = true;
    this.#writeEarly();
    if (isNews) this.listener!.connected(this.owner);
  }

  #writeEarly(): void {
    const early = this.#early;
    this.#early = undefined;
    if (early !== undefined) for (const bytes of early) this.write(bytes);
  }

  #read(): void {
    const host = this.#host;
    const { clock } = host;
    const sinceMs = Math.max(clock.waitingSinceMs, this.#emptyAtMs);
    const heldUpMs = this.#heldUpMs === 0 ? 0 : Math.max(0, this.#heldUpMs - (sinceMs - this.#emptyAtMs));
    let total = 0;
    for (let reads = 0; !this.#isPaused && this.#descriptor !== NO_DESCRIPTOR; reads++) {
      if (reads === READS_PER_TURN) {
        host.revisit(this);
        break;
      }
      const beforeMs = clock.atMs;
      const length = receive(this.#descriptor, this.readBytes);
      if (length === WOULD_BLOCK) {
        this.#ready = 0;
        break;
      }
      if (length <= 0) {
        this.#end(length || this.#sendError);
        break;
      }
      total += length;
      const isDrained = length < this.readBytes;
      clock.readStamped(arrivalMs() + host.stampOffsetMs, this.#emptyAtMs, heldUpMs, total < BACKLOG_BYTES);
      this.#heldUpMs = total < BACKLOG_BYTES ? 0 : clock.atMs - sinceMs;
      if (isDrained) {
        this.#emptyAtMs = Math.max(beforeMs, this.#emptyAtMs);
        this.#ready &= CLOSED_BITS;
      }
      if (this.#tls === undefined) this.listener!.read(this.owner, received, length);
      else this.#decrypt(this.#tls, length);
      if (this.#ready === 0) break;
    }
  }

  #decrypt(tls: TlsConnection, length: number): void {
    const { clock } = this.#host;
    const wasEstablished = tls.isEstablished;
    const count = tls.decrypt(length);
    this.#send(tls.takeOutput());
    if (!tls.endsWithData) clock.mayEndUnseen();
    if (wasEstablished) {
      if (this.#early !== undefined) this.#writeEarly();
    } else if (tls.isEstablished) {
      clock.countHandshake(tls.isResumed);
      this.#announce();
    } else this.listener!.progressed?.(this.owner);
    if (count > 0) this.listener?.read(this.owner, decrypted, count);
    if (tls.failure !== undefined) this.fail(tls.failure);
  }

  #end(error: number): void {
    this.#host.clock.readUnstamped();
    // Node calls it a reset when a server hangs up in the middle of a handshake.
    const cause = this.#tls?.isEstablished === false ? 'ECONNRESET' : ENDED;
    this.fail(error < 0 ? getSystemErrorName(error) : cause);
  }

  #send(bytes: Uint8Array | undefined): void {
    if (bytes === undefined || this.#sendError !== 0) return;
    if (this.#unsent !== undefined) {
      this.#unsent.push(bytes);
      return;
    }
    const sent = kernel.send(this.#descriptor, bytes);
    if (sent === WOULD_BLOCK) this.#unsent = [bytes];
    else if (sent < 0) this.#sendError = sent;
    else if (sent < bytes.length) this.#unsent = [bytes.subarray(sent)];
  }

  #sendUnsent(): void {
    const unsent = this.#unsent!;
    this.#unsent = undefined;
    for (const bytes of unsent) this.#send(bytes);
  }
}
