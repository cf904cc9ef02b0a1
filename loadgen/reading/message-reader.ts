import { messageOf } from '../../contract/errors.ts';
import type { DecodedEvent, Decoder, Snapshot } from '../../contract/viewer.ts';
import { OTHER_TOPIC, UNNAMED } from '../ledger/event-source.ts';
import { hasViewerAuthors, type Plan } from '../plan/plan.ts';
import type { ReplyTo } from '../steps/replies.ts';
import type { Counter } from '../tally/tally.ts';
import { ERROR_REPLY_KEYS, isAck, isAnswerToWrite, isOtherEvent } from './error-reply.ts';
import {
  isWholeSeconds,
  matcher,
  type PathReader,
  parseExactJson,
  parseJson,
  pathReader,
  readSequence,
  readSteps,
  readTimestampMs,
  structureOf,
} from './fields.ts';
import { MessagePattern } from './message-pattern.ts';
import { MessageSamples } from './message-samples.ts';
import type { Pictures } from './pictures.ts';
import { type EventFields, ReadEvent } from './read-event.ts';
import { TopicNames, type TopicReader } from './topic-names.ts';
import { type Unpack, unpacker } from './unpack.ts';
import { isAttachment, mentions, whyNotJson } from './unreadable.ts';

/** As `fields.sequence`, this names the protocol's own id for a message. */
const PROTOCOL_ID = '@id';

export interface Message {
  readonly events: readonly ReadEvent[];
  /** Set if it confirms a subscription. `head` is the topic's newest sequence, or NaN. */
  readonly confirms: { readonly topic: number; readonly head: number } | undefined;
  /** Set if it is chatter: why it was not read as an event. */
  readonly passedOver: string | undefined;
  /** Set if it may hold an event that could not be read: why, in fixed words. */
  readonly unreadable: string | undefined;
  /** Set with either of those: the counter of its reason, which quotes a message like it. */
  readonly counter: Counter | undefined;
  /** Set if `target.replies` answers it. It fills in the answer for a viewer. */
  readonly reply: ((viewer: number) => string) | undefined;
  /** The next message of the same frame. */
  readonly next: Message | undefined;
}

export interface ReaderCode {
  readonly decode?: Decoder | undefined;
  readonly unwrap?: ((parsed: unknown) => unknown) | undefined;
  readonly unwrapKeys?: readonly string[] | undefined;
  readonly replyTo?: ReplyTo | undefined;
}

type ReaderPlan = Pick<Plan, 'target' | 'sequenced' | 'origin' | 'bodies' | 'topics' | 'runId' | 'groups'>;

const EMPTY: Message = {
  events: [],
  confirms: undefined,
  passedOver: undefined,
  unreadable: undefined,
  counter: undefined,
  reply: undefined,
  next: undefined,
};
const chatter = (passedOver: string, unreadable?: string): Message => ({ ...EMPTY, passedOver, unreadable });
const unread = (why: string): Message => chatter(why, why);
const optionalPath = (path: string | undefined): PathReader =>
  path === undefined ? () => undefined : pathReader(path);
const nameOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

/** Reads messages and snapshots as the scenario's `fields` or its decoder say. */
export class MessageReader {
  /** Undefined where a frame is one plain message. */
  readonly unpack: Unpack | undefined;
  readonly #plan: ReaderPlan;
  readonly #code: ReaderCode;
  readonly #pictures: Pictures;
  readonly #samples = new MessageSamples();
  readonly #sequence: PathReader;
  readonly #sentAt: PathReader;
  readonly #topic: PathReader;
  readonly #author: PathReader;
  readonly #events: PathReader;
  readonly #head: PathReader;
  readonly #snapshotSequence: PathReader;
  readonly #isEvent: (item: unknown) => boolean;
  readonly #isConfirmation: (message: unknown) => boolean;
  readonly #topicNamed: TopicReader;
  /** For each of the run's bodies that names its topic, where that is and how to read it. */
  readonly #bodyTopics: { anchor: 'sequence' | 'sentAt'; steps: readonly string[]; read: TopicReader }[];
  /** The steps to the objects that hold the two fields. Undefined where the run wrote nothing to compare. */
  readonly #holderSteps: Record<'sequence' | 'sentAt', string[]> | undefined;
  readonly #looksForErrors: boolean;
  /** Each step of each path into a message. Undefined where the scenario's code may read any part of one. */
  readonly #keysRead: ReadonlySet<string> | undefined;

