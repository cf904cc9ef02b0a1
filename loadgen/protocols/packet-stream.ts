import type { ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { HeldBytes } from './held-bytes.ts';

export interface PacketParser {
  /**
   * Handles the packet at `start` and returns its end, or returns `start` to be called again when there is more.
   * The first `seenBytes` have been offered before. It must throw a `ProtocolError` rather than wait without limit.
   */
  packet(viewer: number, bytes: Buffer, start: number, end: number, seenBytes: number): number;
}

/** Fails the viewer for a `ProtocolError`. Any other error is a bug of ours, and must not be blamed on the target. */
export function failViewer(host: ProtocolHost, viewer: number, error: unknown): void {
  if (!(error instanceof ProtocolError)) throw error;
  host.fail(viewer, error.message, error.how);
}

/** Cuts each viewer's byte stream into packets. Packets that arrive whole are parsed in place, with no allocation. */
export class PacketStream {
  private readonly host: ProtocolHost;
  private readonly parser: PacketParser;
  private readonly held: HeldBytes;
  /** Any packet's handler may end the connection, and the rest of the read is then dropped. */
  private readonly stops: Uint8Array;

  constructor(host: ProtocolHost, parser: PacketParser) {
    this.host = host;
    this.parser = parser;
    this.held = new HeldBytes(host.viewers);
    this.stops = new Uint8Array(host.viewers);
  }

  read(viewer: number, bytes: Buffer, start: number, end: number): void {
    const seenBytes = this.held.size(viewer);
    if (seenBytes === 0) this.parse(viewer, bytes, start, end, 0);
    else this.parse(viewer, this.held.append(viewer, bytes, start, end), 0, seenBytes + end - start, seenBytes);
  }

  stop(viewer: number): void {
    this.stops[viewer]!++;
    this.held.release(viewer);
  }

  private parse(viewer: number, bytes: Buffer, start: number, end: number, seenBytes: number): void {
    const stops = this.stops[viewer];
    let at = start;
    try {
      while (at < end) {
        const next = this.parser.packet(viewer, bytes, at, end, at === start ? seenBytes : 0);
        if (this.stops[viewer] !== stops) return;
        if (next === at) break;
        at = next;
      }
    } catch (error) {
      if (this.stops[viewer] === stops || !(error instanceof ProtocolError)) failViewer(this.host, viewer, error);
      return;
    }
    if (seenBytes > 0) {
      if (at === start) return;
      this.held.release(viewer);
    }
    if (at < end) this.held.append(viewer, bytes, at, end);
  }
}
