import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../../loadgen/http/call.ts';
import { isSuccess } from '../../loadgen/http/status.ts';
import { causeOf } from '../../loadgen/publishers/cause.ts';

const ASK_AGAIN_MS = 25;
const ANSWER_WITHIN_MS = 5000;

/** Asks a component once. Gives why it is not ready, or undefined if it is. It never rejects. */
export type ReadyCheck = (givenUp?: AbortSignal) => Promise<string | undefined>;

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
export function readyCheckOf(url: string): ReadyCheck {
  return async (givenUp) => {
    const signal = AbortSignal.any([AbortSignal.timeout(ANSWER_WITHIN_MS), ...(givenUp ? [givenUp] : [])]);
    if (/^tcp:/i.test(url)) return whyNotAccepted(new URL(url), signal);
    const { status, failure } = await call(url, { discardsBody: true, signal });
    return failure ?? (isSuccess(status) ? undefined : `HTTP ${status}`);
  };
}

/** Asks until the component is ready. Once `givenUp` aborts, it rejects with the last reason why it was not. */
export async function untilReady(check: ReadyCheck, givenUp: AbortSignal): Promise<void> {
  let lastWhy = 'no answer';
  while (!givenUp.aborted) {
    const why = await check(givenUp);
    if (why === undefined) return;
    if (!givenUp.aborted) lastWhy = why;
    await sleep(ASK_AGAIN_MS);
  }
  throw new Error(lastWhy);
}
