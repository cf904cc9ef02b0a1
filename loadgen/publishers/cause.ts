import { StartError } from '../../contract/errors.ts';

/** An error whose message is ours, and so is safe to show. */
export class PublishError extends Error {}

/** A library's message may quote the URL or a header, so only its code is used. */
export function causeOf(error: unknown): string {
  if (error instanceof PublishError) return error.message;
  if (!(error instanceof Error)) return 'connection failed';
  const { code } = error as NodeJS.ErrnoException;
  if (typeof code === 'string' && /^[A-Z][A-Z0-9_]{1,63}$/.test(code)) return code;
  return causeOf(error instanceof AggregateError ? error.errors[0] : error.cause);
}

/** Names the scheme, host and port alone: a path can hold a secret, as a query can. */
export function unreachable(url: string, error: unknown): StartError {
  if (!URL.canParse(url)) return new StartError('publish.url is not a URL.');
  const { protocol, host } = new URL(url);
  return new StartError(`Cannot publish to ${protocol}//${host}: ${causeOf(error)}.`);
}
