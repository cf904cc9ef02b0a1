import type { Protocol, ProtocolHost, ViewerReply } from '../../contract/protocol.ts';
import { isRedirect, isSentOn, type Redirect, redirectOf } from '../http/redirect.ts';
import { isSuccess } from '../http/status.ts';
import type { ProtocolDefinition } from './definition.ts';
import { failViewer } from './packet-stream.ts';
import {
  type RequestOptions,
  requestOf,
  requestOptions,
  requestProblems,
  type WrittenRequestOptions,
} from './request-options.ts';
import { HTTP_SCHEMES } from './schemes.ts';

/** Besides an empty success, these are how servers end a wait in which nothing happened. */
const NO_NEWS = [304, 408];

/** Repeats one request, which the server holds until it has news. Each reply's body is one message. */
export function longPoll(host: ProtocolHost<RequestOptions>): Protocol {
  const request = requestOf(host);
  const fills = Object.entries(host.settings.headers).map(
    ([name, text]) => [name, host.template(text, 'header')] as const,
  );
  const isOpen = new Uint8Array(host.viewers);

  function open(viewer: number): void {
    if (isOpen[viewer] === 1) return;
    isOpen[viewer] = 1;
    host.opened(viewer);
  }

  function take(viewer: number, { status, body: bytes }: ViewerReply): void {
    if (!isSuccess(status) && !NO_NEWS.includes(status)) {
      host.fail(viewer, `HTTP ${status}`, { words: bytes.toString().trim() || undefined });
      return;
    }
    open(viewer);
    if (isOpen[viewer] === 1 && isSuccess(status) && bytes.length > 0) host.message(viewer, bytes, 0, bytes.length);
    if (isOpen[viewer] === 1) poll(viewer);
  }

  /** As with a browser's `fetch`, a redirect is for one request, and the next starts at `target.url`. */
  function poll(viewer: number, redirect?: Redirect): void {
    const { url, method } = redirect ?? { url: host.url(viewer), method: request.method };
    const sentOn = fills.filter(([name]) => isSentOn(name, redirect));
    const headers = Object.fromEntries(sentOn.map(([name, fill]) => [name, fill(viewer)]));
    const body = method === 'GET' ? undefined : request.body?.(viewer);
    host
      .request(viewer, { method, url, headers, body, isHeld: true, mayRepeat: true, sent: () => open(viewer) })
      .then((reply) =>
        isRedirect(reply) ? poll(viewer, redirectOf(reply, url, redirect ?? request)) : take(viewer, reply),
      )
      .catch((error: unknown) => failViewer(host, viewer, error));
  }

  return {
    confirms: false,
    prepare: async () => null,
    start: (viewer) => poll(viewer),
    read(): void {},
    // The request names all the viewer's topics with `{{topics}}`.
    subscribe(): void {},
    stop(viewer: number): void {
      isOpen[viewer] = 0;
    },
  };
}

export const definition: ProtocolDefinition<RequestOptions, WrittenRequestOptions> = {
  create: longPoll,
  schemes: HTTP_SCHEMES,
  keys: ['headers', 'split', 'encoding'],
  options: requestOptions,
  problems: requestProblems,
  starter: {
    url: 'http://127.0.0.1:8080/poll?after={{cursor}}',
    lines: [
      '# {{cursor}} is the last sequence that the viewer has, or 0. It also works in headers and body.',
      `# headers: { Authorization: "Bearer \${TOKEN}" }`,
    ],
  },
};
