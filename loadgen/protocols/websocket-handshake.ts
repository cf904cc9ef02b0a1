import { hash, randomFillSync } from 'node:crypto';
import type { ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { Refusal } from '../http/refusal.ts';
import { headerLines, requestHead, withCookies, withUserAgent } from '../http/request-head.ts';
import { listsWord } from '../http/response-head.ts';
import { type ResponseHead, type ResponseListener, ResponseReader } from '../http/response-reader.ts';
import type { Compression } from './websocket-frames.ts';

const ACCEPT_SALT = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
/** What Chrome offers, so that the server does for us the work that it would do for its users. */
const DEFLATE_OFFER = 'permessage-deflate; client_max_window_bits';
const DEFLATE_PARAMETER = /^(server|client)_(no_context_takeover|max_window_bits\s*=\s*("?)([89]|1[0-5])\3)$/;
const KEY_BYTES = 16;

const randomPool = Buffer.alloc(256 * KEY_BYTES);
let randomAt = randomPool.length;

/** Servers use the key as a connection's id. One call makes the random bytes of many keys. */
function freshKey(): string {
  if (randomAt === randomPool.length) {
    randomFillSync(randomPool);
    randomAt = 0;
  }
  randomAt += KEY_BYTES;
  return randomPool.toString('base64', randomAt - KEY_BYTES, randomAt);
}

/** By RFC 7692, a parameter that is unknown, repeated or out of range fails the connection. */
function compressionOf(extensions: string, isOffered: boolean): Compression {
  const [name, ...parameters] = extensions.split(/\s*;\s*/);
  if (!isOffered || name !== 'permessage-deflate') throw new ProtocolError('extension not offered');
  const names = new Set(parameters.map((parameter) => parameter.split(/[\s=]/)[0]));
  if (names.size < parameters.length || !parameters.every((parameter) => DEFLATE_PARAMETER.test(parameter)))
    throw new ProtocolError('bad deflate parameters', { words: extensions });
  return names.has('server_no_context_takeover') ? 'each message' : 'context takeover';
}

interface Opening {
  readonly viewer: number;
  readonly url: URL;
  readonly key: string;
  readonly reader: ResponseReader;
  refusal: Refusal | undefined;
}

/** The opening handshake of all of a worker's viewers. */
export class Handshake implements ResponseListener {
  /** What the server agreed to, in the handshake that `read` has just finished. */
  agreed: Compression | undefined;
  private readonly host: ProtocolHost;
  private readonly subprotocols: readonly string[];
  private readonly lines: (viewer: number) => string;
  private readonly openings = new Map<number, Opening>();
  /** The one that is being read. */
  private opening!: Opening;

  constructor(host: ProtocolHost, subprotocols: readonly string[]) {
    this.host = host;
    this.subprotocols = subprotocols;
    const lines = headerLines({
      Upgrade: 'websocket',
      Connection: 'Upgrade',
      'Sec-WebSocket-Version': '13',
      ...(subprotocols.length > 0 && { 'Sec-WebSocket-Protocol': subprotocols.join(', ') }),
      ...(host.settings.compress && { 'Sec-WebSocket-Extensions': DEFLATE_OFFER }),
      ...host.settings.headers,
    });
    // Headers that were copied from a browser's tools have that one connection's key.
    this.lines = host.template(withUserAgent(lines.replace(/^sec-websocket-key:.*\r\n/im, '')), 'header');
  }

  request(viewer: number, url: URL): string {
    const key = freshKey();
    this.openings.set(viewer, { viewer, url, key, reader: new ResponseReader(this), refusal: undefined });
    const lines = withCookies(this.lines(viewer), this.host.cookies(viewer, url));
    return requestHead(url, `${lines}Sec-WebSocket-Key: ${key}\r\n`);
  }

  /** Returns where the frames begin, and sets `agreed` if the handshake is done. Throws `ProtocolError`. */
  read(viewer: number, bytes: Buffer, start: number, end: number): number {
    this.agreed = undefined;
    this.opening = this.openings.get(viewer)!;
    const at = this.opening.reader.read(bytes, start, end);
    this.end();
    if (this.agreed !== undefined) this.openings.delete(viewer);
    return at;
  }

  stop(viewer: number): void {
    this.openings.delete(viewer);
  }

  head(head: ResponseHead): void {
    const { viewer, url, key } = this.opening;
    this.host.keepCookies(viewer, url, head.values('set-cookie'));
    if (head.status !== 101) {
      this.opening.refusal = new Refusal(head);
      return;
    }
    if (
      head.header('sec-websocket-accept') !== hash('sha1', key + ACCEPT_SALT, 'base64') ||
      head.header('upgrade')?.toLowerCase() !== 'websocket'
    ) {
      throw new ProtocolError('bad handshake');
    }
    // A browser gives up on these too, so to carry on would pass a server that no user can reach.
    if (!listsWord(head.header('connection'), 'upgrade')) throw new ProtocolError('no Connection: Upgrade');
    const subprotocol = head.header('sec-websocket-protocol');
    if (subprotocol === undefined ? this.subprotocols.length > 0 : !this.isOffered(subprotocol)) {
      throw new ProtocolError('subprotocol not agreed');
    }
    const extensions = head.header('sec-websocket-extensions');
    this.agreed = extensions === undefined ? 'none' : compressionOf(extensions, this.host.settings.compress);
  }

  /** Only a refusal has a body. */
  body(bytes: Buffer, start: number, end: number): void {
    this.opening.refusal?.add(bytes, start, end);
  }

  end(): void {
    if (this.opening.refusal !== undefined) throw this.opening.refusal.error();
  }

  /** An offer with a placeholder, as when a token travels as a subprotocol, differs for each viewer. */
  private isOffered(subprotocol: string): boolean {
    return this.subprotocols.some((offer) => offer === subprotocol || offer.includes('{{'));
  }
}
