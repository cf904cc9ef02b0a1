import type { ProtocolHost } from '../../contract/protocol.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { otherEvent } from '../reading/error-reply.ts';
import { HeldBytes } from './held-bytes.ts';
import type { PacketParser } from './packet-stream.ts';
import { RepeatedText, spells } from './repeated-text.ts';

const CR = 13;
const LF = 10;
const SPACE = 32;
const COLON = 58;
const NEWLINE = Buffer.of(LF);
const BOM = Buffer.of(0xef, 0xbb, 0xbf);
const MAX_LINE_OVERHEAD_BYTES = BOM.length + 'data: '.length;
const MAX_ID_BYTES = 4096;
const DEFAULT_EVENT = 'message';
/** Chromium's. */
const DEFAULT_RETRY_MS = 3000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const PAST_FIRST_LINE = 1;
const AFTER_CR = 2;
const HAS_DATA = 4;

/** Reads an event stream a line at a time. An event with one line of data, all in one read, is never copied. */
export class EventParser implements PacketParser {
  /** The id of each viewer's last whole event. It outlasts the connection. */
  readonly lastIds: (string | undefined)[];
  /** The wait before a reconnect that each viewer was last told of. */
  readonly retriesMs: Uint32Array;
  private readonly host: ProtocolHost;
  private readonly maxBytes: number;
  private readonly wanted: string | undefined;
  private readonly flags: Uint8Array;
  private readonly ids: (string | undefined)[];
  /** Of the event that each viewer is reading. Kept only where one name is wanted. */
  private readonly names: (string | undefined)[];
  private readonly data: HeldBytes;
  private readonly idText = new RepeatedText();
  private readonly nameText = new RepeatedText();
  private other = { name: '', message: otherEvent('') };
  /** The first line of data, left where it was read until the event or the read ends. */
  private borrowed: Buffer | undefined;
  private borrowedStart = 0;
  private borrowedEnd = 0;

  constructor(host: ProtocolHost) {
    this.host = host;
    this.maxBytes = host.settings.maxMessageSize;
    this.wanted = host.settings.event;
    this.flags = new Uint8Array(host.viewers);
    this.ids = new Array<string | undefined>(host.viewers).fill(undefined);
    this.lastIds = this.ids.slice();
    this.names = this.wanted === undefined ? [] : this.ids.slice();
    this.retriesMs = new Uint32Array(host.viewers).fill(DEFAULT_RETRY_MS);
    this.data = new HeldBytes(host.viewers);
  }

  packet(viewer: number, bytes: Buffer, start: number, end: number, seenBytes: number): number {
    const flags = this.flags[viewer]!;
    if (flags & AFTER_CR && bytes[start] === LF) {
      this.flags[viewer] = flags & ~AFTER_CR;
      return start + 1;
    }
    let lineEnd = start + seenBytes;
    for (; lineEnd < end; lineEnd++) {
      const byte = bytes[lineEnd]!;
      if (byte <= CR && (byte === LF || byte === CR)) break;
    }
    if (lineEnd - start > this.maxBytes + MAX_LINE_OVERHEAD_BYTES) throw new ProtocolError('message too large');
    if (lineEnd === end) return start;

    // A CR ends the line at once. To wait for an LF that may never come would add to the event's age.
    this.flags[viewer] = (flags & ~AFTER_CR) | PAST_FIRST_LINE | (bytes[lineEnd] === CR ? AFTER_CR : 0);
    const hasBom = !(flags & PAST_FIRST_LINE) && BOM.compare(bytes, start, Math.min(lineEnd, start + BOM.length)) === 0;
    const lineStart = hasBom ? start + BOM.length : start;
    if (lineStart === lineEnd) this.dispatch(viewer);
    else this.readField(viewer, bytes, lineStart, lineEnd);
    return lineEnd + 1;
  }

