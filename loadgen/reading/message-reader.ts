import { messageOf } from '../../contract/errors.ts';
import type { DecodedEvent, Decoder, Picture, Snapshot, StreamEvent } from '../../contract/viewer.ts';
import type { Plan } from '../plan/plan.ts';
import {
  isWholeSeconds,
  matcher,
  type PathReader,
  parseJson,
  pathReader,
  readSequence,
  readTimestampMs,
} from './fields.ts';
import type { Pictures } from './pictures.ts';
import { Stencil } from './stencil.ts';

/** As `fields.sequence`, this names the protocol's own id for a message. */
const PROTOCOL_ID = '@id';

export class ReadEvent implements StreamEvent {
  readonly sequence: number;
  readonly sentAt: number;
  /** How much older than it is its timestamp may make it look. */
  readonly stampErrorMs: number;
  readonly isCorrection: boolean;
  readonly #data: unknown;
  readonly #pictures: Pictures;
  #before: Picture | undefined;
  #after: Picture | undefined;
  #others: Map<Picture, Picture> | undefined;

  constructor(sequence: number, sentAt: number, stampErrorMs: number, data: unknown, pictures: Pictures) {
    this.sequence = sequence;
    this.sentAt = sentAt;
    this.stampErrorMs = stampErrorMs;
    this.isCorrection = pictures.check?.isCorrection?.(data) ?? false;
    this.#data = data;
    this.#pictures = pictures;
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

export interface Message {
  readonly events: readonly ReadEvent[];
  /** Set if it confirms the subscription: the topic's newest sequence, or NaN. */
  readonly head: number | undefined;
  /** Set if it is chatter: why it was not read as an event. */
  readonly passedOver: string | undefined;
}

export interface ReaderCode {
  readonly decode?: Decoder | undefined;
  readonly unwrap?: ((parsed: unknown) => unknown) | undefined;
}

const chatter = (passedOver: string): Message => ({ events: [], head: undefined, passedOver });
const optionalPath = (path: string | undefined): PathReader =>
  path === undefined ? () => undefined : pathReader(path);

/** Reads messages and snapshots as the scenario's `fields` or its decoder say. */
export class MessageReader {
  readonly #plan: Pick<Plan, 'target' | 'sequenced' | 'published'>;
  readonly #code: ReaderCode;
  readonly #pictures: Pictures;
  readonly #sequence: PathReader;
  readonly #sentAt: PathReader;
  readonly #events: PathReader;
  readonly #head: PathReader;
  readonly #snapshotSequence: PathReader;
  readonly #isEvent: (item: unknown) => boolean;
  readonly #isConfirmation: (message: unknown) => boolean;
  /** Each step of each path into a message. Undefined where the scenario's code may read any part of one. */
  readonly #keysRead: ReadonlySet<string> | undefined;

  constructor(plan: Pick<Plan, 'target' | 'sequenced' | 'published'>, code: ReaderCode, pictures: Pictures) {
    const { fields, subscribed, snapshot } = plan.target;
    this.#plan = plan;
    this.#code = code;
    this.#pictures = pictures;
    this.#sequence = optionalPath(fields.sequence);
    this.#sentAt = optionalPath(fields.sentAt);
    this.#events = fields.events === undefined ? (message) => message : pathReader(fields.events);
    this.#head = optionalPath(subscribed?.sequence);
    this.#snapshotSequence = optionalPath(snapshot?.sequence);
    this.#isEvent = matcher(fields.where ?? {});
    this.#isConfirmation = subscribed === undefined ? () => false : matcher(subscribed.where);
    const paths = [fields.sequence, fields.sentAt, fields.events, subscribed?.sequence];
    paths.push(...Object.keys({ ...fields.where, ...subscribed?.where }));
    const isReadByCode = code.decode !== undefined || code.unwrap !== undefined || pictures.check !== undefined;
    this.#keysRead = isReadByCode ? undefined : new Set(paths.flatMap((path) => path?.split('.') ?? []));
  }

  /** For messages that differ from this one only where nothing looks. Chatter has none, since it may not be JSON. */
  stencilOf(bytes: Buffer, message: Message): Stencil | undefined {
    return this.#keysRead && message.passedOver === undefined ? new Stencil(bytes, this.#keysRead) : undefined;
  }

  message(bytes: Buffer, start: number, end: number, id: string | undefined): Message {
    try {
      const { decode, unwrap } = this.#code;
      const needsJson = decode === undefined || this.#plan.target.subscribed !== undefined;
      const parsed = needsJson ? parseJson(bytes.toString('utf8', start, end)) : undefined;
      const payload = parsed !== undefined && unwrap ? unwrap(parsed) : parsed;
      if (this.#isConfirmation(payload))
        return { events: [], head: readSequence(this.#head(payload)), passedOver: undefined };
      if (decode !== undefined) return this.#decoded(decode(Buffer.from(bytes.subarray(start, end))));
      if (payload === undefined)
        return chatter(parsed === undefined ? 'it is not JSON' : 'it is another kind of event');
      return this.#byFields(payload, id);
    } catch (error) {
      return chatter(`the scenario's code threw: ${messageOf(error)}`);
    }
  }

  /** Undefined if it has no sequence at `snapshot.sequence`. */
  snapshot(bytes: Buffer, start: number, end: number): Snapshot | undefined {
    const parsed = parseJson(bytes.toString('utf8', start, end));
    const sequence = readSequence(this.#snapshotSequence(parsed));
    return Number.isNaN(sequence) ? undefined : { sequence, picture: this.#pictures.fromSnapshot(parsed) };
  }

  #decoded(decoded: readonly DecodedEvent[]): Message {
    const events = decoded.map(
      ({ sequence, sentAt, data }) =>
        new ReadEvent(this.#plan.sequenced ? readSequence(sequence) : NaN, sentAt ?? NaN, 0, data, this.#pictures),
    );
    const usable = events.filter((event) => this.#missingField(event) === undefined);
    if (usable.length > 0) return { events: usable, head: undefined, passedOver: undefined };
    return chatter(events[0] ? `the decoder gave no ${this.#missingField(events[0])}` : 'the decoder gave no events');
  }

  #byFields(payload: unknown, id: string | undefined): Message {
    const { fields } = this.#plan.target;
    const found = this.#events(payload);
    const events: ReadEvent[] = [];
    let passedOver = 'it holds no events';
    for (const item of Array.isArray(found) ? found : found === undefined ? [] : [found]) {
      if (!this.#isEvent(item) && !this.#isEvent(payload)) {
        passedOver = 'it does not match fields.where';
        continue;
      }
      // A batch often has one timestamp, beside its list of events.
      const stamp = this.#sentAt(item) ?? this.#sentAt(payload);
      const sequence = readSequence(fields.sequence === PROTOCOL_ID ? id : this.#sequence(item));
      const stampErrorMs = !this.#plan.published && isWholeSeconds(stamp) ? 1000 : 0;
      const event = new ReadEvent(sequence, readTimestampMs(stamp), stampErrorMs, item, this.#pictures);
      const missing = this.#missingField(event);
      if (missing === undefined) events.push(event);
      else passedOver = `it has no readable ${missing} at "${fields[missing]}"`;
    }
    return events.length > 0 ? { events, head: undefined, passedOver: undefined } : chatter(passedOver);
  }

  #missingField(event: ReadEvent): 'sequence' | 'sentAt' | undefined {
    const { sequenced, published } = this.#plan;
    if (sequenced && Number.isNaN(event.sequence)) return 'sequence';
    // The publisher knows when each sequence was due, so only then can an event do without a timestamp.
    return !(sequenced && published) && Number.isNaN(event.sentAt) ? 'sentAt' : undefined;
  }
}
