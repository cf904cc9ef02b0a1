import { isUtf8 } from 'node:buffer';

/** Up to this length, a scan for ASCII costs less than a call out of JavaScript, and allocates nothing. */
const MOST_SCANNED_BYTES = 512;

let viewed: Buffer | undefined;
let view: DataView = new DataView(new ArrayBuffer(0));

function isAscii(bytes: Buffer, start: number, end: number): boolean {
  if (bytes !== viewed) {
    viewed = bytes;
    view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }
  const words = view;
  let bits = 0;
  let at = start;
  for (; at + 16 <= end; at += 16) {
    bits |= words.getInt32(at, true) | words.getInt32(at + 4, true);
    bits |= words.getInt32(at + 8, true) | words.getInt32(at + 12, true);
  }
  for (; at < end; at++) bits |= bytes[at]!;
  return (bits & 0x80808080) === 0;
}

export function isValidText(bytes: Buffer, start: number, end: number): boolean {
  if (end - start <= MOST_SCANNED_BYTES && isAscii(bytes, start, end)) return true;
  return isUtf8(new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start));
}
