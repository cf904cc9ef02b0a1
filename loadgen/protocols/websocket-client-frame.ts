import { randomFillSync } from 'node:crypto';

export const OPCODES = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 } as const;

const MASK_BYTES = 4;
/** Masks are made in bulk, since one call for random bytes would cost more than all the rest of a pong. */
const masks = Buffer.allocUnsafeSlow(1024 * MASK_BYTES);
let nextMask = masks.length;

/** One final, masked frame. */
export function clientFrame(opcode: number, payload: Uint8Array, start = 0, end: number = payload.length): Buffer {
  const length = end - start;
  const maskAt = length < 126 ? 2 : length < 65_536 ? 4 : 10;
  const payloadAt = maskAt + MASK_BYTES;
  const frame = Buffer.allocUnsafe(payloadAt + length);
  frame[0] = 0x80 | opcode;
  frame[1] = 0x80 | (maskAt === 2 ? length : maskAt === 4 ? 126 : 127);
  if (maskAt === 4) frame.writeUInt16BE(length, 2);
  if (maskAt === 10) frame.writeBigUInt64BE(BigInt(length), 2);

  if (nextMask === masks.length) {
    randomFillSync(masks);
    nextMask = 0;
  }
  for (let index = 0; index < MASK_BYTES; index++) frame[maskAt + index] = masks[nextMask++]!;
  for (let index = 0; index < length; index++) {
    frame[payloadAt + index] = payload[start + index]! ^ frame[maskAt + (index & 3)]!;
  }
  return frame;
}
