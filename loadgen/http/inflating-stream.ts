import { constants, createInflateRaw, type InflateRaw } from 'node:zlib';
import { ProtocolError } from './protocol-error.ts';

/** What Node's own `inflateRawSync` calls. Its public streams are asynchronous, which would add a wait to every age. */
interface Native {
  readonly _handle: {
    writeSync(flush: number, from: Buffer, at: number, bytes: number, to: Buffer, toAt: number, room: number): void;
  };
  /** The room that is left in the output, and the bytes that are left of the input. */
  readonly _writeState: Uint32Array;
}

const output = Buffer.allocUnsafeSlow(64 * 1024);
const DEFLATE_METHOD = 8;
const GZIP_START = Buffer.of(0x1f, 0x8b, DEFLATE_METHOD);
const GZIP_FLAGS = { checksum: 2, extra: 4, name: 8, comment: 16 };
const MOST_HEADER_BYTES = 4096;
const MOST_TRAILER_BYTES = 8;

/** By RFC 1952. The length is past the end of the bytes until all of the header has come. */
function gzipHeaderLength(bytes: Buffer): number {
  if (GZIP_START.some((byte, at) => at < bytes.length && bytes[at] !== byte))
    throw new ProtocolError('bad compressed data');
  const flags = bytes[3] ?? 0;
  let length = 10;
  if (flags & GZIP_FLAGS.extra) length += 2 + (bytes[10] ?? 0) + 256 * (bytes[11] ?? 0);
  for (const text of [GZIP_FLAGS.name, GZIP_FLAGS.comment])
    if (flags & text) length = bytes.indexOf(0, length) + 1 || bytes.length + 1;
  return flags & GZIP_FLAGS.checksum ? length + 2 : length;
}

/** Browsers take `deflate` with or without the header of RFC 1950. */
const zlibHeaderLength = (bytes: Buffer): number =>
  bytes.length < 2 || ((bytes[0]! & 0x0f) === DEFLATE_METHOD && bytes.readUInt16BE() % 31 === 0) ? 2 : 0;

/**
 * Undoes gzip or deflate on one connection, as the bytes arrive. It reads the header itself, because Node's `Gunzip`
 * would go on to a second gzip stream after the first, and a browser does not.
 */
export class InflatingStream {
  readonly #zlib = createInflateRaw({ chunkSize: constants.Z_MIN_CHUNK }).on('error', () => {}) as InflateRaw & Native;
  readonly #headerLength: (bytes: Buffer) => number;
  /** What has come of the header, until it is whole. */
  #header: Buffer | undefined = Buffer.alloc(0);
  #bytesAfterEnd = 0;

  constructor(coding: string) {
    this.#headerLength = coding === 'deflate' ? zlibHeaderLength : gzipHeaderLength;
  }

  /** The bytes that `take` is given last only for the call, and it may close the stream. Throws `ProtocolError`. */
  read(bytes: Buffer, start: number, end: number, take: (bytes: Buffer, length: number) => void): void {
    if (this.#header === undefined) {
      this.#inflate(bytes, start, end, take);
      return;
    }
    const held = Buffer.concat([this.#header, bytes.subarray(start, end)]);
    const length = this.#headerLength(held);
    if (length > MOST_HEADER_BYTES) throw new ProtocolError('bad compressed data');
    this.#header = length > held.length ? held : undefined;
    if (length < held.length) this.#inflate(held, length, held.length, take);
  }

  close(): void {
    this.#zlib.destroy();
  }

  #inflate(bytes: Buffer, start: number, end: number, take: (bytes: Buffer, length: number) => void): void {
    const zlib = this.#zlib;
    let left = end - start;
    for (let room = 0; room === 0; ) {
      zlib._handle.writeSync(constants.Z_SYNC_FLUSH, bytes, end - left, left, output, 0, output.length);
      if (zlib.destroyed) throw new ProtocolError('bad compressed data');
      room = zlib._writeState[0]!;
      left = zlib._writeState[1]!;
      if (room < output.length) take(output, output.length - room);
      if (zlib.destroyed) return;
    }
    this.#bytesAfterEnd += left;
    if (this.#bytesAfterEnd > MOST_TRAILER_BYTES)
      throw new ProtocolError('a browser reads only the first compressed stream of a reply', { isFinal: true });
  }
}
