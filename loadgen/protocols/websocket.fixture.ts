import { createHash } from 'node:crypto';
import type { RecordingHost } from './host.fixture.ts';

/** A server's frame. `first` is its first byte: FIN, RSV1 and the opcode. */
export function frame(first: number, payload: Buffer | string = '') {
  const bytes = Buffer.from(payload);
  const head = Buffer.alloc(bytes.length < 126 ? 2 : bytes.length < 65_536 ? 4 : 10);
  head[0] = first;
  head[1] = head.length === 2 ? bytes.length : head.length === 4 ? 126 : 127;
  if (head.length === 4) head.writeUInt16BE(bytes.length, 2);
  if (head.length === 10) head.writeUInt32BE(bytes.length, 6);
  return Buffer.concat([head, bytes]);
}

/** Starts the viewer, and returns the 101 that answers its request. */
export function switching(host: RecordingHost, lines = '', viewer = 0) {
  const key = /Sec-WebSocket-Key: (.*)\r/.exec(String(host.start(viewer).written.shift()))![1];
  const accept = createHash('sha1').update(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest('base64');
  const head = `HTTP/1.1 101 Switching Protocols\r\nUpgrade: WebSocket\r\nConnection: keep-alive, Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n`;
  return Buffer.from(`${head}${lines}\r\n`);
}

export const upgrade = (host: RecordingHost, lines = '', viewer = 0) =>
  host.feed(switching(host, lines, viewer), undefined, viewer);

/** The payload of a short frame from the client. */
export const unmasked = (sent: Buffer) => Buffer.from(sent.subarray(6).map((byte, at) => byte ^ sent[2 + (at % 4)]!));
