import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { failViewer, PacketStream } from './packet-stream.ts';
import { clientFrame, OPCODES } from './websocket-client-frame.ts';
import { type FrameListener, FrameParser } from './websocket-frames.ts';
import { Handshake } from './websocket-handshake.ts';

export interface WebSocketOptions {
  /** Offered when the scenario names none. */
  readonly subprotocols?: readonly string[];
  /**
   * Message boundaries mean nothing to the inner protocol, which limits sizes itself: it reads bytes as they arrive,
   * and writes binary frames. Otherwise each `read` is one whole message, and a string is written as a text frame.
   */
  readonly byteStream?: boolean;
  /** Names the server's own origin as the page's, unless the scenario's headers name one. */
  readonly sendsOrigin?: boolean;
  /** The URL to ask for in the handshake, given the viewer's. */
  readonly handshakeUrl?: (url: URL) => URL;
}

const STOPPED = 0;
const OPENING = 1;
const OPEN = 2;
const CLOSING = 3;

const NORMAL_CLOSURE = Uint8Array.of(0x03, 0xe8);
const NO_STATUS_CODE = 1005;

/** The keys of `target` that the opening handshake reads. */
export const HANDSHAKE_KEYS = ['headers', 'subprotocols', 'compress'];

function withOrigin(request: string, { origin }: URL): string {
  return /^origin:/im.test(request) ? request : `${request.slice(0, -2)}Origin: http${origin.slice(2)}\r\n\r\n`;
}

class WebSocketClient<Options> implements Protocol, FrameListener {
  readonly confirms: boolean;
  readonly keepAlive: Protocol['keepAlive'];
  readonly unwrap: Protocol['unwrap'];
  readonly unwrapKeys: Protocol['unwrapKeys'];
  readonly sendMessage: Protocol['sendMessage'];
  readonly forget: Protocol['forget'];
  readonly subscribe: Protocol['subscribe'];
  readonly unsubscribe: Protocol['unsubscribe'];
  readonly matchesWildcard: Protocol['matchesWildcard'];
  readonly prepare: Protocol['prepare'];
  readonly retryMs: Protocol['retryMs'];
  private readonly host: ProtocolHost;
  private readonly options: WebSocketOptions;
  private readonly inner: Protocol;
  private readonly phases: Uint8Array;
  private readonly handshake: Handshake;
  private readonly frames: FrameParser;
  private readonly stream: PacketStream;

  constructor(host: ProtocolHost<Options>, createInner: ProtocolFactory<Options>, options: WebSocketOptions) {
    const { viewers, settings } = host;
    this.host = host;
    this.options = options;
    this.phases = new Uint8Array(viewers);
    const subprotocols = settings.subprotocols.length > 0 ? settings.subprotocols : (options.subprotocols ?? []);
    this.handshake = new Handshake(host, subprotocols);
    const byteStream = options.byteStream ?? false;
    this.frames = new FrameParser(this, { viewers, maxMessageBytes: settings.maxMessageSize, byteStream });
    this.stream = new PacketStream(host, this.frames);
    this.inner = createInner({
      viewers,
      settings,
      template: host.template.bind(host),
      url: host.url.bind(host),
      write: this.send.bind(this),
      reached: this.reached.bind(this),
      opened: host.opened.bind(host),
      subscribed: host.subscribed.bind(host),
      message: host.message.bind(host),
      fail: host.fail.bind(host),
      heartbeat: host.heartbeat.bind(host),
      resumed: host.resumed.bind(host),
      downgraded: (viewer, what) => host.downgraded?.(viewer, what),
      redial: host.redial.bind(host),
      request: host.request.bind(host),
      cookies: host.cookies.bind(host),
      keepCookies: host.keepCookies.bind(host),
    });
    const { keepAlive } = this.inner;
    this.confirms = this.inner.confirms;
    this.unwrap = this.inner.unwrap?.bind(this.inner);
    this.unwrapKeys = this.inner.unwrapKeys;
    this.sendMessage = this.inner.sendMessage?.bind(this.inner);
    this.forget = this.inner.forget?.bind(this.inner);
    this.subscribe = this.inner.subscribe?.bind(this.inner);
    this.unsubscribe = this.inner.unsubscribe?.bind(this.inner);
    this.matchesWildcard = this.inner.matchesWildcard?.bind(this.inner);
    this.prepare = this.inner.prepare?.bind(this.inner);
    this.retryMs = this.inner.retryMs?.bind(this.inner);
    this.keepAlive = keepAlive && {
      everyMs: keepAlive.everyMs,
      send: (viewer: number): void => {
        if (this.phases[viewer] === OPEN) keepAlive.send(viewer);
      },
    };
  }

