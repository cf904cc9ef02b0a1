import type net from 'node:net';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import type { ImpairedLink } from '../links/impaired-link.ts';
import type { Plan } from '../plan/plan.ts';
import type { Roster } from '../plan/roster.ts';
import { compileTemplate, type Placeholders } from '../template.ts';
import { causeOf, type Dialer } from './dialer.ts';
import type { Pace } from './pace.ts';

/** Told of each connection's life. `Pace` holds the time and the lag of whatever is being told. */
export interface ConnectionListener {
  /** A step on the way to a subscription, each of which may have waited for this process. */
  progressed(viewer: number): void;
  opened(viewer: number): void;
  subscribed(viewer: number): void;
  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string): void;
  /** Not called after `close`. */
  ended(viewer: number, cause: string): void;
}

export interface ConnectionParts {
  readonly plan: Plan;
  readonly roster: Roster;
  readonly pace: Pace;
  readonly dialer: Dialer;
  readonly placeholders: Placeholders<number>;
  readonly protocol: ProtocolFactory;
  /** By group. */
  readonly links: readonly (ImpairedLink | undefined)[];
}

type ViewerSocket = net.Socket & { viewer: number };

const READ_BUFFER_BYTES = 65_536;

/** One real connection for each viewer, with its protocol on top. All share one read buffer and one set of callbacks. */
export class Connections {
  readonly protocol: Protocol;
  readonly #parts: ConnectionParts;
  readonly #listener: ConnectionListener;
  readonly #sockets: (ViewerSocket | undefined)[];
  readonly #urlTexts: ((viewer: number) => string)[];
  readonly #lastUrls: { text: string; url: URL }[] = [];
  readonly #onreads: net.OnReadOpts[];
  readonly #onConnect: (this: net.Socket) => void;
  readonly #onError: (this: net.Socket, error: Error) => void;
  readonly #onClose: (this: net.Socket) => void;

  constructor(parts: ConnectionParts, listener: ConnectionListener) {
    const { plan, roster, pace, links } = parts;
    this.#parts = parts;
    this.#listener = listener;
    this.#sockets = new Array<ViewerSocket | undefined>(roster.size).fill(undefined);
    this.#urlTexts = plan.target.url.map((text) => compileTemplate(text, 'url', parts.placeholders));
    const protocol = parts.protocol(this.#host());
    this.protocol = protocol;

    const connections = this;
    const buffer = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);
    // The hot path: nothing here may allocate.
    function onRead(this: ViewerSocket, length: number): boolean {
      pace.read();
      connections.#read(this, buffer, length);
      return true;
    }
    function onImpairedRead(this: ViewerSocket, length: number, bytes: Uint8Array): boolean {
      pace.read();
      connections.#receive(this, Buffer.from(bytes.subarray(0, length)));
      return true;
    }
    this.#onreads = links.map((link) =>
      link === undefined
        ? { buffer, callback: onRead }
        : { buffer: buffer.subarray(0, link.readBytes), callback: onImpairedRead },
    );
    this.#onConnect = function () {
      const { viewer } = this as ViewerSocket;
      pace.read();
      listener.progressed(viewer);
      protocol.start(viewer);
    };
    this.#onError = function (error) {
      connections.#lose(this as ViewerSocket, causeOf(error));
    };
    this.#onClose = function () {
      connections.#lose(this as ViewerSocket, 'connection ended');
    };
  }

  connect(viewer: number): void {
    const { plan, roster, dialer } = this.#parts;
    const sources = plan.sourceAddresses;
    const source = sources.length > 0 ? sources[roster.number[viewer]! % sources.length] : undefined;
    this.#adopt(viewer, dialer.dial(this.#url(viewer), this.#onreads[roster.group[viewer]!]!, this.#onConnect, source));
  }

  close(viewer: number): void {
    const socket = this.#sockets[viewer];
    if (socket === undefined) return;
    this.#sockets[viewer] = undefined;
    this.#linkOf(viewer)?.detach(viewer);
    socket.destroy();
    this.protocol.stop(viewer);
  }

  #adopt(viewer: number, opened: net.Socket): ViewerSocket {
    const socket = opened as ViewerSocket;
    socket.viewer = viewer;
    socket.on('error', this.#onError).on('close', this.#onClose);
    this.#sockets[viewer] = socket;
    this.#linkOf(viewer)?.attach(viewer, socket);
    return socket;
  }

  #linkOf(viewer: number): ImpairedLink | undefined {
    return this.#parts.links[this.#parts.roster.group[viewer]!];
  }

  #read(socket: ViewerSocket, bytes: Buffer, length: number): void {
    if (this.#sockets[socket.viewer] === socket) this.protocol.read(socket.viewer, bytes, 0, length);
  }

  #receive(socket: ViewerSocket, bytes: Buffer): void {
    const link = this.#linkOf(socket.viewer);
    if (link === undefined) this.#read(socket, bytes, bytes.length);
    else link.carry(socket.viewer, bytes.length, () => this.#read(socket, bytes, bytes.length));
  }

  #lose(socket: ViewerSocket, cause: string): void {
    const { viewer } = socket;
    if (this.#sockets[viewer] !== socket) return;
    this.#parts.pace.stamp(0);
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
    const endpoint = this.#parts.roster.endpoint[viewer]!;
    const text = this.#urlTexts[endpoint]!(viewer);
    if (this.#lastUrls[endpoint]?.text !== text) this.#lastUrls[endpoint] = { text, url: new URL(text) };
    return this.#lastUrls[endpoint].url;
  }

  #host(): ProtocolHost {
    const { plan, roster, placeholders, dialer, pace } = this.#parts;
    const listener = this.#listener;
    return {
      viewers: roster.size,
      settings: plan.target,
      template: (text, escaping) => compileTemplate(text, escaping, placeholders),
      url: (viewer) => this.#url(viewer),
      write: (viewer, data) => {
        const socket = this.#sockets[viewer];
        if (socket?.writable && !this.#linkOf(viewer)?.isSilent) socket.write(data);
      },
      secure: (viewer) => {
        const socket = this.#adopt(viewer, dialer.upgrade(this.#sockets[viewer]!, this.#url(viewer)));
        socket.on('data', (bytes: Buffer) => {
          pace.read();
          this.#receive(socket, bytes);
        });
      },
      opened: (viewer) => listener.opened(viewer),
      subscribed: (viewer) => listener.subscribed(viewer),
      message: (viewer, bytes, start, end, id) => listener.message(viewer, bytes, start, end, id),
      fail: (viewer, cause) => this.#fail(viewer, cause),
    };
  }
}
