import type { Protocol } from '../../contract/protocol.ts';
import { UNNAMED } from '../ledger/event-source.ts';
import { keepsOneTopic, type Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import { cachesByTopic, DecodeCache } from '../reading/decode-cache.ts';
import type { Message, MessageReader } from '../reading/message-reader.ts';
import type { TopicNames, TopicReader } from '../reading/topic-names.ts';
import { compileTemplate, type Placeholders } from '../template.ts';

export interface RouterParts {
  readonly plan: Plan;
  readonly viewerPlan: ViewerPlan;
  readonly names: TopicNames;
  readonly placeholders: Placeholders<number>;
}

/** Reads a viewer's messages, and tells which of its topics each is for. */
export class MessageRouter {
  readonly #viewerPlan: ViewerPlan;
  readonly #names: TopicNames;
  /** By group. */
  readonly #keepsOneTopic: readonly boolean[];
  readonly #cacheOfTopic: (topic: number) => DecodeCache<Message>;
  /** For viewers of several topics, any of which a message may be for. */
  readonly #sharedCache: DecodeCache<Message>;
  readonly #topicOfSubject: TopicReader;
  readonly #protocol: Protocol;
  readonly #wildcards: ((viewer: number, topic: string) => string)[];

  constructor({ plan, viewerPlan, names, placeholders }: RouterParts, reader: MessageReader, protocol: Protocol) {
    const decoding = { decode: reader.message.bind(reader), patternOf: reader.patternOf.bind(reader) };
    const { subscribe } = plan.target;
    this.#viewerPlan = viewerPlan;
    this.#names = names;
    this.#protocol = protocol;
    this.#keepsOneTopic = plan.groups.map(keepsOneTopic);
    const seated = viewerPlan.topic.subarray(0, viewerPlan.firstSubscription[viewerPlan.seats]);
    const ofOneTopic = seated.filter(
      (_, subscription) => this.#keepsOneTopic[viewerPlan.group[viewerPlan.viewerOf[subscription]!]!],
    );
    this.#cacheOfTopic = cachesByTopic(ofOneTopic, decoding);
    this.#sharedCache = new DecodeCache(decoding, seated.length - ofOneTopic.length, plan.topics.count);
    this.#topicOfSubject = names.madeBy([plan.publisher?.subject ?? '', ...subscribe, '{{topic}}']);
    const filters = protocol.matchesWildcard === undefined ? [] : subscribe.filter((text) => /[*>+#]/.test(text));
    this.#wildcards = filters.map((text) => compileTemplate(text, 'none', placeholders));
  }

  /** The hot path: a message that others have had allocates nothing. */
  read(viewer: number, bytes: Buffer, start: number, end: number, id: string | undefined): Message {
    const { group, topic, firstSubscription } = this.#viewerPlan;
    const cache = this.#keepsOneTopic[group[viewer]!]
      ? this.#cacheOfTopic(topic[firstSubscription[viewer]!]!)
      : this.#sharedCache;
    return cache.get(bytes, start, end, id, viewer);
  }

  /** `UNNAMED` for a subject that is no topic's. */
  topicOf(subject: string): number {
    return Math.max(UNNAMED, this.#topicOfSubject(subject));
  }

  isByWildcard(viewer: number, subject: string): boolean {
    if (this.#wildcards.length === 0) return false;
    const topics = this.#viewerPlan
      .subscriptionsOf(viewer)
      .map((at) => this.#names.nameOf(this.#viewerPlan.topic[at]!));
    return this.#wildcards.some((fill) =>
      topics.some((topic) => this.#protocol.matchesWildcard!(fill(viewer, topic), subject)),
    );
  }

  /** The viewer's subscription to a topic, or -1. One that names no topic can only be for a viewer's only one. */
  subscriptionTo(viewer: number, topic: number): number {
    const { topic: topics, firstSubscription } = this.#viewerPlan;
    const first = firstSubscription[viewer]!;
    const end = firstSubscription[viewer + 1]!;
    if (topic === UNNAMED) return end === first + 1 ? first : -1;
    for (let at = first; at < end; at++) if (topics[at] === topic) return at;
    return -1;
  }
}