  start(viewer: number): void {
    const url = this.host.url(viewer);
    this.phases[viewer] = OPENING;
    const request = this.handshake.request(viewer, this.options.handshakeUrl?.(url) ?? url);
    this.host.write(viewer, this.options.sendsOrigin ? withOrigin(request, url) : request);
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const at = this.phases[viewer] === OPENING ? this.readHandshake(viewer, bytes, start, end) : start;
    if (this.phases[viewer]! >= OPEN) this.stream.read(viewer, bytes, at, end);
  }

  stop(viewer: number): void {
    const hasInnerStarted = this.phases[viewer]! >= OPEN;
    this.phases[viewer] = STOPPED;
    this.handshake.stop(viewer);
    this.stream.stop(viewer);
    this.frames.stop(viewer);
    if (hasInnerStarted) this.inner.stop(viewer);
  }

  beat(viewer: number): void {
    if (this.phases[viewer] === OPEN) this.inner.beat?.(viewer);
  }

  leave(viewer: number): void {
    if (this.phases[viewer] !== OPEN) return;
    this.inner.leave?.(viewer);
    this.close(viewer, NORMAL_CLOSURE);
  }

  message(viewer: number, bytes: Buffer, start: number, end: number): void {
    this.inner.read(viewer, bytes, start, end);
  }

  reached(bytes: Buffer, end: number): void {
    this.host.reached?.(bytes, end);
  }

  control(viewer: number, opcode: number, bytes: Buffer, start: number, end: number): void {
    if (opcode === OPCODES.ping && this.phases[viewer] === OPEN) {
      this.host.write(viewer, clientFrame(OPCODES.pong, bytes, start, end));
    } else if (opcode === OPCODES.close) {
      if (end - start === 1) throw new ProtocolError('bad frame');
      this.close(viewer, bytes.subarray(start, Math.min(end, start + 2)));
      const code = end > start ? bytes.readUInt16BE(start) : NO_STATUS_CODE;
      const isFinal = this.phases[viewer] !== STOPPED && this.inner.isFinalClose?.(viewer, code);
      if (this.phases[viewer] === STOPPED) return;
      const words = bytes.toString('utf8', start + 2, end) || undefined;
      this.host.fail(viewer, `closed ${code}`, { isFinal, words });
    }
  }

  private readHandshake(viewer: number, bytes: Buffer, start: number, end: number): number {
    try {
      const at = this.handshake.read(viewer, bytes, start, end);
      if (this.handshake.agreed === undefined) return at;
      this.phases[viewer] = OPEN;
      this.frames.start(viewer, this.handshake.agreed);
      this.inner.start(viewer);
      return at;
    } catch (error) {
      failViewer(this.host, viewer, error);
      return end;
    }
  }

  private send(viewer: number, data: Uint8Array | string): void {
    if (this.phases[viewer] !== OPEN) return;
    const isText = typeof data === 'string';
    const opcode = isText && !this.options.byteStream ? OPCODES.text : OPCODES.binary;
    this.host.write(viewer, clientFrame(opcode, isText ? Buffer.from(data) : data));
  }

  private close(viewer: number, code: Uint8Array): void {
    if (this.phases[viewer] !== OPEN) return;
    this.phases[viewer] = CLOSING;
    this.host.write(viewer, clientFrame(OPCODES.close, code));
  }
}

/** Runs a protocol inside WebSocket messages. Its `start` is called once the handshake is done. */
export function overWebSocket<Options = unknown>(
  inner: ProtocolFactory<Options>,
  options: WebSocketOptions = {},
): ProtocolFactory<Options> {
  return (host) => new WebSocketClient(host, host.traceInner?.(inner) ?? inner, options);
}
