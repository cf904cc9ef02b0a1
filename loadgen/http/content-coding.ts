import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { ProtocolError } from './protocol-error.ts';
import type { ResponseHead } from './response-head.ts';

/** Viewers offer gzip alone, but a scenario's own `Accept-Encoding` may offer the others. */
const DECODERS = new Map([
  ['gzip', unzipSync],
  ['x-gzip', unzipSync],
  ['deflate', unzipSync],
  ['br', brotliDecompressSync],
]);

/** In lower case, and undefined for a body that is not compressed. A browser ignores a name such as `none`. */
export function codingOf(head: ResponseHead): string | undefined {
  const coding = head.header('content-encoding')?.toLowerCase();
  return coding?.split(/\s*,\s*/).some((name) => DECODERS.has(name) || name === 'zstd') ? coding : undefined;
}

/** What an error from zlib means for the viewer. */
export function inflationError(error: unknown, tooLarge: string): ProtocolError {
  const isTooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
  return new ProtocolError(isTooLarge ? tooLarge : 'bad compressed data');
}

/** A crowd is mostly sent the same reply, one viewer after another. */
let last: { readonly coded: Buffer; readonly body: Buffer } | undefined;

/** Undoes `Content-Encoding`. The result is shared: do not change it. Throws `ProtocolError`. */
export function decodedBody(head: ResponseHead, coded: Buffer, maxBytes: number): Buffer {
  const coding = codingOf(head);
  if (coding === undefined || coded.length === 0) return coded;
  const decode = DECODERS.get(coding);
  if (decode === undefined) throw new ProtocolError('unknown content encoding');
  if (last?.coded.equals(coded) && last.body.length <= maxBytes) return last.body;
  try {
    last = { coded: Buffer.from(coded), body: decode(coded, { maxOutputLength: Math.floor(maxBytes) }) };
  } catch (error) {
    throw inflationError(error, 'reply too large');
  }
  return last.body;
}
