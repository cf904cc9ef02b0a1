import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DeclaredComponent } from '../../contract/component-schema.ts';
import { StartError } from '../../contract/errors.ts';
import { formatMs } from '../../contract/format.ts';
import { call } from '../../loadgen/http/call.ts';
import { isSuccess } from '../../loadgen/http/status.ts';
import { causeOf } from '../../loadgen/publishers/cause.ts';

/** Long, because dozens of processes may be starting on two cores. One that fails says so at once, by exiting. */
export const READY_WITHIN_MS = 60_000;
/** How long `ready` gets to fall silent after a kill, and to answer at the end of the run. */
export const SHOWN_WITHIN_MS = 15_000;
const ASK_AGAIN_MS = 25;
const ANSWER_WITHIN_MS = 5000;
const WATCH_EVERY_MS = 100;

/** Asks a component once. Gives why it is not ready, or undefined if it is. It never rejects. */
type ReadyCheck = (givenUp?: AbortSignal) => Promise<string | undefined>;

/** Its message is what the component last answered. */
class NotReady extends Error {}

async function whyNotAccepted({ hostname, port }: URL, signal: AbortSignal): Promise<string | undefined> {
  const socket = connect(Number(port), hostname.replace(/^\[|\]$/g, '')).on('error', () => undefined);
  try {
    await once(socket, 'connect', { signal });
    return undefined;
  } catch (error) {
    return signal.aborted ? 'no answer' : causeOf(error);
  } finally {
    socket.destroy();
  }
}

/** A `tcp://` URL is ready when it accepts a connection, and any other when a GET of it succeeds. */
function readyCheckOf(url: string): ReadyCheck {
  return async (givenUp) => {
    const signal = AbortSignal.any([AbortSignal.timeout(ANSWER_WITHIN_MS), ...(givenUp ? [givenUp] : [])]);
    if (/^tcp:/i.test(url)) return whyNotAccepted(new URL(url), signal);
    const { status, failure } = await call(url, { discardsBody: true, signal });
    return failure ?? (isSuccess(status) ? undefined : `HTTP ${status}`);
  };
}

/**
 * Gives a wait this long. Says why it failed, in words that follow "it", or gives undefined if it did not. A wait that
 * rejects when it is given up on can tell what it last saw.
 */
export async function notReadyWithin(
  withinMs: number,
  wait: (givenUp: AbortSignal) => Promise<void>,
  cancelled?: AbortSignal,
): Promise<string | undefined> {
  const limit = new AbortController();
  const giveUp = (): void => limit.abort();
  const timer = setTimeout(giveUp, withinMs);
  cancelled?.addEventListener('abort', giveUp);
  const waited = wait(limit.signal).then(
    () => undefined,
    (error: unknown) => {
      if (!limit.signal.aborted) throw error;
      return error instanceof NotReady ? ` (${error.message})` : '';
    },
  );
  const unheeded = once(limit.signal, 'abort').then(() => sleep(2 * ASK_AGAIN_MS, ''));
  try {
    const lastSeen = await Promise.race([waited, unheeded]);
    return lastSeen === undefined ? undefined : `was not ready after ${formatMs(withinMs)}${lastSeen}`;
  } finally {
    clearTimeout(timer);
    cancelled?.removeEventListener('abort', giveUp);
  }
}

/** A declared component's `ready`. With no URL, there is nothing to wait for. */
export class ReadyUrl {
  readonly withinMs: number;
  readonly #name: string;
  readonly #check: ReadyCheck | undefined;
  readonly #isHttp: boolean;
  readonly #interrupted: AbortSignal | undefined;

  /** Nothing is waited for once `interrupted` has aborted. */
  constructor(name: string, { ready, readyTimeout }: DeclaredComponent, interrupted: AbortSignal | undefined) {
    this.withinMs = readyTimeout ?? READY_WITHIN_MS;
    this.#name = name;
    this.#check = ready === undefined ? undefined : readyCheckOf(ready);
    this.#isHttp = /^https?:/i.test(ready ?? '');
    this.#interrupted = interrupted;
  }

  async answers(): Promise<boolean> {
    return this.#check !== undefined && (await this.#check()) === undefined;
  }

  /** Once `givenUp` aborts, it rejects with the last reason why the component was not ready. */
  async wait(givenUp: AbortSignal): Promise<void> {
    let lastWhy = 'no answer';
    for (; !givenUp.aborted; await sleep(ASK_AGAIN_MS)) {
      if (this.#interrupted?.aborted) return;
      const why = await this.#check?.(givenUp);
      if (why === undefined) return;
      if (!givenUp.aborted) lastWhy = why;
    }
    throw new NotReady(lastWhy);
  }

  /** Rejects if the component is not ready within its time. */
  async require(): Promise<void> {
    const failure = await notReadyWithin(this.withinMs, (givenUp) => this.wait(givenUp));
    if (failure !== undefined) throw new StartError(`${this.#name} ${failure}.`);
  }

  /** For a component that should be up already. Says why it is not, in words that follow "it". */
  whyDown(): Promise<string | undefined> {
    return notReadyWithin(Math.min(SHOWN_WITHIN_MS, this.withinMs), (givenUp) => this.wait(givenUp));
  }

  /**
   * Keeps asking a component that should be frozen. The function that it gives ends that, and says whether the
   * component went on answering. The port of a frozen process still accepts, so a `tcp://` URL shows nothing.
   */
  watchPause(): () => boolean {
    const over = new AbortController();
    const fromMs = performance.now();
    let askedAtMs = -Infinity;
    let hasFailed = false;
    const keepAsking = async (): Promise<void> => {
      for (; !over.signal.aborted && !hasFailed; await sleep(WATCH_EVERY_MS, undefined, { ref: false })) {
        const atMs = performance.now();
        hasFailed = (await this.#check?.(over.signal)) !== undefined;
        askedAtMs = atMs;
      }
    };
    if (this.#isHttp) void keepAsking();
    return () => {
      over.abort();
      // A command may return a little before it takes effect, so only a question from the second half counts.
      return !hasFailed && askedAtMs > (fromMs + performance.now()) / 2;
    };
  }

  /** Gives false if it still answers after this long. */
  async fallsSilent(withinMs: number): Promise<boolean> {
    const deadlineMs = performance.now() + withinMs;
    for (; !this.#interrupted?.aborted && (await this.answers()); await sleep(ASK_AGAIN_MS))
      if (performance.now() > deadlineMs) return false;
    return true;
  }
}
