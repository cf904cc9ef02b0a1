import type { WrittenBody } from '../ledger/written-body.ts';
import type { Schedule } from '../plan/schedule.ts';
import type { Publisher, PublishOutcome } from '../publishers/publisher.ts';

/** One event of a feed. Topics and items count from 0. */
export interface FeedEvent {
  readonly topic: number;
  readonly item: number;
  /** One of the feed's `authors`. */
  readonly author: number;
  /** NaN where the target numbers events itself. */
  readonly sequence: number;
  readonly sentAtEpochMs: number;
}

/** What a run publishes, and how. */
export interface Feed {
  readonly publisher: Publisher;
  readonly schedule: Pick<Schedule, 'topics' | 'count' | 'dueAtMs'>;
  /** The numbers of each topic's authors, who take its items in turn. */
  readonly authors: readonly number[];
  /** The NATS subject or MQTT topic, with `{{topic}}` in it. */
  readonly subject?: string | undefined;
  topicName(topic: number): string;
  /** The topic's newest sequence before the run. */
  base(topic: number): number;
  /** Undefined where the traffic has run out before the schedule. */
  item(topic: number, item: number): { readonly tag?: string | undefined } | undefined;
  body(event: FeedEvent): string;
  /** What viewers should find of a body in its deliveries. */
  describe(body: string): WrittenBody | undefined;
  /** Set where the target numbers events itself. NaN if the reply does not say. */
  readonly sequenceIn?: ((reply: string) => number) | undefined;
  /** Whether a publish that failed is safe to send again, and is worth it. */
  retries?(outcome: PublishOutcome): boolean;
}
