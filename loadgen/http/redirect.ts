import { ProtocolError } from './protocol-error.ts';
import type { ResponseHead } from './response-head.ts';

type Reply = Pick<ResponseHead, 'status' | 'header'>;

/** Where a request has been sent on to. */
export interface Redirect {
  readonly url: URL;
  readonly method: string;
  readonly count: number;
  readonly hasLeftOrigin: boolean;
  /** Until the connection that brought the redirect has been stopped. */
  isPending: boolean;
}

const STATUSES = [301, 302, 303, 307, 308];
/** As in a browser. */
const MAX_REDIRECTS = 20;
const OF_ONE_ORIGIN = /^(authorization|cookie|host)(:|$)/i;

export const isRedirect = (head: Reply): boolean =>
  STATUSES.includes(head.status) && head.header('location') !== undefined;

/** Follows the Fetch standard. `before` is the request that was answered. Throws `ProtocolError`. */
export function redirectOf(head: Reply, from: URL, before: Partial<Redirect> & { method: string }): Redirect {
  const location = head.header('location')!.split(', ')[0]!;
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw new ProtocolError('bad redirect');
  const count = (before.count ?? 0) + 1;
  if (count > MAX_REDIRECTS) throw new ProtocolError('too many redirects');
  const becomesGet = head.status === 303 || (head.status < 303 && before.method === 'POST');
  const hasLeftOrigin = before.hasLeftOrigin === true || url.origin !== from.origin;
  return { url, method: becomesGet ? 'GET' : before.method, count, hasLeftOrigin, isPending: true };
}

/** Credentials are not sent on to another origin. */
export const isSentOn = (nameOrLine: string, redirect: Redirect | undefined): boolean =>
  !(redirect?.hasLeftOrigin && OF_ONE_ORIGIN.test(nameOrLine));

export const redirectedLines = (lines: string, redirect: Redirect): string =>
  lines.replace(/.*\r\n/g, (line) => (isSentOn(line, redirect) ? line : ''));
