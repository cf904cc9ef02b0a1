import type net from 'node:net';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import type { ImpairedLink } from '../links/impaired-link.ts';
import type { Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { compileTemplate, type Placeholders } from '../template.ts';
import { BareSocket, type BareSocketListener } from './bare-socket.ts';
import { causeOf, type Dialer } from './dialer.ts';
import { ReadAhead } from './read-ahead.ts';
import type { Traced } from './trace.ts';
import type { WorkerClock } from './worker-clock.ts';

/** Told of each connection's life. `WorkerClock` holds the time and the lag of whatever is being told. */
export interface ConnectionListener {
  /** A step on the way to a subscription, each of which may have waited for this process. */
  progressed(viewer: number): void;
  opened(viewer: number): void;
  subscribed(viewer: number): void;
  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string, subject?: string): void;
  /** Not called after `close`. */
  ended(viewer: number, cause: string): void;
}

export interface ConnectionParts extends Traced {
  readonly plan: Plan;
  readonly viewerPlan: ViewerPlan;
  readonly clock: WorkerClock;
  readonly dialer: Dialer;
  readonly placeholders: Placeholders<number>;
  readonly protocol: ProtocolFactory;
  /** By group. */
  readonly links: readonly (ImpairedLink | undefined)[];
}

/** TLS and impaired links need Node's stream, and so cannot use a `BareSocket`. */
type StreamSocket = net.Socket & { viewer: number };
type ViewerSocket = BareSocket | StreamSocket;

const READ_BUFFER_BYTES = 65_536;
const ENDED = 'connection ended';

/** One real connection for each viewer, with its protocol on top. All share one read buffer and one set of callbacks. */
export class Connections {
  readonly protocol: Protocol;
  /** The worker sets this to zero each time that it tallies it. */
  bytesRead = 0;
  readonly #parts: ConnectionParts;
  readonly #listener: ConnectionListener;
  readonly #buffer = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);
  readonly #sockets: (ViewerSocket | undefined)[];
  readonly #urlTexts: ((viewer: number) => string)[];
  readonly #lastUrls: { text: string; url: URL }[] = [];
  readonly #readAhead: ReadAhead;
  readonly #bareListener: BareSocketListener;

  constructor(parts: ConnectionParts, listener: ConnectionListener) {
    const { plan, viewerPlan, clock } = parts;
    const buffer = this.#buffer;
    this.#parts = parts;
    this.#listener = listener;
    this.#sockets = new Array<ViewerSocket | undefined>(viewerPlan.size).fill(undefined);
    this.#urlTexts = plan.target.url.map((text) => compileTemplate(text, 'url', parts.placeholders));
    const protocol = parts.protocol(this.#host());
    this.protocol = protocol;

    // The two reads here are the hot path: neither may allocate.
    const readAhead = new ReadAhead(viewerPlan.size, plan.target.url.length, buffer, {
      bytes: (viewer, length) => {
        this.bytesRead += length;
        clock.readAhead();
        protocol.read(viewer, buffer, 0, length);
      },
      failed: (viewer, error) => this.#lose(this.#sockets[viewer]!, causeOf(error)),
    });
    this.#readAhead = readAhead;
    clock.afterNap = () => readAhead.follow();
    this.#bareListener = {
      buffer,
      read: ({ viewer }, length) => {
        this.bytesRead += length;
        clock.read();
        readAhead.learn(viewer, viewerPlan.endpoint[viewer]!);
        protocol.read(viewer, buffer, 0, length);
      },
      connected: ({ viewer, descriptor }) => {
        readAhead.descriptors[viewer] = descriptor;
        this.#start(viewer);
      },
      ended: (socket, cause) => this.#lose(socket, cause === 'EOF' ? ENDED : cause),
    };
  }

  connect(viewer: number): void {
    const { plan, viewerPlan, dialer, clock } = this.#parts;
    const sources = plan.sourceAddresses;
    const source = sources.length > 0 ? sources[viewerPlan.number[viewer]! % sources.length] : undefined;
    const url = this.#url(viewer);
    const link = this.#linkOf(viewer);
    const plain = link === undefined ? dialer.plainAddressOf(url) : undefined;
    if (plain !== undefined) {
      this.#sockets[viewer] = new BareSocket(viewer, plain, source, this.#bareListener);
      return;
    }
    const buffer = link === undefined ? this.#buffer : this.#buffer.subarray(0, link.readBytes);
    const callback = (length: number): boolean => {
      clock.read();
      this.#receive(socket, buffer, length);
      return true;
    };
    const socket = this.#adopt(
      viewer,
      dialer.dial(url, { buffer, callback }, () => this.#start(viewer), source),
    );
  }

