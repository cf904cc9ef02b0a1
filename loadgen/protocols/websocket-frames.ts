import { ProtocolError } from '../http/protocol-error.ts';
import { HeldBytes } from './held-bytes.ts';
import type { PacketParser } from './packet-stream.ts';
import { isValidText } from './utf8.ts';
import { OPCODES } from './websocket-client-frame.ts';
import { Inflater } from './websocket-inflate.ts';

export interface FrameListener {
  /** As `ProtocolHost.reached`. */
  reached?(bytes: Buffer, end: number): void;
  message(viewer: number, bytes: Buffer, start: number, end: number): void;
  control(viewer: number, opcode: number, bytes: Buffer, start: number, end: number): void;
}

export interface FrameLimits {
  readonly viewers: number;
  readonly maxMessageBytes: number;
  /** Uncompressed payload is passed on as it arrives, whatever the frames and however long. */
  readonly byteStream: boolean;
}

export type Compression = 'none' | 'each message' | 'context takeover';

const FIN = 0x80;
const RSV1 = 0x40;
const RSV2_AND_3 = 0x30;
const MASKED = 0x80;
const MAX_CONTROL_BYTES = 125;
/** RFC 6455 forbids it, and a browser closes the connection. */
const LONG_LENGTH = 'frame length is not in its shortest form';

const IN_MESSAGE = 1;
const IN_LAST_FRAME = 2;
const COMPRESSED = 4;
const TEXT = 8;

/** Reads a server's frames into messages. A message that is one frame in one read is passed on with no allocation. */
export class FrameParser implements PacketParser {
  private readonly listener: FrameListener;
  private readonly limits: FrameLimits;
  private readonly flags: Uint8Array;
  /** By viewer: how much is still to come of the payload of the frame that it is reading. */
  private readonly remainingBytes: Uint32Array;
  private readonly mayCompress: Uint8Array;
  private readonly parts: HeldBytes;
  private readonly inflater: Inflater;

  constructor(listener: FrameListener, limits: FrameLimits) {
    this.listener = listener;
    this.limits = limits;
    this.flags = new Uint8Array(limits.viewers);
    this.remainingBytes = new Uint32Array(limits.viewers);
    this.mayCompress = new Uint8Array(limits.viewers);
    this.parts = new HeldBytes(limits.viewers);
    this.inflater = new Inflater(limits.maxMessageBytes);
  }

  start(viewer: number, compression: Compression): void {
    this.mayCompress[viewer] = compression === 'none' ? 0 : 1;
    if (compression === 'context takeover') this.inflater.takeOverContext(viewer);
  }

  stop(viewer: number): void {
    this.flags[viewer] = 0;
    this.remainingBytes[viewer] = 0;
    this.parts.release(viewer);
    this.inflater.stop(viewer);
  }

  packet(viewer: number, bytes: Buffer, start: number, end: number): number {
    const flags = this.flags[viewer]!;
    if (flags !== 0 && this.remainingBytes[viewer]! > 0) return this.readPayload(viewer, bytes, start, end);
    if (end - start < 2) return start;
    const first = bytes[start]!;
    let length = bytes[start + 1]!;
    if (first & RSV2_AND_3 || length & MASKED) throw new ProtocolError('bad frame');
    const opcode = first & 0x0f;
    if (opcode > OPCODES.binary) return this.readControl(viewer, bytes, start, end);

    const payloadAt = start + (length < 126 ? 2 : length === 126 ? 4 : 10);
    if (payloadAt > end) return start;
    if (length === 126) {
      length = (bytes[start + 2]! << 8) | bytes[start + 3]!;
      if (length < 126) throw new ProtocolError(LONG_LENGTH);
    } else if (length === 127) {
      if (bytes.readUInt32BE(start + 2) !== 0) throw new ProtocolError('message too large');
      length = bytes.readUInt32BE(start + 6);
      if (length <= 0xffff) throw new ProtocolError(LONG_LENGTH);
    }

    const continues = opcode === OPCODES.continuation;
    if (continues !== (flags !== 0)) throw new ProtocolError('bad frame');
    if (first & RSV1 && (continues || this.mayCompress[viewer] === 0)) throw new ProtocolError('bad frame');
    const compressed = first & RSV1 ? COMPRESSED : flags & COMPRESSED;
    const kind = compressed | (opcode === OPCODES.text ? TEXT : flags & TEXT);
    const heldBytes = continues ? this.parts.size(viewer) : 0;
    if (heldBytes + length > this.limits.maxMessageBytes && (compressed || !this.limits.byteStream)) {
      throw new ProtocolError('message too large');
    }

    if (first & FIN && !continues && length <= end - payloadAt) {
      this.deliver(viewer, kind, bytes, payloadAt, payloadAt + length);
      return payloadAt + length;
    }
    this.flags[viewer] = IN_MESSAGE | kind | (first & FIN ? IN_LAST_FRAME : 0);
    this.remainingBytes[viewer] = length;
    return this.readPayload(viewer, bytes, payloadAt, end);
  }

  private readPayload(viewer: number, bytes: Buffer, start: number, end: number): number {
    const flags = this.flags[viewer]!;
    const stop = Math.min(end, start + this.remainingBytes[viewer]!);
    this.remainingBytes[viewer]! -= stop - start;
    const isWhole = (flags & IN_LAST_FRAME) !== 0 && this.remainingBytes[viewer] === 0;
    if (isWhole) this.flags[viewer] = 0;

    if (this.limits.byteStream && !(flags & COMPRESSED)) {
      this.listener.message(viewer, bytes, start, stop);
      return stop;
    }
    this.parts.append(viewer, bytes, start, stop);
    if (isWhole) {
      this.listener.reached?.(bytes, stop);
      const message = this.parts.take(viewer);
      this.deliver(viewer, flags, message, 0, message.length);
    }
    return stop;
  }

  private readControl(viewer: number, bytes: Buffer, start: number, end: number): number {
    const opcode = bytes[start]! & 0x0f;
    const length = bytes[start + 1]!;
    const isKnown = opcode >= OPCODES.close && opcode <= OPCODES.pong;
    if (!isKnown || bytes[start] !== (FIN | opcode) || length > MAX_CONTROL_BYTES) throw new ProtocolError('bad frame');
    const stop = start + 2 + length;
    if (stop > end) return start;
    this.listener.control(viewer, opcode, bytes, start + 2, stop);
    return stop;
  }

  private deliver(viewer: number, flags: number, bytes: Buffer, start: number, end: number): void {
    if (flags & COMPRESSED) {
      this.listener.reached?.(bytes, end);
      const message = this.inflater.inflate(viewer, bytes, start, end);
      this.deliver(viewer, flags & TEXT, message, 0, message.length);
    } else {
      if (flags & TEXT && !isValidText(bytes, start, end)) throw new ProtocolError('text is not UTF-8');
      this.listener.message(viewer, bytes, start, end);
    }
  }
}
