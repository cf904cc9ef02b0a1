import type { OutboxPolicy } from './outbox-policy.ts';
import type { Socket } from './server.ts';

/** The most that a ping takes, which is the frame's header and the digits of a byte count. */
const PING_BYTES = 18;
/** uWebSockets.js wants longer messages corked. */
const LONGEST_UNCORKED_BYTES = 16_000;

/** A viewer that leaves a ping unanswered for this long is sent only the newest value of a topic that allows it. */
const COALESCE_AFTER_MS = 500;

/** One message, shared by all the viewers that get it. */
export interface Frame {
  readonly payload: Uint8Array | string;
  /** The size with the WebSocket header. */
  readonly wireBytes: number;
  readonly isEvent: boolean;
  /** This time is on the gateway's `AwakeClock`, as are all times in this file. */
  readonly readyAtMs: number;
  /** The frame's topic, if it is held for a slow viewer and a newer event of that topic may replace it. */
  readonly latestOf?: string;
}

export function frameOf(payload: Uint8Array | string, isEvent: boolean, readyAtMs: number): Frame {
  const length = Buffer.byteLength(payload);
  return { payload, wireBytes: length + (length < 126 ? 2 : length < 65_536 ? 4 : 10), isEvent, readyAtMs };
}

/** Plain numbers that all outboxes add to, since nothing per delivery may go through prom-client. */
export interface SendTotals {
  deliveries: number;
  peakUnreadBytes: number;
}

/**
 * Writes to one viewer, and knows how much it has not read. The kernel hides megabytes from `getBufferedAmount`, so
 * each ping carries the count of bytes sent, and its pong proves that the viewer has read that far.
 *
 * Unacknowledged bytes never pass the bound. A frame that would pass it is held, by reference, until a pong makes room.
 */
export class Outbox {
  readonly #socket: Socket;
  readonly #policy: OutboxPolicy;
  readonly #totals: SendTotals;
  #held: Frame[] | undefined;
  #sentBytes = 0;
  #ackedBytes = 0;
  #ackedAtMs = 0;
  /** The byte count and the time of the newest ping. */
  #pingedBytes = 0;
  #pingedAtMs = 0;
  /** The ping that is being timed. It is unanswered while this is more than `#ackedBytes`. */
  #timedBytes = 0;
  #timedAtMs = 0;
  #pingDueAtMs: number;

  constructor(socket: Socket, policy: OutboxPolicy, totals: SendTotals, nowMs: number) {
    this.#socket = socket;
    this.#policy = policy;
    this.#totals = totals;
    this.#pingDueAtMs = nowMs + Math.ceil(Math.random() * policy.pingEveryMs);
  }

  get unreadBytes(): number {
    return this.#sentBytes - this.#ackedBytes;
  }

  /** Runs for every delivery. One small frame with no ping due is one native call, and allocates nothing. */
  send(frames: readonly Frame[], nowMs: number): void {
    const only = frames.length === 1 ? frames[0] : undefined;
    if (this.#held) {
      for (const frame of frames) this.#held.push(frame);
    } else if (only && nowMs < this.#pingDueAtMs && this.#goesAlone(only)) {
      this.#write(only);
    } else {
      this.#sendCorked(frames, nowMs);
    }
  }