  close(viewer: number): void {
    const socket = this.#sockets[viewer];
    if (socket === undefined) return;
    this.#sockets[viewer] = undefined;
    this.#readAhead.descriptors[viewer] = -1;
    this.#linkOf(viewer)?.detach(viewer);
    socket.destroy();
    this.protocol.stop(viewer);
  }

  #start(viewer: number): void {
    this.#parts.clock.read();
    this.#listener.progressed(viewer);
    this.#parts.trace?.({ type: 'connected', viewer });
    this.protocol.start(viewer);
  }

  #adopt(viewer: number, opened: net.Socket): StreamSocket {
    const socket = opened as StreamSocket;
    socket.viewer = viewer;
    socket.on('error', (error) => this.#lose(socket, causeOf(error))).on('close', () => this.#lose(socket, ENDED));
    this.#sockets[viewer] = socket;
    this.#linkOf(viewer)?.attach(viewer, socket);
    return socket;
  }

  #linkOf(viewer: number): ImpairedLink | undefined {
    return this.#parts.links[this.#parts.viewerPlan.group[viewer]!];
  }

  #receive(socket: StreamSocket, bytes: Buffer, length: number): void {
    const { viewer } = socket;
    if (this.#sockets[viewer] !== socket) return;
    this.bytesRead += length;
    const link = this.#linkOf(viewer);
    if (link === undefined) this.protocol.read(viewer, bytes, 0, length);
    else this.#carry(link, viewer, Buffer.from(bytes.subarray(0, length)));
  }

  #carry(link: ImpairedLink, viewer: number, bytes: Buffer): void {
    link.carry(viewer, bytes.length, () => this.protocol.read(viewer, bytes, 0, bytes.length));
  }

  #lose(socket: ViewerSocket, cause: string): void {
    const { viewer } = socket;
    if (this.#sockets[viewer] !== socket) return;
    this.#parts.clock.stamp(0);
    const link = this.#linkOf(viewer);
    if (link === undefined) this.#fail(viewer, cause);
    else link.carry(viewer, 0, () => this.#fail(viewer, cause));
  }

  #fail(viewer: number, cause: string): void {
    if (this.#sockets[viewer] === undefined) return;
    this.close(viewer);
    this.#listener.ended(viewer, cause);
  }

  #url(viewer: number): URL {
    const endpoint = this.#parts.viewerPlan.endpoint[viewer]!;
    const text = this.#urlTexts[endpoint]!(viewer);
    if (this.#lastUrls[endpoint]?.text !== text) this.#lastUrls[endpoint] = { text, url: new URL(text) };
    return this.#lastUrls[endpoint].url;
  }

  #host(): ProtocolHost {
    const { plan, viewerPlan, placeholders, dialer, clock } = this.#parts;
    const listener = this.#listener;
    return {
      viewers: viewerPlan.size,
      settings: plan.target,
      template: (text, escaping) => compileTemplate(text, escaping, placeholders),
      url: (viewer) => this.#url(viewer),
      write: (viewer, data) => {
        if (!this.#linkOf(viewer)?.isSilent) this.#sockets[viewer]?.write(data);
      },
      secure: (viewer) => {
        const plain = this.#sockets[viewer]!;
        // From here on the bytes are TLS's to read.
        this.#readAhead.descriptors[viewer] = -1;
        const stream = plain instanceof BareSocket ? plain.intoStream() : plain;
        const socket = this.#adopt(viewer, dialer.upgrade(stream, this.#url(viewer)));
        socket.on('data', (bytes: Buffer) => {
          clock.read();
          this.#receive(socket, bytes, bytes.length);
        });
      },
      opened: (viewer) => listener.opened(viewer),
      subscribed: (viewer) => listener.subscribed(viewer),
      message: (viewer, bytes, start, end, id, subject) => listener.message(viewer, bytes, start, end, id, subject),
      fail: (viewer, cause) => this.#fail(viewer, cause),
    };
  }
}
