import { createHash, randomBytes } from 'node:crypto';
import type { ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { headerLines, requestHead } from '../http/request-head.ts';
import { type ResponseHead, type ResponseListener, ResponseReader } from '../http/response-reader.ts';
import type { Compression } from './websocket-frames.ts';

const ACCEPT_SALT = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
/** What Chrome offers, so that the server does for us the work that it would do for its users. */
const DEFLATE_OFFER = 'permessage-deflate; client_max_window_bits';
const DEFLATE_REPLY = /^permessage-deflate\s*(;[^,]*)?$/i;

/** The opening handshake of all of a worker's viewers. They share one key, so the right answer is hashed once. */
export class Handshake implements ResponseListener {
  /** What the server agreed to, in the handshake that `read` has just finished. */
  agreed: Compression | undefined;
  private readonly subprotocols: readonly string[];
  private readonly offersDeflate: boolean;
  private readonly accept: string;
  private readonly lines: (viewer: number) => string;
  /** A viewer has a reader only while its reply is arriving in pieces. */
  private readonly readers = new Map<number, ResponseReader>();

  constructor(host: ProtocolHost, subprotocols: readonly string[]) {
    const key = randomBytes(16).toString('base64');
    this.accept = createHash('sha1').update(`${key}${ACCEPT_SALT}`).digest('base64');
    this.subprotocols = subprotocols;
    this.offersDeflate = host.settings.compress;
    const lines = headerLines({
      Upgrade: 'websocket',
      Connection: 'Upgrade',
      'Sec-WebSocket-Key': key,
      'Sec-WebSocket-Version': '13',
      ...(subprotocols.length > 0 && { 'Sec-WebSocket-Protocol': subprotocols.join(', ') }),
      ...(this.offersDeflate && { 'Sec-WebSocket-Extensions': DEFLATE_OFFER }),
      ...host.settings.headers,
    });
    this.lines = host.template(lines, 'header');
  }

  request(viewer: number, url: URL): string {
    return requestHead(url, this.lines(viewer));
  }

  /** Returns where the frames begin, and sets `agreed` if the handshake is done. Throws `ProtocolError`. */
  read(viewer: number, bytes: Buffer, start: number, end: number): number {
    this.agreed = undefined;
    const reader = this.readers.get(viewer) ?? new ResponseReader(this);
    const at = reader.read(bytes, start, end);
    if (this.agreed === undefined) this.readers.set(viewer, reader);
    else this.readers.delete(viewer);
    return at;
  }

  stop(viewer: number): void {
    this.readers.delete(viewer);
  }

  head(head: ResponseHead): void {
    if (head.status !== 101) throw new ProtocolError(`HTTP ${head.status}`);
    if (head.header('sec-websocket-accept') !== this.accept || head.header('upgrade')?.toLowerCase() !== 'websocket') {
      throw new ProtocolError('bad handshake');
    }
    // A browser gives up on these too, so to carry on would pass a server that no user can reach.
    const subprotocol = head.header('sec-websocket-protocol');
    if (subprotocol ? !this.isOffered(subprotocol) : this.subprotocols.length > 0) {
      throw new ProtocolError('subprotocol not agreed');
    }
    const extensions = head.header('sec-websocket-extensions');
    if (!extensions) this.agreed = 'none';
    else if (!this.offersDeflate || !DEFLATE_REPLY.test(extensions)) throw new ProtocolError('extension not offered');
    else this.agreed = /server_no_context_takeover/i.test(extensions) ? 'each message' : 'context takeover';
  }

  /** `head` throws for any status but 101, and a 101 has no body. */
  body(): void {}

  end(): void {}

  /** An offer with a placeholder, as when a token travels as a subprotocol, differs for each viewer. */
  private isOffered(subprotocol: string): boolean {
    return this.subprotocols.some((offer) => offer === subprotocol || offer.includes('{{'));
  }
}
