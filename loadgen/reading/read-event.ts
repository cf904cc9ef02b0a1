import type { Picture, StreamEvent } from '../../contract/viewer.ts';
import type { Progress } from '../ledger/event-record.ts';
import type { Match, ReceivedEvent } from '../ledger/event-source.ts';
import type { Pictures } from './pictures.ts';

/** What a message says of one of its events. */
export interface EventFields
  extends Pick<
    ReceivedEvent,
    'sequence' | 'sentAt' | 'stampErrorMs' | 'topic' | 'bodyTopic' | 'author' | 'readsAsError'
  > {
  /** The objects that hold the sequence and the timestamp, where the run compares them with what it wrote. */
  readonly holders: Readonly<Record<'sequence' | 'sentAt', object | undefined>> | undefined;
  /** What the state reducer is given. */
  readonly data: unknown;
}

/** An event that was read from a message. All the viewers of a worker that got the same bytes share one. */
export class ReadEvent implements StreamEvent, ReceivedEvent {
  readonly sequence: number;
  readonly sentAt: number;
  readonly stampErrorMs: number;
  readonly topic: number;
  readonly bodyTopic: number;
  readonly author: string | undefined;
  readonly readsAsError: boolean;
  readonly isCorrection: boolean;
  match: Match | undefined;
  waitedAt: Progress | undefined;
  readonly #holders: EventFields['holders'];
  readonly #data: unknown;
  readonly #pictures: Pictures;
  #before: Picture | undefined;
  #after: Picture | undefined;
  #others: Map<Picture, Picture> | undefined;

  constructor(fields: EventFields, pictures: Pictures) {
    this.sequence = fields.sequence;
    this.sentAt = fields.sentAt;
    this.stampErrorMs = fields.stampErrorMs;
    this.topic = fields.topic;
    this.bodyTopic = fields.bodyTopic;
    this.author = fields.author;
    this.readsAsError = fields.readsAsError;
    this.isCorrection = pictures.isCorrection(fields.data);
    this.#holders = fields.holders;
    this.#data = fields.data;
    this.#pictures = pictures;
  }

  holderOf(field: 'sequence' | 'sentAt'): object | undefined {
    return this.#holders?.[field];
  }

  applyTo(picture: Picture): Picture {
    if (picture === this.#before) return this.#after!;
    const after = this.#others?.get(picture) ?? this.#pictures.apply(picture, this.#data);
    if (this.#before !== undefined) {
      this.#others ??= new Map();
      this.#others.set(this.#before, this.#after!);
    }
    this.#before = picture;
    this.#after = after;
    return after;
  }
}
