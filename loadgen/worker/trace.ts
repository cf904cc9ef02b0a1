import type { Protocol } from '../../contract/protocol.ts';
import type { PlannedStep } from '../../contract/steps.ts';
import { parseJson } from '../reading/fields.ts';
import type { Message, MessageReader } from '../reading/message-reader.ts';
import type { EventFields } from '../reading/read-event.ts';
import type { CauseKind, Counter } from '../tally/tally.ts';
import { MessageRouter, type RouterParts } from './message-router.ts';

export type TracedEvent = Pick<EventFields, 'sequence' | 'sentAt' | 'stampErrorMs' | 'topic'>;

export interface TracedMessage {
  readonly type: 'message';
  /** Its bytes once unpacked, one to a character. */
  readonly latin1: string;
  /** The protocol's own id for it. */
  readonly id: string | undefined;
  /** What `fields` are paths into. Undefined if it is not JSON, or if the scenario has a decoder. */
  readonly payload: unknown;
  readonly events: readonly TracedEvent[];
  readonly isConfirmation: boolean;
  readonly passedOver: string | undefined;
  readonly unreadable: string | undefined;
}

/** One thing that a worker did or saw. `viewer` is the viewer's place in the worker. */
export type TraceStep = { readonly viewer?: number } & (
  | { readonly type: 'connected' | 'opened' | 'joined' }
  /** `head` is NaN unless the confirmation gave the topic's newest sequence. */
  | { readonly type: 'subscribed'; readonly topic: number; readonly isConfirmed: boolean; readonly head: number }
  | TracedMessage
  /** Bytes of the protocol's own, one to a character. */
  | { readonly type: 'sent' | 'received'; readonly latin1: string }
  /** `sequence` is undefined if none could be read. `counter` is how its cache header counts. */
  | {
      readonly type: 'snapshot';
      readonly text: string;
      readonly sequence: number | undefined;
      readonly counter: Counter;
    }
  | { readonly type: 'write'; readonly text: string }
  /** One of `target.steps` is over. `captured` has the names alone, and `step` is not filled in. */
  | {
      readonly type: 'step';
      readonly step: PlannedStep;
      readonly said: string | undefined;
      readonly captured: readonly string[];
    }
  /** `route` is the method and the URL. */
  | {
      readonly type: 'request';
      readonly route: string;
      readonly body: string;
      readonly reply: string;
      readonly ok: boolean;
    }
  | { readonly type: 'failed'; readonly kind: CauseKind; readonly cause: string }
);

export interface Traced {
  /** Set only if the plan is `traced`. It is told of each step, and never changes what a viewer does. */
  readonly trace?: ((step: TraceStep) => void) | undefined;
}

export interface TracedRouterParts extends RouterParts, Traced {
  /** Whether the scenario decodes messages itself. */
  readonly hasDecoder?: boolean;
}

/** Tells the trace how each message was read. It is a subclass so that a run with no trace pays nothing for a delivery. */
export class TracedRouter extends MessageRouter {
  readonly #parts: TracedRouterParts;
  readonly #protocol: Protocol;
  readonly #reader: MessageReader;

  constructor(parts: TracedRouterParts, reader: MessageReader, protocol: Protocol) {
    super(parts, reader, protocol);
    this.#parts = parts;
    this.#protocol = protocol;
    this.#reader = reader;
  }

  override read(viewer: number, bytes: Buffer, start: number, end: number, id: string | undefined): Message {
    const first = super.read(viewer, bytes, start, end, id);
    const unpacked = this.#reader.unpack?.(bytes, start, end).messages ?? [];
    let index = 0;
    for (let message: Message | undefined = first; message !== undefined; message = message.next)
      this.#tell(viewer, message, unpacked[index++] ?? bytes.subarray(start, end), id);
    return first;
  }

  #tell(viewer: number, message: Message, bytes: Buffer, id: string | undefined): void {
    const parsed = this.#parts.hasDecoder ? undefined : parseJson(bytes.toString());
    this.#parts.trace?.({
      type: 'message',
      viewer,
      latin1: bytes.toString('latin1'),
      id,
      payload: parsed !== undefined && this.#protocol.unwrap ? this.#protocol.unwrap(parsed) : parsed,
      events: message.events.map(({ sequence, sentAt, stampErrorMs, topic }) => ({
        sequence,
        sentAt,
        stampErrorMs,
        topic,
      })),
      isConfirmation: message.confirms !== undefined,
      passedOver: message.passedOver,
      unreadable: message.unreadable,
    });
  }
}
