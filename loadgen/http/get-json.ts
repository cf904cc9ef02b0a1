import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import type { TlsMaterial } from '../plan/plan.ts';

export interface GetOptions {
  readonly headers?: Record<string, string>;
  readonly tls?: TlsMaterial | undefined;
  readonly maxBytes?: number;
  readonly timeoutMs: number;
}

/** One GET from the controller, off the fast path. Its errors never quote the URL or the body, which may hold secrets. */
export async function getJson(
  url: string,
  { headers, tls, maxBytes = Infinity, timeoutMs }: GetOptions,
): Promise<unknown> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const request = (url.startsWith('https:') ? https : http).get(url, { ...tls, headers, signal, agent: false });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    let bytes = 0;
    const body = response.map((chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new Error('the reply is larger than target.maxMessageSize');
      return chunk;
    });
    if (response.statusCode === 200) return await json(body);
    response.destroy();
    throw new Error(`HTTP ${response.statusCode}`);
  } catch (error) {
    if (error instanceof SyntaxError) throw new Error('the reply is not JSON');
    if (signal.aborted) throw new Error('no answer in time');
    throw new Error((error as NodeJS.ErrnoException).code ?? (error as Error).message);
  }
}
