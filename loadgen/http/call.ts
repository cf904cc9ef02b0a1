import http, { type ClientRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { ConnectionOptions } from 'node:tls';
import { causeOf } from '../publishers/cause.ts';
import { isSuccess } from './status.ts';

export interface CallOptions {
  readonly method?: string | undefined;
  /** Of two names that differ only in case, the later one is sent. */
  readonly headers?: Record<string, string> | undefined;
  readonly body?: string | undefined;
  readonly tls?: ConnectionOptions | undefined;
  /** Keeps connections open between calls. Without it, the call has a connection of its own. */
  readonly agents?: { readonly plain: http.Agent; readonly secure: https.Agent } | undefined;
  /** A longer reply is cut off, and the call fails. */
  readonly maxBytes?: number | undefined;
  /** The reply is read to its end, and `body` is left empty. */
  readonly discardsBody?: boolean;
  /** For the whole call, to the last byte of the reply. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface CallResult {
  /** 0 if no answer began. */
  readonly status: number;
  readonly location: string | undefined;
  readonly headers?: IncomingHttpHeaders | undefined;
  /** Empty if the call failed. */
  readonly body: Buffer;
  /** Why there is no whole reply, in a few fixed words. It never quotes the URL or a body, which may hold secrets. */
  readonly failure: string | undefined;
}

const MAX_REDIRECTS = 10;
const TIMEOUT = 'timeout';
const TOO_LARGE = 'too large';
const FAILURES_IN_WORDS: Record<string, string> = {
  [TIMEOUT]: 'no answer in time',
  [TOO_LARGE]: 'the reply is larger than target.maxMessageSize',
};

function send(url: string | URL, { method, headers, body, tls, agents, signal }: CallOptions): ClientRequest {
  const target = new URL(url);
  const isSecure = target.protocol === 'https:';
  const agent = (isSecure ? agents?.secure : agents?.plain) ?? false;
  // Node frames no body by itself for a method such as DELETE.
  const framed = body === undefined ? headers : { ...headers, 'content-length': Buffer.byteLength(body) };
  return (isSecure ? https : http).request(target, { ...tls, method, headers: framed, agent, signal }).end(body);
}

/**
 * Makes one request from the controller. Viewers use the workers' `RequestPool` instead. It never rejects, follows no
 * redirect, and never sends a request that the server may already have.
 */
export function call(url: string | URL, options: CallOptions): Promise<CallResult> {
  const { maxBytes = Infinity, discardsBody, timeoutMs } = options;
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let request: ClientRequest | undefined;
    let response: IncomingMessage | undefined;
    let wasStale = false;
    let isOver = false;
    const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs, TIMEOUT);
    const fail = (error: unknown): void => end(causeOf(error));

    function end(failure?: string): void {
      if (isOver) return;
      isOver = true;
      clearTimeout(timer);
      if (failure !== undefined) request?.destroy();
      const body = Buffer.concat(failure === undefined ? chunks : []);
      const result = { status: response?.statusCode ?? 0, location: response?.headers.location, body, failure };
      resolve(wasStale ? call(url, options) : { ...result, headers: response?.headers });
    }

    function read(reply: IncomingMessage): void {
      let bytes = 0;
      response = reply.on('error', fail).on('end', end);
      reply.on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > maxBytes) end(TOO_LARGE);
        else if (!discardsBody) chunks.push(chunk);
      });
    }

    try {
      request = send(url, options).on('response', read).on('error', fail);
    } catch (error) {
      return fail(error);
    }
    request.on('close', () => response ?? end('connection lost'));
    // The server may have closed a kept connection just before it was picked. Nothing was then written to it.
    request.on('socket', (socket) => (wasStale = request.reusedSocket && !socket.writable));
  });
}

type GetOptions = Pick<CallOptions, 'headers' | 'tls' | 'maxBytes'> & { readonly timeoutMs: number };

/** Rejects unless the answer is a whole 200. */
export async function getText(url: string, options: GetOptions): Promise<string> {
  const { status, body, failure } = await call(url, options);
  if (status !== 0 && status !== 200) throw new Error(`HTTP ${status}`);
  if (failure !== undefined) throw new Error(FAILURES_IN_WORDS[failure] ?? failure);
  return new TextDecoder().decode(body);
}

export async function getJson(url: string, options: GetOptions): Promise<unknown> {
  const body = await getText(url, options);
  try {
    return JSON.parse(body);
  } catch {
    throw new Error('the reply is not JSON');
  }
}

/** Follows redirects. It goes through Node's global agents, which are where a proxy is configured. */
export async function download(url: string, timeoutMs: number): Promise<Buffer> {
  const agents = { plain: http.globalAgent, secure: https.globalAgent };
  for (let at = new URL(url), redirects = 0; ; redirects++) {
    const { status, location, body, failure } = await call(at, { agents, timeoutMs });
    if (failure !== undefined) throw new Error(`${url}: ${failure}`);
    if (isSuccess(status)) return body;
    if (status >= 400 || location === undefined || redirects === MAX_REDIRECTS)
      throw new Error(`${url} answered ${status}`);
    at = new URL(location, at);
  }
}
