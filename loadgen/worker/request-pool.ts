import { messageOf } from '../../contract/errors.ts';
import { decodedBody } from '../http/content-coding.ts';
import { requestText } from '../http/request-head.ts';
import { type ResponseHead, ResponseReader } from '../http/response-reader.ts';
import type { Dialer } from '../sockets/dialer.ts';
import { ENDED, type Socket, type SocketListener } from '../sockets/socket.ts';
import type { WorkerClock } from './worker-clock.ts';

export interface PoolRequest {
  readonly url: URL;
  /** GET when left out. */
  readonly method?: string | undefined;
  readonly headerLines: string;
  readonly body?: string | undefined;
  /** In place of the pool's. */
  readonly timeoutMs?: number | undefined;
  /** Whether it is sent again if a kept-alive connection ends before any reply. By default, only a GET is. */
  readonly mayRepeat?: boolean | undefined;
  /** A request that is no longer wanted is not sent. */
  isWanted(): boolean;
  /** Called when it has been written to a connection that is up. It must send no request on this pool. */
  readonly sent?: (() => void) | undefined;
  /**
   * The body lasts only for the call, and was `wireBytes` long before any compression was undone. `queuedMs` is how long
   * the request waited for a connection.
   */
  answered(head: ResponseHead, body: Buffer, queuedMs: number, wireBytes: number): void;
  failed(cause: string): void;
}

export interface PoolLimits {
  readonly connections: number;
  readonly maxBodyBytes: number;
  readonly timeoutMs: number;
}

interface Queued {
  readonly request: PoolRequest;
  readonly queuedAtMs: number;
}

/** More at once could overflow the server's listen backlog, and cost a second's retransmission. */
const MAX_OPENING = 8;
const PAUSE_MS = 1000;

/** Kept-alive HTTP connections to one origin. It grows while requests are waiting, so that they wait for the target alone. */
export class RequestPool {
  readonly #dialer: Pick<Dialer, 'dial'>;
  readonly #clock: WorkerClock;
  readonly #limits: PoolLimits;
  readonly #lanes = new Set<Lane>();
  #idle: Lane[] = [];
  #queue: Queued[] = [];
  #queueAt = 0;
  #opening = 0;
  #isPaused = false;
  #answeredAtMs = -Infinity;
  /** The start of the current period in which answers have come without a pause. */
  #flowingSinceMs = 0;
  readonly #listener: SocketListener<Lane> = {
    connected: (lane) => {
      lane.isOpening = false;
      this.#opening--;
      lane.job?.request.sent?.();
      this.#dispatch();
    },
    read: (lane, bytes, length) => this.#read(lane, bytes, length),
    ended: (lane, cause) => (cause === ENDED ? this.#read(lane, undefined, 0) : this.#drop(lane, cause)),
  };

  constructor(dialer: Pick<Dialer, 'dial'>, clock: WorkerClock, limits: PoolLimits) {
    this.#dialer = dialer;
    this.#clock = clock;
    this.#limits = limits;
  }

  send(request: PoolRequest): void {
    this.#queue.push({ request, queuedAtMs: this.#clock.now() });
    this.#dispatch();
  }

