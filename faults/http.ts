import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { finished } from 'node:stream/promises';
import type { HttpCall } from '../contract/fault-schema.ts';
import { causeOf } from '../loadgen/publishers/cause.ts';
import { parseJson } from '../loadgen/reading/fields.ts';

/** Makes one call, and follows no redirect. Its errors never quote the URL or a body, which may hold secrets. */
export async function http({ url, method, headers, body }: HttpCall, limit: AbortSignal): Promise<void> {
  let status: number;
  try {
    const target = new URL(url);
    const type =
      body === undefined ? {} : { 'content-type': parseJson(body) === undefined ? 'text/plain' : 'application/json' };
    // Node frames no body by itself for a method such as DELETE.
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const send = target.protocol === 'https:' ? secureRequest : plainRequest;
    const request = send(target, { method, headers: { ...type, ...length, ...headers }, agent: false, signal: limit });
    const [response] = (await once(request.end(body), 'response')) as [IncomingMessage];
    // From here on a failure shows on the response too.
    request.on('error', () => undefined);
    await finished(response.resume());
    status = response.statusCode ?? 0;
  } catch (error) {
    throw new Error(`the call failed (${causeOf(error)})`);
  }
  if (status < 200 || status > 299) throw new Error(`the answer was HTTP ${status}`);
}
