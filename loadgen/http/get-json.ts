import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import type { TlsMaterial } from '../plan/plan.ts';

export interface GetOptions {
  readonly headers?: Record<string, string>;
  readonly tls?: TlsMaterial | undefined;
  readonly maxBytes?: number;
  readonly timeoutMs: number;
}

/** One GET from the controller, off the fast path. Its errors never quote the URL or the body, which may hold secrets. */
export async function getText(
  url: string,
  { headers, tls, maxBytes = Infinity, timeoutMs }: GetOptions,
): Promise<string> {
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
    if (response.statusCode === 200) return await text(body);
    response.destroy();
    throw new Error(`HTTP ${response.statusCode}`);
  } catch (error) {
    if (signal.aborted) throw new Error('no answer in time');
    throw new Error((error as NodeJS.ErrnoException).code ?? (error as Error).message);
  }
}

export async function getJson(url: string, options: GetOptions): Promise<unknown> {
  const body = await getText(url, options);
  try {
    return JSON.parse(body);
  } catch {
    throw new Error('the reply is not JSON');
  }
}
