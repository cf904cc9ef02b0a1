import type { HttpCall } from '../contract/fault-schema.ts';
import { formatMs } from '../contract/format.ts';
import { http } from './http.ts';
import { type CommandPlace, run } from './run.ts';

/** An interrupted call is given this long to answer, since the server could otherwise finish it after the undo. */
const LAST_ANSWER_MS = 5000;

/** A command or a call, with its placeholders filled in. */
export type Step = string[] | HttpCall;

export interface StepSettings extends CommandPlace {
  readonly timeoutMs: number;
}

/** Its errors quote neither the step nor its output, so they hold no secret. */
export async function perform(step: Step, settings: StepSettings, stopped?: AbortSignal): Promise<void> {
  const limit = new AbortController();
  const endAfter = (ms: number, why: string): NodeJS.Timeout => setTimeout(() => limit.abort(new Error(why)), ms);
  const timers = [endAfter(settings.timeoutMs, `it took more than ${formatMs(settings.timeoutMs)}`)];
  const cutShort = (): void =>
    void timers.push(endAfter(Array.isArray(step) ? 0 : LAST_ANSWER_MS, 'the run was cut short'));
  stopped?.addEventListener('abort', cutShort);
  try {
    await (Array.isArray(step) ? run(step, settings, limit.signal) : http(step, limit.signal));
  } catch (error) {
    throw limit.signal.aborted ? limit.signal.reason : error;
  } finally {
    stopped?.removeEventListener('abort', cutShort);
    for (const timer of timers) clearTimeout(timer);
  }
}
