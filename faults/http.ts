import type { HttpCall } from '../contract/fault-schema.ts';
import { call } from '../loadgen/http/call.ts';
import { isSuccess } from '../loadgen/http/status.ts';
import { parseJson } from '../loadgen/reading/fields.ts';

/** Makes one call, and follows no redirect. Its errors never quote the URL or a body, which may hold secrets. */
export async function http({ url, method, headers, body }: HttpCall, limit: AbortSignal): Promise<void> {
  const typed =
    body === undefined
      ? headers
      : { 'content-type': parseJson(body) === undefined ? 'text/plain' : 'application/json', ...headers };
  const { status, failure } = await call(url, { method, headers: typed, body, discardsBody: true, signal: limit });
  if (failure !== undefined) throw new Error(`the call failed (${failure})`);
  if (!isSuccess(status)) throw new Error(`the answer was HTTP ${status}`);
}
