import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { headerLines, requestHead } from '../http/request-head.ts';
import { type ResponseHead, type ResponseListener, ResponseReader } from '../http/response-reader.ts';
import type { ProtocolDefinition } from './definition.ts';
import { failViewer, PacketStream } from './packet-stream.ts';
import { HTTP_SCHEMES } from './schemes.ts';
import { EventParser } from './sse-events.ts';

const EVENT_STREAM = /^text\/event-stream\s*(;|$)/i;
const DEFAULT_HEADERS: Record<string, string> = { Accept: 'text/event-stream', 'Cache-Control': 'no-cache' };

class EventSourceClient implements Protocol, ResponseListener {
  /** Many servers send their headers first and subscribe afterwards. */
  readonly confirms = false;
  private readonly host: ProtocolHost;
  private readonly lines: (viewer: number) => string;
  private readonly readers: (ResponseReader | undefined)[];
  private readonly events: EventParser;
  private readonly stream: PacketStream;
  /** The viewer being read, or -1 once it has stopped. It lets all the readers share this one listener. */
  private viewer = -1;

  constructor(host: ProtocolHost) {
    const given = Object.keys(host.settings.headers).map((name) => name.toLowerCase());
    const defaults = Object.entries(DEFAULT_HEADERS).filter(([name]) => !given.includes(name.toLowerCase()));
    this.host = host;
    this.lines = host.template(headerLines({ ...Object.fromEntries(defaults), ...host.settings.headers }), 'header');
    this.readers = new Array<ResponseReader | undefined>(host.viewers).fill(undefined);
    this.events = new EventParser(host);
    this.stream = new PacketStream(host, this.events);
  }

  start(viewer: number): void {
    const lastId = this.host.settings.resume ? this.events.lastIds[viewer] : undefined;
    let lines = this.lines(viewer);
    // The scenario's own Last-Event-ID is only where to begin.
    if (lastId) lines = lines.replace(/^last-event-id:.*\r\n/im, '') + headerLines({ 'Last-Event-ID': lastId });
    this.readers[viewer] = new ResponseReader(this);
    this.host.write(viewer, requestHead(this.host.url(viewer), lines));
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.viewer = viewer;
    try {
      this.readers[viewer]?.read(bytes, start, end);
    } catch (error) {
      if (this.viewer >= 0 || !(error instanceof ProtocolError)) failViewer(this.host, viewer, error);
    }
    this.events.keepBorrowed(viewer);
  }

  stop(viewer: number): void {
    if (viewer === this.viewer) this.viewer = -1;
    this.readers[viewer] = undefined;
    this.stream.stop(viewer);
    this.events.stop(viewer);
  }

  forget(viewer: number): void {
    this.events.lastIds[viewer] = undefined;
  }

  /** There is nothing to send, since the request named all the viewer's topics with `{{topics}}`. */
  subscribe(): void {}

  head(head: ResponseHead): void {
    if (this.viewer < 0) return;
    if (head.status !== 200) throw new ProtocolError(`HTTP ${head.status}`);
    if (!EVENT_STREAM.test(head.header('content-type') ?? '')) throw new ProtocolError('not an event stream');
    const encoding = head.header('content-encoding');
    if (encoding && encoding.toLowerCase() !== 'identity') throw new ProtocolError('compressed event stream');
    this.host.opened(this.viewer);
  }

  body(bytes: Buffer, start: number, end: number): void {
    if (this.viewer >= 0) this.stream.read(this.viewer, bytes, start, end);
  }

  end(): void {
    throw new ProtocolError('stream ended');
  }
}

/** Server-sent events. Each event's data is one message. */
export const sse: ProtocolFactory = (host: ProtocolHost): Protocol => new EventSourceClient(host);

export const definition: ProtocolDefinition = {
  create: sse,
  schemes: HTTP_SCHEMES,
  keys: ['headers', 'resume', 'event', 'split'],
  hasMessageIds: true,
  starter: {
    url: 'http://127.0.0.1:8080/live',
    lines: [`# headers: { Authorization: "Bearer \${TOKEN}" }`, '# event: update # read only the events of this name'],
  },
};
