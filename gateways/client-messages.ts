import {
  type AskStatusMessage,
  type SubscribeMessage,
  TOPIC_PATTERN,
  type UnsubscribeMessage,
} from '../stack-api/wire.ts';

export const MAX_MESSAGE_BYTES = 1024;
const MAX_LABEL_LENGTH = 128;
const DIGIT_ZERO = 0x30;

/** Gives the message, or the reason to close its sender with. */
export function readMessage(bytes: Uint8Array): SubscribeMessage | UnsubscribeMessage | AskStatusMessage | string {
  let parsed: Partial<Record<keyof SubscribeMessage, unknown>> | null;
  try {
    parsed = JSON.parse(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString());
  } catch {
    return 'not JSON';
  }
  const { type, topic, viewer = '' } = parsed ?? {};
  if (type === 'status') return { type };
  if (type !== 'subscribe' && type !== 'unsubscribe') return 'type must be "subscribe", "unsubscribe" or "status"';
  if (typeof topic !== 'string' || !TOPIC_PATTERN.test(topic)) return `topic must match ${TOPIC_PATTERN.source}`;
  if (type === 'unsubscribe') return { type, topic };
  if (typeof viewer !== 'string' || viewer.length > MAX_LABEL_LENGTH)
    return `viewer must be a text of at most ${MAX_LABEL_LENGTH} characters`;
  return { type, topic, viewer };
}

/** The byte count that a pong echoes, or NaN. Runs for every pong, so it makes no string. */
export function readPong(bytes: Uint8Array): number {
  let count = 0;
  for (const byte of bytes) {
    const digit = byte - DIGIT_ZERO;
    count = digit >= 0 && digit <= 9 ? count * 10 + digit : Number.NaN;
  }
  return count;
}
