import { isShortage, TOO_LATE } from '../../contract/doubt.ts';
import type { DriverReply, DriverRequest } from '../../contract/driver.ts';
import type { CookieJars } from '../http/cookie-jars.ts';
import { headerLines, viewerLines } from '../http/request-head.ts';
import { wordsIn } from '../reading/unreadable.ts';
import type { Dialer } from '../sockets/dialer.ts';
import type { Tally } from '../tally/tally.ts';
import { type PoolLimits, RequestPool } from '../worker/request-pool.ts';
import type { Traced } from '../worker/trace.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import { isExpected, methodAndBodyOf } from './driver-request.ts';

/** Where a request is counted, and when its time began. */
export interface Account {
  readonly name: string;
  readonly cohort: number;
  readonly dueAtMs: number;
  /** How late this process was in making it. */
  readonly lagMs: number;
  /** Set for a viewer's write, which shares the viewer's cookies. */
  readonly sender?: { readonly viewer: number; readonly cookies: CookieJars };
}

export interface CallerParts extends Traced {
  readonly clock: WorkerClock;
  readonly tally: Tally;
  readonly dialer: Dialer;
}

/** A request counts where it was due. It has no latency if nothing answers it. If it failed, `failure` is its cause and `words` the reply. */
export function countRequest(
  tally: Tally,
  account: Account,
  latencyMs: number | undefined,
  lagMs: number,
  failure?: string,
  words: string = '',
): void {
  const { name, cohort, dueAtMs } = account;
  const cell = tally.at(dueAtMs, cohort);
  if (latencyMs === undefined) cell.count(`request:${name}:untimed`, 1);
  else cell.sample(`request:${name}`, latencyMs, account.lagMs + lagMs, 1);
  if (failure === undefined) return;
  cell.count(`request:${name}:failed`, 1);
  cell.count(`cause:requestFailures:${tally.quoted.cause(`${name}: ${failure}`, words)}`, 1);
}

/** Sends one load's requests on kept-alive connections, and counts what became of each. */
export class Caller {
  readonly #parts: CallerParts;
  readonly #limits: PoolLimits;
  readonly #baseUrl: string | undefined;
  readonly #pools = new Map<string, RequestPool>();

  constructor(parts: CallerParts, limits: PoolLimits, baseUrl: string | undefined) {
    this.#parts = parts;
    this.#limits = limits;
    this.#baseUrl = baseUrl;
  }

  send(request: DriverRequest, account: Account): Promise<DriverReply> {
    const { clock, tally, trace } = this.#parts;
    const url = new URL(request.url, this.#baseUrl);
    const { method, body } = methodAndBodyOf(request);
    const { sender } = account;
    const lines = request.headers ? headerLines(request.headers) : '';
    const expiresAtMs = clock.now() + this.#limits.timeoutMs;
    const traceReply =
      trace &&
      ((ok: boolean, reply: string): void =>
        trace({ type: 'request', route: `${method} ${request.url}`, body: body ?? '', reply, ok }));
    return new Promise((resolve) => {
      const unanswered = (): void =>
        resolve({ ok: false, status: 0, body: '', latencyMs: clock.now() - account.dueAtMs });
      const unsent = (code: string): false => {
        tally.at(account.dueAtMs).count(`cause:requestsUnsent:${code} ${account.name}`, 1);
        unanswered();
        return false;
      };
      this.#poolFor(url).send({
        url,
        method,
        headerLines: sender ? viewerLines(lines, sender.cookies.header(sender.viewer, url)) : lines,
        body,
        isWanted: () => clock.now() <= expiresAtMs || unsent(TOO_LATE),
        answered(head, bytes, queuedMs) {
          const { status } = head;
          sender?.cookies.keep(sender.viewer, url, head.values('set-cookie'));
          const ok = isExpected(request, status);
          const latencyMs = clock.arrivedAtMs - account.dueAtMs;
          const lagMs = queuedMs + clock.arrivalErrorMs;
          if (ok) countRequest(tally, account, latencyMs, lagMs);
          else countRequest(tally, account, latencyMs, lagMs, `HTTP ${status}`, wordsIn(bytes));
          traceReply?.(ok, `HTTP ${status} ${bytes}`);
          resolve({ ok, status, body: bytes.toString(), latencyMs });
        },
        failed(cause) {
          traceReply?.(false, `no answer (${cause})`);
          if (isShortage(cause)) unsent(cause);
          else countRequest(tally, account, clock.now() - account.dueAtMs, 0, cause);
          unanswered();
        },
      });
    });
  }

  sweep(nowMs: number): void {
    for (const pool of this.#pools.values()) pool.sweep(nowMs);
  }

  #poolFor({ origin }: URL): RequestPool {
    const pool = this.#pools.get(origin) ?? new RequestPool(this.#parts.dialer, this.#parts.clock, this.#limits);
    this.#pools.set(origin, pool);
    return pool;
  }
}
