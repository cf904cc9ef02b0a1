import { KIND_KEYS } from '../reading/error-reply.ts';

const HEARTBEAT = /=(ping|pong|hb|heart.?beat|keep.?alive)( |$)/i;
const MOST_KINDS = 64;
const MOST_STAMPS = 32;

/** The keys of the object that holds a message's stamp, and the values of those that usually say what it is. */
export function kindOf(holder: object | undefined): string {
  return Object.entries(holder ?? {})
    .map(([key, value]) => (KIND_KEYS.includes(key) && typeof value === 'string' ? `${key}=${value}` : key))
    .sort()
    .join(' ');
}

/**
 * With no sequence, any message with a timestamp reads as an event. This tells the kinds of message that bring the
 * run's events from those, such as heartbeats, whose stamp is one of the run's only by chance.
 */
export class MessageKinds {
  /** By kind: some of its stamps that the run wrote, and some that it did not. */
  readonly #stamps = new Map<string, { readonly written: Set<number>; readonly unwritten: Set<number> }>();
  #writesHeartbeats = false;

  /** The run wrote a body of this kind. */
  wrote(kind: string): void {
    this.#writesHeartbeats ||= HEARTBEAT.test(kind);
  }

  came(kind: string, stampMs: number, isWritten: boolean): void {
    if (!this.#stamps.has(kind) && this.#stamps.size < MOST_KINDS)
      this.#stamps.set(kind, { written: new Set(), unwritten: new Set() });
    const stamps = this.#stamps.get(kind)?.[isWritten ? 'written' : 'unwritten'];
    if (stamps !== undefined && stamps.size < MOST_STAMPS) stamps.add(stampMs);
  }

  /** Whether messages of this kind call themselves heartbeats, while none of the run's own bodies does. */
  isHeartbeat(kind: string): boolean {
    return !this.#writesHeartbeats && HEARTBEAT.test(kind);
  }

  /**
   * Whether this kind of message brings none of the run's events. Most of its stamps must be ones that the run never
   * wrote, and either it calls itself a heartbeat or another kind brings the run's stamps.
   */
  isForeign(kind: string): boolean {
    const own = this.#stamps.get(kind);
    if (own === undefined || own.unwritten.size <= own.written.size) return false;
    if (this.isHeartbeat(kind)) return true;
    for (const { written, unwritten } of this.#stamps.values())
      if (written.size > Math.max(unwritten.size, own.written.size)) return true;
    return false;
  }
}