  constructor(plan: ReaderPlan, code: ReaderCode, pictures: Pictures) {
    const { fields, subscribed, snapshot } = plan.target;
    const names = new TopicNames(plan);
    this.unpack = unpacker(plan.target);
    this.#plan = plan;
    this.#code = code;
    this.#pictures = pictures;
    this.#sequence = optionalPath(fields.sequence);
    this.#sentAt = optionalPath(fields.sentAt);
    this.#topic = optionalPath(fields.topic);
    this.#author = optionalPath(fields.author);
    this.#events = fields.events === undefined ? (message) => message : pathReader(fields.events);
    this.#head = optionalPath(subscribed?.sequence);
    this.#snapshotSequence = optionalPath(snapshot?.sequence);
    this.#isEvent = matcher(fields.where ?? {});
    this.#isConfirmation = subscribed === undefined ? () => false : matcher(subscribed.where);
    this.#topicNamed = names.anywhere();
    this.#bodyTopics = plan.bodies.flatMap(({ anchor, topic }) =>
      anchor && topic ? { anchor, steps: topic.steps, read: names.madeBy([topic.template]) } : [],
    );
    const stepsTo = (path = ''): string[] => path.split('.').slice(0, -1);
    const compares = plan.bodies.some(({ anchor }) => anchor !== undefined);
    this.#holderSteps = compares ? { sequence: stepsTo(fields.sequence), sentAt: stepsTo(fields.sentAt) } : undefined;
    this.#looksForErrors = hasViewerAuthors(plan);
    const paths = [fields.sequence, fields.sentAt, fields.topic, fields.author, fields.events, subscribed?.sequence];
    paths.push(...Object.keys({ ...fields.where, ...subscribed?.where }));
    for (const { to, capture = {} } of plan.target.replies ?? [])
      paths.push(...(typeof to === 'string' ? [] : Object.keys(to)), ...Object.values(capture));
    const keys = [...paths.flatMap((path) => path?.split('.') ?? []), ...plan.bodies.flatMap((body) => body.keys)];
    keys.push(...(code.unwrapKeys ?? []));
    const unwrapsAnyKey = code.unwrap !== undefined && code.unwrapKeys === undefined;
    const isReadByCode = code.decode !== undefined || unwrapsAnyKey || pictures.reducer !== undefined;
    this.#keysRead = isReadByCode ? undefined : new Set([...keys, ...(this.#looksForErrors ? ERROR_REPLY_KEYS : [])]);
  }

  /**
   * Gives a pattern for messages that differ from this one only in unread values. Chatter has none, as it may not be
   * JSON.
   */
  patternOf(bytes: Buffer, message: Message): MessagePattern | undefined {
    const isPlain = this.unpack === undefined && message.passedOver === undefined && message.unreadable === undefined;
    return this.#keysRead && isPlain ? new MessagePattern(bytes, this.#keysRead) : undefined;
  }

  /** Reads a frame, and gives the first of its messages. */
  message(bytes: Buffer, start: number, end: number, id: string | undefined): Message {
    if (this.unpack === undefined) return this.#one(bytes, start, end, id);
    const { messages, failure } = this.unpack(bytes, start, end);
    if (failure !== undefined) return this.#counted(unread(failure));
    let next: Message | undefined;
    for (const part of messages.toReversed()) next = { ...this.#one(part, 0, part.length, id), next };
    return next ?? this.#counted(chatter('it is empty'));
  }

  #one(bytes: Buffer, start: number, end: number, id: string | undefined): Message {
    const message = this.#read(bytes, start, end, id);
    const { replyTo } = this.#code;
    const text = replyTo === undefined ? '' : bytes.toString('utf8', start, end);
    const reply = replyTo?.({ text, parsed: this.#unwrapped(parseExactJson(text)) });
    if (reply === undefined) return this.#counted(message, bytes, start, end);
    // What a reply captures may be a secret that nothing knows of, so such a message is never quoted.
    return {
      ...this.#counted(message.passedOver === undefined ? message : chatter('target.replies answers it')),
      reply,
    };
  }

  #counted(message: Message, bytes?: Buffer, start?: number, end?: number): Message {
    if (message.passedOver === undefined && message.unreadable === undefined) return message;
    return { ...message, counter: this.#samples.counterOf(message, bytes?.subarray(start, end)) };
  }

  #read(bytes: Buffer, start: number, end: number, id: string | undefined): Message {
    try {
      const { decode } = this.#code;
      const needsJson = decode === undefined || this.#plan.target.subscribed !== undefined;
      const text = needsJson ? bytes.toString('utf8', start, end) : '';
      const parsed = needsJson ? parseExactJson(text) : undefined;
      const payload = this.#unwrapped(parsed);
      if (this.#isConfirmation(payload)) {
        const confirms = { topic: this.#topicOf(this.#topic(payload)), head: readSequence(this.#head(payload)) };
        return { ...EMPTY, confirms };
      }
      if (isAck(bytes, start, end)) return chatter('it is an acknowledgement');
      if (isOtherEvent(bytes, start, end)) return chatter('its name is not the one in target.event');
      if (decode !== undefined) return this.#decoded(decode(Buffer.from(bytes.subarray(start, end))));
      if (parsed === undefined)
        return end > start ? unread(whyNotJson(bytes.subarray(start, end))) : chatter('it is empty');
      if (payload === undefined) return chatter('it is another kind of event');
      // A state reducer sees what an application would, in which every number is a number.
      const plain = this.#pictures.reducer && this.#itemsOf(this.#unwrapped(parseJson(text)));
      return this.#byFields(payload, plain, id, this.#looksForErrors && isAnswerToWrite(parsed));
    } catch (error) {
      return chatter(`the scenario's code threw: ${messageOf(error)}`, "the scenario's code threw");
    }
  }

  /** Reads a snapshot. It gives undefined if there is no sequence at `snapshot.sequence`. */
  snapshot(bytes: Buffer, start: number, end: number): Snapshot | undefined {
    const text = bytes.toString('utf8', start, end);
    const sequence = readSequence(this.#snapshotSequence(parseExactJson(text)));
    const state = this.#pictures.reducer && parseJson(text);
    return Number.isNaN(sequence) ? undefined : { sequence, picture: this.#pictures.fromSnapshot(state) };
  }

  #unwrapped(parsed: unknown): unknown {
    return parsed !== undefined && this.#code.unwrap ? this.#code.unwrap(parsed) : parsed;
  }

  #itemsOf(payload: unknown): readonly unknown[] {
    const found = this.#events(payload);
    return Array.isArray(found) ? found : found === undefined ? [] : [found];
  }

  #topicOf(value: unknown): number {
    const name = nameOf(value);
    return name === undefined ? UNNAMED : this.#topicNamed(name);
  }

  #decoded(decoded: readonly DecodedEvent[]): Message {
    const read = decoded.map(
      ({ sequence, sentAt = NaN, topic, author, data }): EventFields => ({
        sequence: this.#plan.sequenced ? readSequence(sequence) : NaN,
        sentAt,
        stampErrorMs: 0,
        topic: this.#topicOf(topic),
        bodyTopic: UNNAMED,
        author: nameOf(author),
        readsAsError: false,
        holders: undefined,
        data,
      }),
    );
    const events = read
      .filter((fields) => !this.#missingField(fields))
      .map((fields) => new ReadEvent(fields, this.#pictures));
    if (events.length > 0) return { ...EMPTY, events };
    return read[0]
      ? unread(`the decoder gave no ${this.#missingField(read[0])}`)
      : chatter('the decoder gave no events');
  }

  #byFields(
    payload: unknown,
    plain: readonly unknown[] | undefined,
    id: string | undefined,
    isError: boolean,
  ): Message {
    const { target, origin } = this.#plan;
    const items = this.#itemsOf(payload);
    const events: ReadEvent[] = [];
    let passedOver = 'it holds no events';
    let unreadable: string | undefined;
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      if (!this.#isEvent(item) && !this.#isEvent(payload)) {
        passedOver = 'it does not match fields.where';
        continue;
      }
      // A batch often has one timestamp, topic or author, beside its list of events.
      const stamp = this.#sentAt(item) ?? this.#sentAt(payload);
      const holders = this.#holdersIn(item);
      const fields: EventFields = {
        sequence: readSequence(target.fields.sequence === PROTOCOL_ID ? id : this.#sequence(item)),
        sentAt: readTimestampMs(stamp),
        stampErrorMs: origin !== 'authors' && isWholeSeconds(stamp) ? 1000 : 0,
        topic: this.#topicOf(this.#topic(item) ?? this.#topic(payload)),
        bodyTopic: holders === undefined ? UNNAMED : this.#bodyTopicIn(holders),
        author: nameOf(this.#author(item) ?? this.#author(payload)),
        readsAsError: isError || (this.#looksForErrors && isAnswerToWrite(holders?.sequence)),
        holders,
        data: plain?.[index],
      };
      const missing = this.#missingField(fields);
      if (missing === undefined) events.push(new ReadEvent(fields, this.#pictures));
      else {
        passedOver = `it has no readable ${missing} at "${target.fields[missing]}"`;
        if (mentions(item, target.fields[missing])) unreadable = passedOver;
        else if (isAttachment(item)) unreadable = 'it is a binary attachment of Socket.IO, and those are not read';
      }
    }
    return events.length > 0 ? { ...EMPTY, events, unreadable } : chatter(passedOver, unreadable);
  }

  #holdersIn(item: unknown): EventFields['holders'] {
    const steps = this.#holderSteps;
    return (
      steps && {
        sequence: structureOf(readSteps(item, steps.sequence)),
        sentAt: structureOf(readSteps(item, steps.sentAt)),
      }
    );
  }

  #bodyTopicIn(holders: NonNullable<EventFields['holders']>): number {
    for (const { anchor, steps, read } of this.#bodyTopics) {
      const topic = read(nameOf(readSteps(holders[anchor], steps)) ?? '');
      if (topic !== OTHER_TOPIC) return topic;
    }
    return UNNAMED;
  }

  #missingField({ sequence, sentAt }: EventFields): 'sequence' | 'sentAt' | undefined {
    const { sequenced, origin } = this.#plan;
    if (sequenced && Number.isNaN(sequence)) return 'sequence';
    // An author knows when each sequence was due, so only then can an event do without a timestamp.
    return !(sequenced && origin === 'authors') && Number.isNaN(sentAt) ? 'sentAt' : undefined;
  }
}
