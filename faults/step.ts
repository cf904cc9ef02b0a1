import type { HttpCall } from '../contract/fault-schema.ts';
import { formatMs } from '../contract/format.ts';
import { call } from '../loadgen/http/call.ts';
import { isSuccess } from '../loadgen/http/status.ts';
import { parseJson } from '../loadgen/reading/fields.ts';
import { type CommandPlace, run } from './run.ts';

/** An interrupted call is given this long to answer, since the server could otherwise finish it after the undo. */
const LAST_ANSWER_MS = 5000;

/** A command or a call, with its placeholders filled in. */
export type Step = string[] | HttpCall;

/** Makes one call, and follows no redirect. Its errors never quote the URL or a body, which may hold secrets. */
async function http({ url, method, headers, body }: HttpCall, limit: AbortSignal): Promise<void> {
  const typed =
    body === undefined
      ? headers
      : { 'content-type': parseJson(body) === undefined ? 'text/plain' : 'application/json', ...headers };
  const { status, failure } = await call(url, { method, headers: typed, body, discardsBody: true, signal: limit });
  if (failure !== undefined) throw new Error(`the call failed (${failure})`);
  if (!isSuccess(status)) throw new Error(`the answer was HTTP ${status}`);
}

/** Its errors quote neither the step nor its output, so they hold no secret. */
export async function perform(
  step: Step,
  settings: CommandPlace & { timeoutMs: number },
  stopped?: AbortSignal,
): Promise<void> {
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