  /**
   * Sends to a topic where only the latest event counts. A slow viewer is sent just the newest, after its next pong.
   */
  sendLatest(topic: string, frames: readonly Frame[], nowMs: number): void {
    const newest = frames.at(-1);
    if (newest === undefined || (!this.#held && this.waitedMs(nowMs) <= COALESCE_AFTER_MS)) this.send(frames, nowMs);
    else
      this.#held = [...(this.#held ?? []).filter(({ latestOf }) => latestOf !== topic), { ...newest, latestOf: topic }];
  }

  /**
   * Takes a pong. Its count is ignored if no ping has carried it yet, or if this process itself still buffers too much.
   */
  acknowledge(readBytes: number, nowMs: number): void {
    if (!(readBytes > this.#ackedBytes && readBytes <= this.#pingedBytes)) return;
    if (this.#socket.getBufferedAmount() > this.#policy.bound.bytes) return;
    this.#ackedBytes = readBytes;
    this.#ackedAtMs = nowMs;
    if (readBytes >= this.#timedBytes) this.#timeNewestPing();
    const held = this.#held;
    this.#held = undefined;
    if (held) this.#sendCorked(held, nowMs);
  }

  /** How long something is known to have waited for this viewer. Zero between events, and a round trip if healthy. */
  waitedMs(nowMs: number): number {
    const pingAtMs = this.#timedBytes > this.#ackedBytes ? this.#timedAtMs : nowMs;
    return nowMs - Math.min(pingAtMs, this.#held?.[0]?.readyAtMs ?? nowMs);
  }

  isTooSlow(nowMs: number): boolean {
    if (this.waitedMs(nowMs) > this.#policy.bound.ms) return true;
    return this.#held !== undefined && nowMs - Math.max(this.#timedAtMs, this.#ackedAtMs) > this.#policy.fullGraceMs;
  }

  /** Sends a ping by itself if one is overdue and no message has come for it to follow. */
  pingIfOverdue(nowMs: number): void {
    const waitMs = this.#sentBytes > this.#pingedBytes ? this.#policy.carrierWaitMs : this.#policy.idleWaitMs;
    if (nowMs >= this.#pingDueAtMs + waitMs && this.#fits(0)) this.#ping(nowMs);
  }

  /** Whether there is room for this much and a ping after it. */
  #fits(bytes: number): boolean {
    return this.unreadBytes + bytes + PING_BYTES <= this.#policy.bound.bytes;
  }

  #goesAlone({ wireBytes }: Frame): boolean {
    return (
      wireBytes <= LONGEST_UNCORKED_BYTES &&
      this.#sentBytes + wireBytes - this.#pingedBytes < this.#policy.pingEveryBytes &&
      this.#fits(wireBytes)
    );
  }

  #sendCorked(frames: readonly Frame[], nowMs: number): void {
    this.#socket.cork(() => {
      let written = 0;
      for (const frame of frames) {
        if (!this.#fits(frame.wireBytes)) break;
        this.#write(frame);
        written++;
        if (this.#sentBytes - this.#pingedBytes >= this.#policy.pingEveryBytes) this.#ping(nowMs);
      }
      if (written < frames.length) this.#held = frames.slice(written);
      if (this.#sentBytes > this.#pingedBytes && (this.#held || nowMs >= this.#pingDueAtMs)) this.#ping(nowMs);
    });
  }

  #write(frame: Frame): void {
    this.#socket.send(frame.payload, false);
    this.#count(frame.wireBytes);
    if (frame.isEvent) this.#totals.deliveries++;
  }

  #ping(nowMs: number): void {
    this.#count(PING_BYTES);
    this.#socket.ping(String(this.#sentBytes));
    this.#pingedBytes = this.#sentBytes;
    this.#pingedAtMs = nowMs;
    if (this.#timedBytes <= this.#ackedBytes) this.#timeNewestPing();
    // The first event after a lull finds every viewer due. A fresh draw spreads their next pings over several events.
    const followsLull = nowMs > this.#pingDueAtMs + this.#policy.pingEveryMs / 2;
    this.#pingDueAtMs = nowMs + Math.ceil(this.#policy.pingEveryMs * (followsLull ? Math.random() : 1));
  }

  #timeNewestPing(): void {
    this.#timedBytes = this.#pingedBytes;
    this.#timedAtMs = this.#pingedAtMs;
  }

  #count(bytes: number): void {
    this.#sentBytes += bytes;
    if (this.unreadBytes > this.#totals.peakUnreadBytes) this.#totals.peakUnreadBytes = this.unreadBytes;
  }
}
