import { isUtf8 } from 'node:buffer';
import { afterSpace, NONE, valueEnd } from './json-value.ts';
import { isGzip } from './unpack.ts';

/** What may stand between two messages, and how a scenario writes it. */
const SEPARATORS: Readonly<Record<string, string>> = { '\n': '\\n', '\x1e': '\\x1e', '\0': '\\0', '\t': '\\t' };

/** More than any quote takes, so that a quote of these is known to be cut. */
const MOST_WORD_BYTES = 16_000;

export const isBinary = (bytes: Buffer): boolean => !isUtf8(bytes) || bytes.some((byte) => byte > 0 && byte < 0x09);

/** Bytes as a server's words. Binary ones have none, since a secret in them could not be found. */
export function wordsIn(bytes: Buffer): string {
  const text = isUtf8(bytes) ? bytes.toString('utf8', 0, MOST_WORD_BYTES) : '';
  return /[^\0\t-\uffff]/.test(text) ? '' : text;
}

const opensMessagePack = (byte: number): boolean => (byte > 0x80 && byte < 0xa0) || (byte >= 0xdc && byte <= 0xdf);

/** Says in fixed words what a message that is not JSON looks like, and names the key that would read it. */
export function whyNotJson(bytes: Buffer): string {
  if (isGzip(bytes)) return 'it is gzip, so set target.encoding to gzip';
  if (isBinary(bytes))
    return opensMessagePack(bytes[0]!)
      ? 'it looks like MessagePack, so set target.encoding to msgpack'
      : 'it is binary, so set target.encoding if it is protobuf, or else target.decode';
  const start = afterSpace(bytes, bytes[0] === 0x1e ? 1 : 0, bytes.length);
  const end = /[[{]/.test(bytes.toString('latin1', start, start + 1)) ? valueEnd(bytes, start, bytes.length) : NONE;
  if (end === NONE) return 'it is not JSON';
  const between = /^[^[{]*/.exec(bytes.toString('latin1', end, end + 8))![0];
  const separator = start > 0 && bytes[0] === 0x1e ? '\x1e' : [...between].find((mark) => mark in SEPARATORS);
  return separator === undefined
    ? 'more follows its JSON, so set target.split to what stands between messages, or else target.decode'
    : `it is a frame of separate messages, so set target.split to "${SEPARATORS[separator]}"`;
}

/** A message with the last key of a path somewhere in it is more likely an event of another shape than a heartbeat. */
export const mentions = (item: unknown, path = ''): boolean =>
  JSON.stringify(item)
    .replaceAll('\\', '')
    .includes(`"${path.split('.').at(-1)}":`);

/** Socket.IO writes this in place of an argument that is binary. */
export const isAttachment = (item: unknown): boolean =>
  typeof item === 'object' && item !== null && '_placeholder' in item;
