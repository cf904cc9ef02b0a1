import { createRequire } from 'node:module';
import { gunzipSync } from 'node:zlib';
import type { INamespace } from 'protobufjs';
import { DecodeCache } from './decode-cache.ts';
import { parseJson } from './fields.ts';

/** A plan holds what a `.proto` file describes, since a worker may be on another machine. */
export type PlannedEncoding = 'json' | 'msgpack' | 'gzip' | { readonly descriptor: INamespace; readonly type: string };

/** The keys of `target` that say how messages are packed into a frame. */
export interface Packing {
  readonly split?: string | undefined;
  readonly encoding?: PlannedEncoding | undefined;
  readonly maxMessageSize: number;
}

/** The messages of one frame. MessagePack and protobuf come out as JSON text, so all are read in one way. */
export interface Unpacked {
  readonly messages: readonly Buffer[];
  /** Why there are none, in fixed words. */
  readonly failure?: string;
}

export type Unpack = (bytes: Buffer, start: number, end: number) => Unpacked;
type Decode = (frame: Buffer) => Buffer[];

/** A library is loaded only by a run that uses its encoding. */
const require = createRequire(import.meta.url);
const FIRST_MESSAGEPACK_MAP = 0x80;

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

/** A whole number that a double cannot hold becomes its digits, as it does when JSON is read. */
function jsonValue(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  const held = this[key];
  if (held instanceof Uint8Array) return Buffer.from(held).toString('base64');
  if (typeof value !== 'object' || value === null || !('nanos' in value && 'seconds' in value)) return value;
  // A google.protobuf.Timestamp is read as seconds with a fraction.
  return Object.keys(value).length === 2 ? `${value.seconds}.${String(value.nanos).padStart(9, '0')}` : value;
}

const asJson = (value: unknown): Buffer => Buffer.from(JSON.stringify(value, jsonValue));

/** Servers that encode their events often send control messages as plain text, so each decoder lets that through. */
function decoderOf({ encoding = 'json', maxMessageSize }: Packing): Decode {
  if (encoding === 'json') return (frame) => [Buffer.from(frame)];
  if (encoding === 'gzip')
    return (frame) => [isGzip(frame) ? gunzipSync(frame, { maxOutputLength: maxMessageSize }) : Buffer.from(frame)];
  if (encoding === 'msgpack') {
    const { decodeMulti }: typeof import('@msgpack/msgpack') = require('@msgpack/msgpack');
    return (frame) => {
      if (!(frame[0]! >= FIRST_MESSAGEPACK_MAP)) return [Buffer.from(frame)];
      return [...decodeMulti(frame, { useBigInt64: true, maxArrayLength: frame.length })].map(asJson);
    };
  }
  const { Root }: typeof import('protobufjs') = require('protobufjs');
  const type = Root.fromJSON(encoding.descriptor).resolveAll().root.lookupType(encoding.type);
  const conversion = { longs: BigInt, enums: String, defaults: true, oneofs: true };
  return (frame) =>
    /^[[{]/.test(frame.toString('latin1', 0, 1)) && parseJson(frame.toString()) !== undefined
      ? [Buffer.from(frame)]
      : [asJson(type.toObject(type.decode(frame), conversion))];
}

/** Blank parts are left out, such as the one after a closing separator. */
function partsOf(bytes: Buffer, separator: Buffer): Buffer[] {
  const parts: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const found = bytes.indexOf(separator, start);
    const part = bytes.subarray(start, found < 0 ? bytes.length : found);
    if (part.some((byte) => byte > 0x20)) parts.push(part);
    start += part.length + separator.length;
  }
  return parts;
}

/** Undefined where a frame is one plain message. What it gives outlasts the bytes that it was given. */
export function unpacker(packing: Packing): Unpack | undefined {
  const { split, encoding = 'json' } = packing;
  if (split === undefined && encoding === 'json') return undefined;
  const decode = decoderOf(packing);
  const separator = split === undefined ? undefined : Buffer.from(split);
  return (bytes, start, end) => {
    try {
      const decoded = decode(bytes.subarray(start, end));
      return { messages: separator ? decoded.flatMap((whole) => partsOf(whole, separator)) : decoded };
    } catch (error) {
      const failure =
        (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
          ? 'it inflates to more than target.maxMessageSize'
          : `it is not the ${typeof encoding === 'string' ? encoding : 'protobuf type'} that target.encoding names`;
      return { messages: [], failure };
    }
  };
}

/** As `unpacker`, for a caller that sees each viewer's copy of a frame: equal frames are unpacked once. */
export function sharedUnpacker(packing: Packing, viewers: number): Unpack | undefined {
  const decode = unpacker(packing);
  const cache = decode && new DecodeCache({ decode }, viewers);
  return cache && ((bytes, start, end) => cache.get(bytes, start, end));
}
