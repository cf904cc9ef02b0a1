import type { EventEmitter } from 'node:events';
import autocannon from 'autocannon';
import { isShortage } from '../../contract/doubt.ts';
import type { Measurements } from '../../contract/result.ts';
import { cacheCounter } from '../../loadgen/http/cache-mark.ts';
import { isSuccess } from '../../loadgen/http/status.ts';
import type { TlsMaterial } from '../../loadgen/plan/plan.ts';
import { causeOf } from '../../loadgen/sockets/socket.ts';
import { Counts, newHistogram, percentilesOf } from '../../loadgen/tally/scope.ts';
import { type Counter, TICK_MS } from '../../loadgen/tally/tally.ts';

export type HttpLoadFigures = NonNullable<Measurements['httpLoad']>;

export interface AutocannonJob {
  /** What each connection asks for, over and over. */
  readonly requests: readonly { readonly url: string; readonly headers: Record<string, string> }[];
  readonly forMs: number;
  /** Requests a second in all. */
  readonly rate: number | undefined;
  readonly timeoutMs: number;
  readonly cacheHeader: string;
  readonly tls: TlsMaterial | undefined;
}

/** With a rate, a connection rests for up to a second, and autocannon's timeout runs on meanwhile. */
const SHORTEST_TIMEOUT_MS = 2000;
/** A server may close a kept-alive connection just as it is reused, so a request may go twice and not have failed. */
const MAX_SENDS = 2;

export interface AutocannonRun {
  readonly done: Promise<unknown>;
  /** The figures so far. `shortage` is set if this machine ran out of something. */
  report(): { readonly figures: HttpLoadFigures; readonly shortage: string | undefined };
}

/**
 * Runs autocannon once. The figures are taken from its events, since its own summary leaves out the requests that were
 * waiting at the end or timed out, times the wrong request after a reconnect, and has whole milliseconds only.
 */
export function startAutocannon(job: AutocannonJob): AutocannonRun {
  const { requests, forMs, rate, tls } = job;
  const timeoutMs = Math.max(job.timeoutMs, SHORTEST_TIMEOUT_MS);
  const markName = job.cacheHeader.toLowerCase();
  const counts = new Counts();
  const latency = newHistogram(3);
  const clients: autocannon.Client[] = [];
  const startedAtMs = performance.now();
  let lastReplyAtMs = 0;
  let shortage: string | undefined;
  const count = (counter: Counter): void => void counts.all.set(counter, counts.of(counter) + 1);
  const time = (ms: number): void => latency.recordValue(Math.ceil(ms / TICK_MS));

  function onResponse(status: number, _body: string, _context: object, headers: object = {}): void {
    const mark = Object.entries(headers).find(([name]) => name.toLowerCase() === markName)?.[1];
    count(isSuccess(status) ? cacheCounter(mark?.toString()) : 'snapshot:failed');
  }

  /** A quick refusal would flatter the percentiles and is left out of them. A timeout is in them. */
  function watch(client: EventEmitter): void {
    let sentAtMs = 0;
    let sends = 0;
    let isClosing = false;
    client.on('headers', ({ shouldKeepAlive }: { shouldKeepAlive: boolean }) => {
      isClosing = !shouldKeepAlive;
    });
    client.on('request', () => {
      if (sends === MAX_SENDS) {
        count('snapshot:failed');
        sends = 0;
      }
      if (sends++ <= 0) sentAtMs = performance.now();
    });
    client.on('response', (status: number) => {
      // autocannon writes the next request even to a connection that the server said it would close.
      sends = isClosing ? -1 : 0;
      if (!isSuccess(status)) return;
      lastReplyAtMs = performance.now();
      time(performance.now() - sentAtMs);
    });
    client.on('connError', (error: Error) => {
      sends = 0;
      if (isShortage(causeOf(error))) shortage = causeOf(error);
      else count('snapshot:failed');
    });
    // By now autocannon has sent the next request, unless it is resting or done.
    client.on('timeout', () => {
      count('snapshot:failed');
      time(timeoutMs);
      sends = sends > 1 ? 1 : 0;
      sentAtMs = performance.now();
    });
  }

  function report(): ReturnType<AutocannonRun['report']> {
    const { requests, failed, originFetches, hitRate } = counts.snapshots();
    const spanMs = Math.max(Math.min(performance.now() - startedAtMs, forMs), lastReplyAtMs - startedAtMs);
    const perSecond = requests / (spanMs / 1000);
    const timed = { count: latency.totalCount, ...percentilesOf(latency) };
    return { figures: { requests, perSecond, errors: failed, originFetches, hitRate, latency: timed }, shortage };
  }

  // A client that has reached its limit ends once its request is answered, where `stop` would abandon the request.
  setTimeout(() => {
    for (const client of clients) Object.assign(client, { responseMax: 1 });
  }, forMs);
  const done = autocannon({
    // Its types leave out a list of URLs and the TLS options, which it documents.
    url: requests.map(({ url }) => url) as unknown as string,
    ...{ tlsOptions: tls, servername: tls?.servername, sampleInt: 100 },
    connections: requests.length,
    duration: (forMs + 2 * timeoutMs) / 1000,
    timeout: timeoutMs / 1000,
    overallRate: rate,
    requests: [{ onResponse }],
    setupClient: (client) => {
      client.setHeaders(requests[clients.length]!.headers);
      clients.push(client);
      watch(client);
    },
  });
  return { done, report };
}