  /** Call it when a read ends, before the shared buffer is overwritten. */
  keepBorrowed(viewer: number): void {
    if (this.borrowed === undefined) return;
    if (this.flags[viewer]! & HAS_DATA) this.data.append(viewer, this.borrowed, this.borrowedStart, this.borrowedEnd);
    this.borrowed = undefined;
  }

  stop(viewer: number): void {
    this.flags[viewer] = 0;
    this.ids[viewer] = undefined;
    this.takeName(viewer);
    this.data.release(viewer);
  }

  forget(viewer: number): void {
    this.lastIds[viewer] = undefined;
    this.retriesMs[viewer] = DEFAULT_RETRY_MS;
  }

  private readField(viewer: number, bytes: Buffer, start: number, end: number): void {
    let colon = start;
    while (colon < end && bytes[colon] !== COLON) colon++;
    let value = Math.min(colon + 1, end);
    if (value < end && bytes[value] === SPACE) value++;

    if (spells(bytes, start, colon, 'data')) {
      this.addData(viewer, bytes, value, end);
    } else if (spells(bytes, start, colon, 'id')) {
      if (end - value > MAX_ID_BYTES) throw new ProtocolError('event id too large');
      const id = this.idText.decode(bytes, value, end);
      if (!id.includes('\0')) this.ids[viewer] = id;
    } else if (spells(bytes, start, colon, 'retry')) {
      const digits = bytes.toString('latin1', value, end);
      if (/^\d*$/.test(digits)) this.retriesMs[viewer] = Math.min(Number(digits || DEFAULT_RETRY_MS), LONGEST_TIMER_MS);
    } else if (this.wanted !== undefined && spells(bytes, start, colon, 'event')) {
      this.names[viewer] = this.nameText.decode(bytes, value, Math.min(end, value + MAX_ID_BYTES));
    }
  }

  private takeName(viewer: number): string | undefined {
    if (this.wanted === undefined) return undefined;
    const name = this.names[viewer] || DEFAULT_EVENT;
    this.names[viewer] = undefined;
    return name;
  }

  /** Only its name is handed on, so that it is counted, is shown by the probe, and can confirm a subscription. */
  private passOver(viewer: number, name: string): void {
    if (this.other.name !== name) this.other = { name, message: otherEvent(name) };
    this.data.release(viewer);
    this.host.message(viewer, this.other.message, 0, this.other.message.length);
  }

  private addData(viewer: number, bytes: Buffer, start: number, end: number): void {
    if (this.flags[viewer]! & HAS_DATA) {
      this.keepBorrowed(viewer);
      if (this.data.size(viewer) + 1 + end - start > this.maxBytes) throw new ProtocolError('message too large');
      this.data.append(viewer, NEWLINE, 0, 1);
      this.data.append(viewer, bytes, start, end);
      return;
    }
    if (end - start > this.maxBytes) throw new ProtocolError('message too large');
    this.flags[viewer]! |= HAS_DATA;
    this.borrowed = bytes;
    this.borrowedStart = start;
    this.borrowedEnd = end;
  }

  private dispatch(viewer: number): void {
    const flags = this.flags[viewer]!;
    this.flags[viewer] = flags & (PAST_FIRST_LINE | AFTER_CR);
    // An event is given its own id only. One inherited from the event before would read as a duplicate.
    const id = this.ids[viewer];
    if (id !== undefined) {
      this.lastIds[viewer] = id;
      this.ids[viewer] = undefined;
    }
    const name = this.takeName(viewer);
    if (!(flags & HAS_DATA)) return;

    const { borrowed, wanted } = this;
    this.borrowed = undefined;
    if (name !== wanted) {
      this.passOver(viewer, name!);
    } else if (borrowed !== undefined) {
      this.host.message(viewer, borrowed, this.borrowedStart, this.borrowedEnd, id || undefined);
    } else {
      const data = this.data.take(viewer);
      this.host.message(viewer, data, 0, data.length, id || undefined);
    }
  }
}
