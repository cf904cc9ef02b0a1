import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { codingOf } from '../http/content-coding.ts';
import { InflatingStream } from '../http/inflating-stream.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { isRedirect, type Redirect, redirectedLines, redirectOf } from '../http/redirect.ts';
import { Refusal } from '../http/refusal.ts';
import { headerLines, requestText, viewerLines, withCookies } from '../http/request-head.ts';
import { type ResponseHead, type ResponseListener, ResponseReader } from '../http/response-reader.ts';
import type { ProtocolDefinition } from './definition.ts';
import { failViewer, PacketStream } from './packet-stream.ts';
import {
  type RequestOptions,
  requestOf,
  requestOptions,
  requestProblems,
  type WrittenRequestOptions,
} from './request-options.ts';
import { HTTP_SCHEMES } from './schemes.ts';
import { EventParser } from './sse-events.ts';

/** Of several types, the last counts. */
const EVENT_STREAM = /(^|,)\s*text\/event-stream\s*(;[^,]*)?$/i;
/** Chromium refuses a stream that names any other character set, and the last one named counts. */
const OTHER_CHARSET = /charset=(?!"?utf-8\b)(?!.*charset=)/i;
const STREAMED_CODINGS = ['gzip', 'x-gzip', 'deflate'];
const DEFAULT_HEADERS: Record<string, string> = { Accept: 'text/event-stream', 'Cache-Control': 'no-cache' };

class EventSourceClient implements Protocol, ResponseListener {
  /** Many servers send their headers first and subscribe afterwards. */
  readonly confirms = false;
  private readonly host: ProtocolHost;
  private readonly request: ReturnType<typeof requestOf>;
  private readonly lines: (viewer: number) => string;
  private readonly readers: (ResponseReader | undefined)[];
  private readonly inflaters: (InflatingStream | undefined)[];
  private readonly redirects = new Map<number, Redirect>();
  private readonly events: EventParser;
  private readonly stream: PacketStream;
  /** The viewer being read, or -1 once it has stopped. It lets all the readers share this one listener. */
  private viewer = -1;
  private refusal: Refusal | undefined;

  constructor(host: ProtocolHost<RequestOptions>) {
    const given = Object.keys(host.settings.headers).map((name) => name.toLowerCase());
    const defaults = Object.entries(DEFAULT_HEADERS).filter(([name]) => !given.includes(name.toLowerCase()));
    const lines = headerLines({ ...Object.fromEntries(defaults), ...host.settings.headers });
    this.host = host;
    this.request = requestOf(host);
    this.lines = host.template(viewerLines(lines, undefined), 'header');
    this.readers = new Array<ResponseReader | undefined>(host.viewers).fill(undefined);
    this.inflaters = new Array<InflatingStream | undefined>(host.viewers).fill(undefined);
    this.events = new EventParser(host);
    this.stream = new PacketStream(host, this.events);
  }

  start(viewer: number): void {
    const { host, request } = this;
    const url = host.url(viewer);
    const lastId = host.settings.resume ? this.events.lastIds[viewer] : undefined;
    const redirect = this.redirects.get(viewer);
    const method = redirect?.method ?? request.method;
    let lines = redirect ? redirectedLines(this.lines(viewer), redirect) : this.lines(viewer);
    // The scenario's own Last-Event-ID is only where to begin.
    if (lastId) lines = lines.replace(/^last-event-id:.*\r\n/im, '') + headerLines({ 'Last-Event-ID': lastId });
    this.readers[viewer] = new ResponseReader(this);
    const body = method === 'GET' ? undefined : request.body?.(viewer);
    host.write(viewer, requestText(method, url, withCookies(lines, host.cookies(viewer, url)), body));
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.viewer = viewer;
    try {
      this.readers[viewer]?.read(bytes, start, end);
      if (this.refusal !== undefined) throw this.refusal.error(true);
    } catch (error) {
      const cause = this.refusal?.error(true) ?? error;
      this.refusal = undefined;
      if (this.viewer >= 0 || !(cause instanceof ProtocolError)) failViewer(this.host, viewer, cause);
    }
    this.events.keepBorrowed(viewer);
  }

  stop(viewer: number): void {
    if (viewer === this.viewer) this.viewer = -1;
    this.readers[viewer] = undefined;
    this.inflaters[viewer]?.close();
    this.inflaters[viewer] = undefined;
    const redirect = this.redirects.get(viewer);
    if (redirect?.isPending) redirect.isPending = false;
    else this.redirects.delete(viewer);
    this.stream.stop(viewer);
    this.events.stop(viewer);
  }

  forget(viewer: number): void {
    this.events.forget(viewer);
  }

  /** A browser waits this long each time, with no backoff and no jitter. */
  retryMs(viewer: number): number {
    return this.events.retriesMs[viewer]!;
  }

  /** There is nothing to send, since the request named all the viewer's topics with `{{topics}}`. */
  subscribe(): void {}

  head(head: ResponseHead): void {
    const { host, viewer } = this;
    if (viewer < 0) return;
    const setCookies = head.values('set-cookie');
    if (setCookies.length > 0) host.keepCookies(viewer, host.url(viewer), setCookies);
    if (isRedirect(head)) {
      const redirect = redirectOf(head, host.url(viewer), this.redirects.get(viewer) ?? this.request);
      this.redirects.set(viewer, redirect);
      host.redial(viewer, redirect.url);
    } else if (head.status === 200) this.open(viewer, head);
    else this.refusal = new Refusal(head);
  }

  body(bytes: Buffer, start: number, end: number): void {
    const { viewer } = this;
    if (viewer < 0) return;
    const inflater = this.inflaters[viewer];
    if (this.refusal !== undefined) this.refusal.add(bytes, start, end);
    else if (inflater === undefined) this.stream.read(viewer, bytes, start, end);
    else this.readCompressed(inflater, bytes, start, end);
  }

  end(): void {
    throw new ProtocolError('stream ended');
  }

  private open(viewer: number, head: ResponseHead): void {
    const type = head.header('content-type');
    if (!EVENT_STREAM.test(type ?? '')) throw new ProtocolError('not an event stream', { isFinal: true, words: type });
    if (OTHER_CHARSET.test(type!)) throw new ProtocolError('charset is not UTF-8', { isFinal: true, words: type });
    const coding = codingOf(head);
    if (coding !== undefined) {
      if (!STREAMED_CODINGS.includes(coding)) throw new ProtocolError('unknown content encoding', { words: coding });
      this.inflaters[viewer] = new InflatingStream(coding);
    }
    this.host.opened(viewer);
  }

  private readCompressed(inflater: InflatingStream, bytes: Buffer, start: number, end: number): void {
    const { viewer } = this;
    inflater.read(bytes, start, end, (text, length) => {
      const isOneEvent = length < text.length && text.indexOf('\n\n') === length - 2;
      if (isOneEvent) this.host.reached?.(bytes, end);
      this.stream.read(viewer, text, 0, length);
      this.events.keepBorrowed(viewer);
    });
  }
}

/** Server-sent events, as a browser's `EventSource` reads them. Each event's data is one message. */
export const sse: ProtocolFactory<RequestOptions> = (host): Protocol => new EventSourceClient(host);

export const definition: ProtocolDefinition<RequestOptions, WrittenRequestOptions> = {
  create: sse,
  schemes: HTTP_SCHEMES,
  keys: ['headers', 'resume', 'event', 'split'],
  options: requestOptions,
  problems: requestProblems,
  hasMessageIds: true,
  starter: {
    url: 'http://127.0.0.1:8080/live',
    lines: [`# headers: { Authorization: "Bearer \${TOKEN}" }`, '# event: update # read only the events of this name'],
  },
};
