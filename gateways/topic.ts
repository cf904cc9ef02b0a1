import type { CatchUpReply, SubscribedMessage, WireEvent } from '../stack-api/wire.ts';
import type { LiveEvent } from '../stack-api/workload.ts';
import type { AwakeClock } from './awake-clock.ts';
import type { GatewayMetrics } from './metrics.ts';
import { type Frame, frameOf, type Outbox } from './outbox.ts';
import { Sequencer } from './sequencer.ts';

export interface TopicHost {
  readonly clock: AwakeClock;
  readonly metrics: GatewayMetrics;
  readonly latestOnly: boolean;
  /** Asks for a catch-up. */
  onGap(topic: string): void;
  fanOut(topic: string, events: readonly LiveEvent[]): void;
}

interface Arrival extends LiveEvent {
  readonly sentAt: number;
}

/** One watched topic. It puts the topic's events in order, and sends each to all of its viewers. */
export class Topic {
  readonly #name: string;
  readonly #host: TopicHost;
  readonly #sequencer: Sequencer<Arrival>;
  readonly #viewers: Set<Outbox> = new Set();
  #isFanOutQueued = false;

  constructor(name: string, host: TopicHost) {
    this.#name = name;
    this.#host = host;
    this.#sequencer = new Sequencer(host.latestOnly);
  }

  get head(): number | null {
    return this.#sequencer.head;
  }

  get isBehind(): boolean {
    return this.#sequencer.isBehind;
  }

  get isWatched(): boolean {
    return this.#viewers.size > 0;
  }

  /** The viewer is confirmed at once if the head is known, and otherwise as soon as it is. */
  add(viewer: Outbox): void {
    this.#viewers.add(viewer);
    if (this.head !== null) this.#confirm([viewer], this.head);
  }

  remove(viewer: Outbox): void {
    this.#viewers.delete(viewer);
  }

  send(events: readonly LiveEvent[]): void {
    const nowMs = this.#host.clock.nowMs();
    const frames: Frame[] = events.map(({ payload }) => frameOf(payload, true, nowMs));
    if (this.#host.latestOnly) for (const viewer of this.#viewers) viewer.sendLatest(this.#name, frames, nowMs);
    else for (const viewer of this.#viewers) viewer.send(frames, nowMs);
  }

  /** Events that came in one read go out together, so a gateway that falls behind does less work for each. */
  receive(bytes: Uint8Array): void {
    if (!this.#offer(Buffer.from(bytes)) || this.#isFanOutQueued) return;
    this.#isFanOutQueued = true;
    queueMicrotask(() => {
      this.#isFanOutQueued = false;
      this.#fanOut();
      if (this.isBehind) this.#host.onGap(this.#name);
    });
  }

  /** Returns whether the head moved. */
  repair({ head, events }: CatchUpReply[string]): boolean {
    const before = this.head;
    this.#sequencer.learnHead(head);
    if (before === null) this.#confirm(this.#viewers, head);
    this.#host.metrics.upstreamRepairs.inc(events.filter((text) => this.#offer(Buffer.from(text))).length);
    this.#fanOut();
    return this.head !== before;
  }

  #confirm(viewers: Iterable<Outbox>, head: number): void {
    const nowMs = this.#host.clock.nowMs();
    const message: SubscribedMessage = { type: 'subscribed', topic: this.#name, head };
    const frames = [frameOf(JSON.stringify(message), false, nowMs)];
    for (const viewer of viewers) viewer.send(frames, nowMs);
  }

  /** What cannot be read is left out like a dropped message, and repaired like one. */
  #offer(payload: Buffer): boolean {
    try {
      const { sequence, sentAt }: WireEvent = JSON.parse(payload.toString());
      return Number.isSafeInteger(sequence) && this.#sequencer.offer(sequence, { sequence, payload, sentAt });
    } catch {
      return false;
    }
  }

  #fanOut(): void {
    const events = this.#sequencer.take();
    if (events.length === 0 || !this.isWatched) return;
    this.#host.fanOut(this.#name, events);
    const doneAt = Date.now();
    for (const { sentAt } of events)
      if (Number.isFinite(sentAt)) this.#host.metrics.fanOutAge.observe(Math.max(0, doneAt - sentAt) / 1000);
  }
}