  /** Fails the requests that have gone unanswered for too long. */
  sweep(nowMs: number): void {
    for (const lane of this.#lanes) {
      const timeoutMs = lane.job?.request.timeoutMs ?? this.#limits.timeoutMs;
      if (lane.job !== undefined && nowMs - lane.sentAtMs > timeoutMs) this.#drop(lane, 'timed out');
    }
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    for (const lane of this.#lanes) lane.socket.setPaused(isPaused);
  }

  /** Ends every connection, and tells their requests nothing. */
  close(): void {
    for (const lane of this.#lanes) lane.socket.destroy();
    this.#lanes.clear();
    this.#idle = [];
    this.#queue = [];
  }

  #dispatch(): void {
    while (this.#queueAt < this.#queue.length) {
      const job = this.#queue[this.#queueAt]!;
      if (job.request.isWanted()) {
        const lane = this.#idle.pop() ?? this.#open(job.request.url);
        if (lane === undefined) break;
        lane.job = job;
        lane.sentAtMs = this.#clock.now();
        lane.heard = false;
        const { method = 'GET', url, headerLines, body } = job.request;
        lane.socket.write(requestText(method, url, headerLines, body));
        if (!lane.isOpening) job.request.sent?.();
      }
      this.#queueAt++;
    }
    if (this.#queueAt > 1024 && this.#queueAt * 2 > this.#queue.length) {
      this.#queue = this.#queue.slice(this.#queueAt);
      this.#queueAt = 0;
    }
  }

  #open(url: URL): Lane | undefined {
    if (this.#opening >= MAX_OPENING || this.#lanes.size >= this.#limits.connections) return undefined;
    this.#opening++;
    const lane = new Lane((owner) => this.#dialer.dial(url, owner, this.#listener), this.#limits.maxBodyBytes);
    this.#lanes.add(lane);
    if (this.#isPaused) lane.socket.setPaused(true);
    return lane;
  }

  /** There are no bytes at the end of the stream, which is also how some bodies end. */
  #read(lane: Lane, bytes: Buffer | undefined, length: number): void {
    try {
      lane.take(bytes, length);
    } catch (error) {
      this.#drop(lane, messageOf(error));
      return;
    }
    const { job, response } = lane;
    if (job !== undefined && response !== undefined) {
      this.#clock.reachedLast();
      const queuedMs = lane.sentAtMs - job.queuedAtMs;
      this.#noteAnswer(job, queuedMs);
      lane.finish();
      if (bytes === undefined || !response.head.staysOpen) this.#drop(lane, 'closed');
      else this.#idle.push(lane);
      job.request.answered(response.head, response.body, queuedMs, response.wireBytes);
      this.#dispatch();
    } else if (bytes === undefined || job === undefined) this.#drop(lane, ENDED);
  }

  /** A long wait for a connection while the target kept answering shows too small a pool, and counts as our lag. */
  #noteAnswer(job: Queued, queuedMs: number): void {
    const { atMs } = this.#clock;
    if (atMs - this.#answeredAtMs > PAUSE_MS) this.#flowingSinceMs = atMs;
    this.#answeredAtMs = atMs;
    const flowingMs = Math.min(queuedMs, job.queuedAtMs + queuedMs - this.#flowingSinceMs);
    if (flowingMs > this.#limits.timeoutMs / 2) this.#clock.late(atMs, flowingMs);
  }

  #drop(lane: Lane, cause: string): void {
    if (!this.#lanes.delete(lane)) return;
    lane.socket.destroy();
    if (lane.isOpening) this.#opening--;
    this.#idle = this.#idle.filter((other) => other !== lane);
    const { job } = lane;
    // A server may close a kept-alive connection just as it is reused. That is no failure of a read, but a write
    // may have been applied, and is not safe to send again.
    const mayRepeat = job !== undefined && (job.request.mayRepeat ?? (job.request.method ?? 'GET') === 'GET');
    if (mayRepeat && lane.isReused && !lane.heard && cause !== 'timed out') this.send(job.request);
    else job?.request.failed(cause);
    this.#dispatch();
  }
}

/** One connection, with one request at a time. */
class Lane {
  readonly socket: Socket<Lane>;
  job: Queued | undefined;
  response: { head: ResponseHead; body: Buffer; wireBytes: number } | undefined;
  sentAtMs = 0;
  isOpening = true;
  isReused = false;
  heard = false;
  readonly #reader: ResponseReader;
  #chunks: Buffer[] = [];

  constructor(dial: (lane: Lane) => Socket<Lane>, maxBodyBytes: number) {
    this.socket = dial(this);
    let head: ResponseHead;
    let bodyBytes = 0;
    this.#reader = new ResponseReader({
      head(received) {
        head = received;
        bodyBytes = 0;
      },
      body: (bytes, start, end) => {
        bodyBytes += end - start;
        if (bodyBytes > maxBodyBytes) throw new Error('reply too large');
        this.#chunks.push(bytes.subarray(start, end));
      },
      end: () => {
        const coded = this.#chunks.length === 1 ? this.#chunks[0]! : Buffer.concat(this.#chunks);
        this.response = { head, body: decodedBody(head, coded, maxBodyBytes), wireBytes: coded.length };
        this.#chunks = [];
      },
    });
  }

  take(bytes: Buffer | undefined, length: number): void {
    if (bytes === undefined) {
      this.#reader.closed();
      return;
    }
    this.heard = true;
    const kept = this.#chunks.length;
    this.#reader.read(bytes, 0, length);
    // The read buffer is about to be reused, so the parts of an unfinished body must be copied out of it.
    for (let at = kept; at < this.#chunks.length; at++) this.#chunks[at] = Buffer.from(this.#chunks[at]!);
  }

  finish(): void {
    this.job = undefined;
    this.response = undefined;
    this.isReused = true;
  }
}
