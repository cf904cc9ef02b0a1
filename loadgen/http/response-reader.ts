import { ProtocolError } from './protocol-error.ts';
import { ParsedHead, type ResponseHead } from './response-head.ts';

export type { ResponseHead };

export interface ResponseListener {
  /** Not called for an interim response, such as 100 or 103. A 101 has a head, and no body or end. */
  head(head: ResponseHead): void;
  /** The bytes last only for the call. */
  body(bytes: Buffer, start: number, end: number): void;
  end(): void;
}

/** Also the limit on a chunk's size line, and on the trailers. */
export const MAX_HEAD_BYTES = 32 * 1024;

const CR = 13;
const LF = 10;
const VERSION = 'HTTP/1.';
const CHUNKED = /(^|,)\s*chunked$/i;
/** A proxy may have repeated it. */
const CONTENT_LENGTH = /^(\d{1,15})(\s*,\s*\1)*$/;
const MAX_SIZE_DIGITS = 12;

const HEAD = 0;
const SIZED_BODY = 1;
const BODY_UNTIL_CLOSE = 2;
const CHUNK_SIZE = 3;
const CHUNK_EXTENSION = 4;
const CHUNK_DATA = 5;
const CHUNK_END = 6;
const TRAILERS = 7;
const UPGRADED = 8;

function hexDigit(byte: number): number {
  if (byte >= 0x30 && byte <= 0x39) return byte - 0x30;
  const lower = byte | 0x20;
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : -1;
}

/** Reads one connection's HTTP/1.1 responses to any request but HEAD, cut anywhere. Reading a body does not allocate. */
export class ResponseReader {
  private readonly listener: ResponseListener;
  private state = HEAD;
  private headText = '';
  /** Of the head, size line or trailers that are being read. */
  private framingBytes = 0;
  private lineIsEmpty = false;
  private remainingBytes = 0;

  constructor(listener: ResponseListener) {
    this.listener = listener;
  }

  /** Returns the offset of the first byte not consumed, which is `end` except after a 101. Throws `ProtocolError`. */
  read(bytes: Buffer, start: number, end: number): number {
    let at = start;
    while (at < end && this.state !== UPGRADED) {
      if (this.state === HEAD) at = this.readHead(bytes, at, end);
      else if (this.state === CHUNK_DATA || this.state <= BODY_UNTIL_CLOSE) at = this.readBody(bytes, at, end);
      else this.readChunkFraming(bytes[at++]!);
    }
    return at;
  }

  /** Ends a body that runs until the connection closes. Any other response was cut short, and gets no `end`. */
  closed(): void {
    if (this.state === BODY_UNTIL_CLOSE) this.finish();
    else this.enter(HEAD);
    this.headText = '';
  }

  private enter(state: number): void {
    this.state = state;
    this.framingBytes = 0;
    this.lineIsEmpty = state === TRAILERS;
    if (state === CHUNK_SIZE) this.remainingBytes = 0;
  }

  private finish(): void {
    this.enter(HEAD);
    this.listener.end();
  }

  private endsEmptyLine(byte: number): boolean {
    if (byte === LF && this.lineIsEmpty) return true;
    if (byte !== CR) this.lineIsEmpty = byte === LF;
    return false;
  }

  private readHead(bytes: Buffer, start: number, end: number): number {
    let at = start;
    let isWhole = false;
    while (at < end && !isWhole) {
      const byte = bytes[at++]!;
      const index = this.framingBytes++;
      // Checked at once, since a server of another protocol may never send an empty line.
      if (index < VERSION.length && byte !== VERSION.charCodeAt(index)) throw new ProtocolError('not HTTP');
      if (index >= MAX_HEAD_BYTES) throw new ProtocolError('headers too large');
      isWhole = this.endsEmptyLine(byte);
    }
    const text = this.headText + bytes.toString('latin1', start, at);
    this.headText = isWhole ? '' : text;
    if (isWhole) this.begin(new ParsedHead(text));
    return at;
  }

  private begin(head: ResponseHead): void {
    const state = this.stateAfter(head);
    this.enter(state);
    if (state === HEAD) return;
    this.listener.head(head);
    if (this.state === SIZED_BODY && this.remainingBytes === 0) this.finish();
  }

  private stateAfter(head: ResponseHead): number {
    if (head.status < 200) return head.status === 101 ? UPGRADED : HEAD;
    this.remainingBytes = 0;
    if (head.status === 204 || head.status === 304) return SIZED_BODY;
    const encoding = head.header('transfer-encoding');
    if (encoding !== undefined) return CHUNKED.test(encoding) ? CHUNK_SIZE : BODY_UNTIL_CLOSE;
    const length = head.header('content-length');
    if (length === undefined) return BODY_UNTIL_CLOSE;
    if (!CONTENT_LENGTH.test(length)) throw new ProtocolError('bad content length');
    this.remainingBytes = Number.parseInt(length, 10);
    return SIZED_BODY;
  }

  private readBody(bytes: Buffer, start: number, end: number): number {
    if (this.state === BODY_UNTIL_CLOSE) {
      this.listener.body(bytes, start, end);
      return end;
    }
    const stop = this.remainingBytes < end - start ? start + this.remainingBytes : end;
    this.remainingBytes -= stop - start;
    // Passed on now: some servers send the CRLF that ends a chunk only with the next chunk.
    this.listener.body(bytes, start, stop);
    if (this.remainingBytes > 0) return stop;
    if (this.state === CHUNK_DATA) this.enter(CHUNK_END);
    else if (this.state === SIZED_BODY) this.finish();
    return stop;
  }

  private readChunkFraming(byte: number): void {
    const index = this.framingBytes++;
    if (index >= MAX_HEAD_BYTES) throw new ProtocolError('bad chunk');
    if (this.state === TRAILERS) {
      if (this.endsEmptyLine(byte)) this.finish();
    } else if (this.state === CHUNK_END) {
      if (byte === LF) this.enter(CHUNK_SIZE);
      else if (byte !== CR || index > 0) throw new ProtocolError('bad chunk');
    } else if (byte === LF && index > 0) {
      this.enter(this.remainingBytes > 0 ? CHUNK_DATA : TRAILERS);
    } else if (this.state === CHUNK_SIZE) {
      const digit = hexDigit(byte);
      if (digit >= 0 && index < MAX_SIZE_DIGITS) this.remainingBytes = this.remainingBytes * 16 + digit;
      else if (index > 0 && (byte === CR || byte === 0x3b || byte === 0x20)) this.state = CHUNK_EXTENSION;
      else throw new ProtocolError('bad chunk');
    }
  }
}
