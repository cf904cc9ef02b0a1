import { isShortage } from '../../contract/doubt.ts';
import type { FailureDetails, Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { CookieJars } from '../http/cookie-jars.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import type { ImpairedLink } from '../links/impaired-link.ts';
import { cadenceOf, type Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import type { Dialer } from '../sockets/dialer.ts';
import type { Socket, SocketListener } from '../sockets/socket.ts';
import { compileTemplate, type Placeholders } from '../template.ts';
import { Heartbeats } from './heartbeats.ts';
import type { Traced } from './trace.ts';
import { ViewerRequests } from './viewer-requests.ts';
import type { WorkerClock } from './worker-clock.ts';

/** Told of each connection's life. `WorkerClock` holds the time and the lag of whatever is being told. */
export interface ConnectionListener {
  /** A step on the way to a subscription, each of which may have waited for this process. */
  progressed(viewer: number): void;
  opened(viewer: number): void;
  subscribed(viewer: number): void;
  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string, subject?: string): void;
  resumed(viewer: number, hasWorked: boolean): void;
  downgraded(viewer: number, what: string): void;
  /** Not called after `close`. */
  ended(viewer: number, cause: string, how?: FailureDetails): void;
}

export interface ConnectionParts extends Traced {
  readonly plan: Plan;
  readonly viewerPlan: ViewerPlan;
  readonly clock: WorkerClock;
  readonly dialer: Dialer;
  readonly placeholders: Placeholders<number>;
  readonly protocol: ProtocolFactory;
  /** Makes a value secret in all of the run's output. */
  readonly hide?: (secret: string) => void;
  /** By group. */
  readonly links: readonly (ImpairedLink | undefined)[];
}

/** What may follow the last message of a read: a few control characters, such as the line ends that close it. */
const MOST_CLOSING_BYTES = 4;
const FIRST_PRINTABLE = 0x20;
const IP_HOST = /^[\d.]+$|^\[/;

/** One real connection for each viewer, with its protocol on top. */
export class Connections implements SocketListener<number> {
  readonly protocol: Protocol;
  /** The worker sets this to zero each time that it tallies it. */
  bytesRead = 0;
  readonly cookies: CookieJars;
  readonly requests: ViewerRequests;
  readonly #parts: ConnectionParts;
  readonly #listener: ConnectionListener;
  readonly #sockets: (Socket<number> | undefined)[];
  /** The number of each viewer's attempt, which lasts from `connect` to `close`, or 0 between attempts. */
  readonly #attempts: Uint32Array;
  #lastAttempt = 0;
  /** The URLs that protocols have chosen for the current attempts. */
  readonly #chosenUrls = new Map<number, URL>();
  /** The sockets that were given up on a silent link, at most one for each viewer. */
  readonly #abandoned = new Map<number, Socket<number>>();
  /** What to ask when a redialled socket ends, where its protocol may do without it. */
  readonly #survivals = new Map<number, () => boolean>();
  /** Made when a protocol first asks for one. */
  #heartbeats: Heartbeats | undefined;
  readonly #hasLinks: boolean;
  readonly #urlTexts: ((viewer: number) => string)[];
  readonly #lastUrls: { text: string; url: URL }[] = [];
  /** The TLS session of each viewer that has lost a connection. As in a browser, it is offered to the same host only. */
  readonly #sessions = new Map<number, { readonly host: string; readonly session: Buffer }>();
  /** The read that the protocol is working through. */
  #bytes: Buffer | undefined;
  #length = 0;

  constructor(parts: ConnectionParts, listener: ConnectionListener) {
    const { plan, viewerPlan, links } = parts;
    this.#parts = parts;
    this.#listener = listener;
    this.cookies = new CookieJars(parts.hide);
    this.#sockets = new Array<Socket<number> | undefined>(viewerPlan.size).fill(undefined);
    this.#attempts = new Uint32Array(viewerPlan.size);
    this.#hasLinks = links.some((link) => link !== undefined);
    this.#urlTexts = plan.target.url.map((text) => compileTemplate(text, 'url', parts.placeholders));
    this.requests = new ViewerRequests(parts, {
      cookies: this.cookies,
      attemptOf: (viewer) => this.#attempts[viewer]!,
      dialerOf: (viewer) => ({
        dial: (url, owner, told) => parts.dialer.dial(url, owner, told, this.#route(viewer, url)),
      }),
      carry: (viewer, bytes, take) => {
        this.bytesRead += bytes;
        if (bytes > 0) this.#heartbeats?.heard(viewer);
        const link = this.#linkOf(viewer);
        if (link === undefined) take();
        else link.carry(viewer, bytes, take);
      },
      progressed: (viewer) => listener.progressed(viewer),
    });
    this.protocol = parts.protocol(this.#host());
  }

  connect(viewer: number): void {
    const attempt = ++this.#lastAttempt;
    this.#attempts[viewer] = attempt;
    const prepared = this.protocol.prepare?.(viewer);
    if (prepared === undefined) {
      if (this.#attempts[viewer] === attempt) this.#dial(viewer);
      return;
    }
    prepared.then(
      (url) => {
        if (this.#attempts[viewer] !== attempt) return;
        if (url) this.#chosenUrls.set(viewer, url);
        if (url !== null) return this.#dial(viewer);
        this.#linkOf(viewer)?.attach(viewer, { setPaused: (isPaused) => this.requests.setPaused(viewer, isPaused) });
        this.#parts.clock.stamp(0);
        this.protocol.start(viewer);
      },
      (error: unknown) => {
        if (!(error instanceof ProtocolError)) throw error;
        if (this.#attempts[viewer] === attempt) this.#fail(viewer, error.message, error.how);
      },
    );
  }

  /** Call at each of the worker's beats. */
  beat(nowMs: number): void {
    this.#heartbeats?.advance(nowMs);
  }

  #dial(viewer: number): void {
    const link = this.#linkOf(viewer);
    const url = this.#url(viewer);
    const { address, from } = this.#route(viewer, url);
    const socket = this.#parts.dialer.dial(url, viewer, this, {
      address,
      from,
      session: this.#sessionFor(viewer, url),
      readBytes: link?.readBytes,
    });
    this.#sockets[viewer] = socket;
    link?.attach(viewer, socket);
  }

  #route(viewer: number, url: URL): { address: string | undefined; from: string | undefined } {
    const { plan, viewerPlan } = this.#parts;
    const sources = plan.sourceAddresses;
    const address = plan.target.addresses?.[viewerPlan.endpoint[viewer]!];
    return {
      address: address !== undefined && url.hostname === this.#plannedUrl(viewer).hostname ? address : undefined,
      from: sources.length > 0 ? sources[viewerPlan.number[viewer]! % sources.length] : undefined,
    };
  }

  /** `isForGood` says that the viewer will not connect again. */
  close(viewer: number, isForGood = false): void {
    if (isForGood) {
      this.#sessions.delete(viewer);
      this.cookies.forget(viewer);
      this.#abandoned.get(viewer)?.destroy();
      this.#abandoned.delete(viewer);
    }
    if (this.#attempts[viewer] === 0) return;
    this.#attempts[viewer] = 0;
    this.requests.end(viewer);
    this.#stop(viewer, isForGood);
    this.#chosenUrls.delete(viewer);
  }

  #redial(viewer: number, url: URL, survives: (() => boolean) | undefined): void {
    if (this.#attempts[viewer] === 0) return;
    if (this.#sockets[viewer] !== undefined) this.#stop(viewer, false);
    this.requests.setPaused(viewer, false);
    if (survives) this.#survivals.set(viewer, survives);
    this.#chosenUrls.set(viewer, url);
    this.#dial(viewer);
  }

  #stop(viewer: number, isForGood: boolean): void {
    const socket = this.#sockets[viewer];
    if (socket !== undefined && !isForGood) this.#keepSession(viewer, socket);
    this.#heartbeats?.clear(viewer);
    this.#survivals.delete(viewer);
    this.#sockets[viewer] = undefined;
    this.#linkOf(viewer)?.detach(viewer);
    if (socket !== undefined) this.#release(viewer, socket, isForGood);
    this.protocol.stop(viewer);
  }

  /** No goodbye crosses a silent link, so the server is left with the connection that the viewer had. */
  #release(viewer: number, socket: Socket<number>, isForGood: boolean): void {
    if (isForGood || !this.#linkOf(viewer)?.isSilent || this.#abandoned.has(viewer)) socket.destroy();
    else {
      socket.abandon();
      this.#abandoned.set(viewer, socket);
    }
  }

  connected(viewer: number): void {
    this.#listener.progressed(viewer);
    this.#parts.trace?.({ type: 'connected', viewer });
    this.protocol.start(viewer);
  }

  progressed(viewer: number): void {
    this.#listener.progressed(viewer);
  }

  /** The hot path, which allocates nothing on a good link. */
  read(viewer: number, bytes: Buffer, length: number): void {
    const link = this.#linkOf(viewer);
    this.bytesRead += length;
    if (link === undefined) this.#parse(viewer, bytes, length);
    else this.#carry(link, viewer, Buffer.from(bytes.subarray(0, length)));
  }

  ended(viewer: number, cause: string): void {
    const link = this.#linkOf(viewer);
    // A shortage on this machine must be counted, and not hidden by doing without the socket.
    if (!isShortage(cause) && this.#survivals.get(viewer)?.()) {
      link?.move(viewer, { setPaused: (isPaused) => this.requests.setPaused(viewer, isPaused) });
      this.#sockets[viewer]?.destroy();
      this.#sockets[viewer] = undefined;
    } else if (link === undefined) this.#fail(viewer, cause);
    else {
      this.#keepSession(viewer, this.#sockets[viewer]!);
      link.carry(viewer, 0, () => this.#fail(viewer, cause));
    }
  }

  #linkOf(viewer: number): ImpairedLink | undefined {
    return this.#hasLinks ? this.#parts.links[this.#parts.viewerPlan.group[viewer]!] : undefined;
  }

  #carry(link: ImpairedLink, viewer: number, bytes: Buffer): void {
    link.carry(viewer, bytes.length, () => this.#parse(viewer, bytes, bytes.length));
  }

  #parse(viewer: number, bytes: Buffer, length: number): void {
    this.#bytes = bytes;
    this.#length = length;
    this.#heartbeats?.heard(viewer);
    this.protocol.read(viewer, bytes, 0, length);
  }

  #reached(bytes: Buffer, end: number): void {
    const length = this.#length;
    if (bytes !== this.#bytes || length - end > MOST_CLOSING_BYTES) return;
    for (let at = end; at < length; at++) if (bytes[at]! >= FIRST_PRINTABLE) return;
    this.#parts.clock.reachedLast();
  }

  #keepSession(viewer: number, socket: Socket<number>): void {
    const session = socket.session();
    if (session !== undefined) this.#sessions.set(viewer, { host: this.#url(viewer).host, session });
  }

  #sessionFor(viewer: number, url: URL): Buffer | undefined {
    const kept = this.#sessions.get(viewer);
    return kept !== undefined && kept.host === url.host ? kept.session : undefined;
  }

  #fail(viewer: number, cause: string, how?: FailureDetails): void {
    if (this.#attempts[viewer] === 0) return;
    this.close(viewer);
    this.#listener.ended(viewer, cause, how);
  }

  #url(viewer: number): URL {
    return this.#chosenUrls.get(viewer) ?? this.#plannedUrl(viewer);
  }

  #plannedUrl(viewer: number): URL {
    const endpoint = this.#parts.viewerPlan.endpoint[viewer]!;
    const text = this.#urlTexts[endpoint]!(viewer);
    if (this.#lastUrls[endpoint]?.text !== text) this.#lastUrls[endpoint] = { text, url: new URL(text) };
    return this.#lastUrls[endpoint].url;
  }

  #host(): ProtocolHost {
    const { plan, viewerPlan, placeholders, dialer } = this.#parts;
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
        const url = this.#url(viewer);
        // A cluster announces its servers by address, and their certificates are for the name that the viewer was given.
        const planned = this.#plannedUrl(viewer);
        const named = IP_HOST.test(url.hostname) && !IP_HOST.test(planned.hostname) ? planned : url;
        this.#sockets[viewer]!.secure(dialer.peerOf(named, this.#sessionFor(viewer, url)));
      },
      reached: (bytes, end) => this.#reached(bytes, end),
      opened: (viewer) => listener.opened(viewer),
      subscribed: (viewer) => listener.subscribed(viewer),
      message: (viewer, bytes, start, end, id, subject) => {
        this.#reached(bytes, end);
        listener.message(viewer, bytes, start, end, id, subject);
      },
      fail: (viewer, cause, how) => this.#fail(viewer, cause, how),
      heartbeat: (viewer, heartbeat) => {
        if (this.#attempts[viewer] === 0) return;
        this.#heartbeats ??= new Heartbeats(viewerPlan.size, cadenceOf(plan).beatMs, {
          beat: (due) => this.protocol.beat?.(due),
          timedOut: (silent) => this.#fail(silent, 'heartbeat timed out'),
        });
        this.#heartbeats.set(viewer, heartbeat, this.#parts.clock.now());
      },
      resumed: (viewer, hasWorked) => listener.resumed(viewer, hasWorked),
      downgraded: (viewer, what) => listener.downgraded(viewer, what),
      redial: (viewer, url, survives) => this.#redial(viewer, url, survives),
      request: (viewer, request) => this.requests.send(viewer, request),
      cookies: (viewer, url) => this.cookies.header(viewer, url),
      keepCookies: (viewer, url, setCookies) => this.cookies.keep(viewer, url, setCookies),
    };
  }
}
