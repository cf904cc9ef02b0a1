import type { ViewerReply, ViewerRequest } from '../../contract/protocol.ts';
import type { CookieJars } from '../http/cookie-jars.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { headerLines, viewerLines } from '../http/request-head.ts';
import type { Plan } from '../plan/plan.ts';
import type { Dialer } from '../sockets/dialer.ts';
import { RequestPool } from './request-pool.ts';
import type { WorkerClock } from './worker-clock.ts';

/** The most that a worker's viewers share to one origin. */
const SHARED_CONNECTIONS = 512;

/** What the requests need of the viewers' connections. */
export interface RequestOwner {
  readonly cookies: CookieJars;
  /** Differs for each of the viewer's attempts to connect, and is 0 between them. */
  attemptOf(viewer: number): number;
  /** Dials as the viewer's own socket would be: from its address, and to its server. */
  dialerOf(viewer: number): Pick<Dialer, 'dial'>;
  /** Calls `take` when a held reply of this size has crossed the viewer's link. */
  carry(viewer: number, bytes: number, take: () => void): void;
  progressed(viewer: number): void;
}

/** The HTTP requests that protocols make for viewers: see `ProtocolHost.request`. */
export class ViewerRequests {
  readonly #parts: { readonly plan: Plan; readonly clock: WorkerClock; readonly dialer: Dialer };
  readonly #owner: RequestOwner;
  readonly #shared = new Map<string, RequestPool>();
  readonly #held = new Map<number, { readonly origin: string; readonly pool: RequestPool }>();
  readonly #paused = new Set<number>();

  constructor(parts: { plan: Plan; clock: WorkerClock; dialer: Dialer }, owner: RequestOwner) {
    this.#parts = parts;
    this.#owner = owner;
  }

  send(viewer: number, request: ViewerRequest): Promise<ViewerReply> {
    const { url, method, headers = {}, body, timeoutMs, isHeld, sent } = request;
    const { clock } = this.#parts;
    const owner = this.#owner;
    const attempt = owner.attemptOf(viewer);
    const isWanted = (): boolean => attempt !== 0 && owner.attemptOf(viewer) === attempt;
    // Each settles in a turn of its own, so that no other read moves the clock before its continuations have run.
    const settle = (bytes: number, act: () => void, queuedMs = 0): void => {
      const take = (): void => {
        const { arrivedAtMs, arrivalErrorMs } = clock;
        setImmediate(() => {
          if (!isWanted()) return;
          clock.delayed(arrivedAtMs, arrivalErrorMs + queuedMs, arrivalErrorMs + queuedMs);
          if (!isHeld) owner.progressed(viewer);
          act();
        });
      };
      if (!isHeld) take();
      else if (isWanted()) owner.carry(viewer, bytes, take);
    };
    return new Promise((resolve, reject) => {
      if (!isWanted()) return;
      (isHeld ? this.#heldPool(viewer, url) : this.#sharedPool(url)).send({
        url,
        method,
        headerLines: viewerLines(headerLines(headers), owner.cookies.header(viewer, url)),
        body,
        timeoutMs,
        mayRepeat: request.mayRepeat,
        isWanted,
        sent: sent && ((): void => void (isWanted() && sent())),
        answered(head, bytes, queuedMs, wireBytes) {
          if (isWanted()) owner.cookies.keep(viewer, url, head.values('set-cookie'));
          const header = (name: string): string | undefined => head.header(name.toLowerCase());
          const reply = { status: head.status, header, body: Buffer.from(bytes) };
          settle(wireBytes, () => resolve(reply), isHeld ? 0 : queuedMs);
        },
        failed(cause) {
          clock.stamp(0);
          settle(0, () => reject(new ProtocolError(cause)));
        },
      });
    });
  }

  /** Stops or resumes the reading of the viewer's held requests, as its link does to a socket. */
  setPaused(viewer: number, isPaused: boolean): void {
    if (isPaused) this.#paused.add(viewer);
    else this.#paused.delete(viewer);
    this.#held.get(viewer)?.pool.setPaused(isPaused);
  }

  /** Closes the viewer's own connections. */
  end(viewer: number): void {
    this.#paused.delete(viewer);
    this.#held.get(viewer)?.pool.close();
    this.#held.delete(viewer);
  }

  sweep(nowMs: number): void {
    for (const pool of this.#shared.values()) pool.sweep(nowMs);
  }

  #heldPool(viewer: number, { origin }: URL): RequestPool {
    if (this.#held.get(viewer)?.origin !== origin) {
      this.#held.get(viewer)?.pool.close();
      this.#held.set(viewer, { origin, pool: this.#newPool(this.#owner.dialerOf(viewer)) });
      this.setPaused(viewer, this.#paused.has(viewer));
    }
    return this.#held.get(viewer)!.pool;
  }

  #sharedPool({ origin }: URL): RequestPool {
    if (!this.#shared.has(origin)) this.#shared.set(origin, this.#newPool(this.#parts.dialer));
    return this.#shared.get(origin)!;
  }

  #newPool(dialer: Pick<Dialer, 'dial'>): RequestPool {
    const { plan, clock } = this.#parts;
    return new RequestPool(dialer, clock, {
      connections: SHARED_CONNECTIONS,
      maxBodyBytes: plan.target.maxMessageSize,
      timeoutMs: plan.joinTimeoutMs,
    });
  }
}
