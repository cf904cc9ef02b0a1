import type { Subscription } from '@nats-io/transport-node';
import { SUBJECTS } from '../stack-api/wire.ts';
import type { Audiences, GatewayDesign, LiveEvent } from '../stack-api/workload.ts';
import { CatchUp } from './catch-up.ts';
import type { Outbox } from './outbox.ts';
import { Topic, type TopicHost } from './topic.ts';
import type { Upstream } from './upstream.ts';

/** A catch-up request for this many still fits in one NATS message. */
const MAX_TOPICS = 10_000;
/** A viewer that comes straight back finds its topic's head still known. */
const LINGER_MS = 2000;

/** The watched topics, each with one upstream subscription however many viewers it has. */
export class Topics implements Audiences {
  /** Live messages that have come from NATS. */
  received = 0;
  readonly #upstream: Upstream;
  readonly #host: TopicHost;
  readonly #topics: Map<string, Topic> = new Map();
  readonly #subscriptions: Map<string, Subscription> = new Map();
  readonly #lingering: Map<string, NodeJS.Timeout> = new Map();
  readonly #catchUp: CatchUp;

  constructor(upstream: Upstream, host: Omit<TopicHost, 'onGap' | 'fanOut'>, design: GatewayDesign) {
    this.#upstream = upstream;
    this.#catchUp = new CatchUp(upstream.nats, this.#topics);
    this.#host = {
      ...host,
      onGap: (name) => this.#catchUp.askSoon(name),
      fanOut: (name, events) => design.fanOut(name, events, this),
    };
    upstream.on('reconnect', () => this.#catchUp.ask());
  }

  get size(): number {
    return this.#topics.size;
  }

  topics(): Iterable<string> {
    return this.#topics.keys();
  }

  send(name: string, events: readonly LiveEvent[]): void {
    this.#topics.get(name)?.send(events);
  }

  areUpToDate(names: readonly string[]): boolean {
    return this.#catchUp.isAnswered && names.every((name) => this.#topics.get(name)?.isBehind === false);
  }

  /** Returns false if the gateway has no room for another topic. */
  join(name: string, viewer: Outbox): boolean {
    const topic = this.#topics.get(name) ?? (this.size < MAX_TOPICS ? this.#watch(name) : undefined);
    this.#stopLingering(name);
    topic?.add(viewer);
    return topic !== undefined;
  }

  leave(name: string, viewer: Outbox): void {
    const topic = this.#topics.get(name);
    topic?.remove(viewer);
    if (topic?.isWatched === false) this.#lingering.set(name, setTimeout(() => this.#forget(name), LINGER_MS).unref());
  }

  close(): void {
    this.#catchUp.close();
    for (const name of this.#topics.keys()) this.#forget(name);
  }

  /** Subscribes before it asks for the head, so that no event falls between the two. */
  #watch(name: string): Topic {
    const topic = new Topic(name, this.#host);
    const subscription = this.#upstream.nats.subscribe(SUBJECTS.live(name), {
      callback: (error, message) => {
        if (error) return;
        this.received++;
        topic.receive(message.data);
      },
    });
    this.#topics.set(name, topic);
    this.#subscriptions.set(name, subscription);
    this.#catchUp.askSoon(name);
    return topic;
  }

  #forget(name: string): void {
    this.#stopLingering(name);
    this.#subscriptions.get(name)?.unsubscribe();
    this.#subscriptions.delete(name);
    this.#topics.delete(name);
  }

  #stopLingering(name: string): void {
    clearTimeout(this.#lingering.get(name));
    this.#lingering.delete(name);
  }
}
