import type { Protocol, ProtocolHost } from '../../contract/protocol.ts';
import type { PlannedStep } from '../../contract/steps.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { isErrorText } from '../reading/error-reply.ts';
import { matcher, parseExactJson, pathReader } from '../reading/fields.ts';
import { type Unpack, unpacker } from '../reading/unpack.ts';
import { compileOutcome, type Outcome } from './actions.ts';
import { compileExpectation, type Heard, textOf } from './capture.ts';
import type { ReplyTo } from './replies.ts';
import type { StepMeter, StepMeterParts, Turn } from './step-meter.ts';

export interface ConversationParts extends StepMeterParts {
  readonly meter: StepMeter;
  readonly replyTo: ReplyTo | undefined;
  /** Takes a request or a function. It resolves to false if the connection has ended meanwhile. */
  act(viewer: number, step: PlannedStep): Promise<boolean>;
}

interface Talk {
  /** The step that it is on. */
  at: number;
  /** The messages that no `expect` has looked at yet. */
  readonly unread: Held[];
  /** What came before the viewer subscribed and was not for the steps. It is read as usual then. */
  readonly held: Set<Held>;
  heldBytes: number;
}

type Held = Heard & { readonly bytes: Buffer };

/** A message counts as at least this large, so that small ones are bounded too. */
const LEAST_MESSAGE_BYTES = 256;

/** Takes the steps after `connect` on a socket of whole messages, and then starts the protocol, which subscribes. */
export class Conversation {
  readonly #parts: ConversationParts;
  readonly #host: ProtocolHost;
  readonly #inner: Protocol;
  readonly #steps: {
    step: PlannedStep;
    fill(viewer: number): string;
    matches(heard: Heard): boolean;
    outcomeOf(heard: Heard): Outcome;
  }[];
  readonly #talks: (Talk | undefined)[];
  readonly #unpack: Unpack | undefined;
  readonly #confirms: (message: unknown) => boolean;

  constructor(parts: ConversationParts, host: ProtocolHost, inner: Protocol) {
    const { target } = parts.plan;
    this.#parts = parts;
    this.#host = host;
    this.#inner = inner;
    this.#talks = new Array<Talk | undefined>(host.viewers).fill(undefined);
    this.#unpack = unpacker(target);
    this.#confirms = target.subscribed ? matcher(target.subscribed.where) : () => false;
    this.#steps = target
      .steps!.filter(({ isConnected }) => isConnected)
      .map((step) => ({
        step,
        fill: host.template(step.send ?? '', 'json'),
        matches: compileExpectation(step.expect ?? {}),
        outcomeOf: compileOutcome(step),
      }));
  }

  protocol(): Protocol {
    const talks = this.#talks;
    const inner = this.#inner;
    return {
      ...inner,
      start: (viewer) => {
        talks[viewer] = { at: 0, unread: [], held: new Set(), heldBytes: 0 };
        this.#advance(viewer, talks[viewer]);
      },
      read: (viewer, bytes, start, end) => {
        const talk = talks[viewer];
        if (talk === undefined) inner.read(viewer, bytes, start, end);
        else this.#hear(viewer, talk, Buffer.from(bytes.subarray(start, end)));
      },
      stop(viewer) {
        talks[viewer] = undefined;
        inner.stop(viewer);
      },
    };
  }

  #hear(viewer: number, talk: Talk, frame: Buffer): void {
    const { meter, replyTo, clock } = this.#parts;
    const { messages, failure } = this.#unpack?.(frame, 0, frame.length) ?? { messages: [frame] };
    for (const bytes of failure === undefined ? messages : [frame]) {
      const text = bytes.toString();
      const heard = { text, parsed: parseExactJson(text), bytes };
      talk.unread.push(heard);
      talk.heldBytes += Math.max(bytes.length, LEAST_MESSAGE_BYTES);
      // A trace shows a message when it comes, which may be before the step that captures from it.
      if (this.#parts.trace) for (const { step } of this.#steps) this.#hideCapturable(step, heard);
      const reply = replyTo?.(heard);
      if (reply === undefined) talk.held.add(heard);
      else this.#host.write(viewer, reply(viewer));
    }
    const turn = meter.turnOf(viewer);
    if (turn?.step.expect !== undefined) {
      turn.lagMs = clock.lagMs;
      this.#advance(viewer, talk);
    }
    if (this.#talks[viewer] === talk && talk.heldBytes > this.#host.settings.maxMessageSize)
      this.#host.fail(viewer, 'more than target.maxMessageSize came first');
  }

  /** Hides what the step would capture from a message that is to be shown. */
  #hideCapturable({ expect, capture = {} }: PlannedStep, { parsed }: Heard): void {
    for (const path of expect === undefined ? [] : Object.values(capture))
      this.#parts.hide(textOf(pathReader(path)(parsed)) ?? '');
  }

  /** Takes steps until one has to wait. */
  #advance(viewer: number, talk: Talk): void {
    const { meter, act } = this.#parts;
    for (; talk.at < this.#steps.length; talk.at++) {
      if (this.#talks[viewer] !== talk) return;
      const { step, fill } = this.#steps[talk.at]!;
      if (step.expect !== undefined) {
        if (!this.#expect(meter.turnOf(viewer) ?? meter.begin(viewer, step), talk)) return;
      } else if (step.send !== undefined) {
        meter.succeed(meter.begin(viewer, step));
        this.#host.write(viewer, fill(viewer));
      } else {
        talk.at++;
        act(viewer, step).then(
          (isLive) => isLive && this.#advance(viewer, talk),
          ({ message, how }: ProtocolError) => this.#host.fail(viewer, message, how),
        );
        return;
      }
    }
    if (this.#talks[viewer] === talk) this.#finish(viewer, talk);
  }

  /** True once the message has come. */
  #expect(turn: Turn, talk: Talk): boolean {
    const { meter, table } = this.#parts;
    const { matches, outcomeOf } = this.#steps[talk.at]!;
    for (let heard = talk.unread.shift(); heard !== undefined; heard = talk.unread.shift()) {
      if (!matches(heard)) {
        if (turn.passedOver === undefined || isErrorText(heard.text)) {
          turn.passedOver = heard.text;
          this.#hideCapturable(turn.step, heard);
        }
        continue;
      }
      if (!this.#confirms(heard.parsed)) talk.held.delete(heard);
      // The wait for the last message is counted when the connection opens.
      if (talk.at < this.#steps.length - 1) table.waitedMs[turn.viewer]! += turn.lagMs;
      try {
        meter.succeed(turn, outcomeOf(heard));
        return true;
      } catch (error) {
        if (!(error instanceof ProtocolError)) throw error;
        this.#host.fail(turn.viewer, error.message, error.how);
        break;
      }
    }
    return false;
  }

  #finish(viewer: number, talk: Talk): void {
    this.#inner.start(viewer);
    // A message that has been unpacked passes through unpacking unchanged.
    for (const { bytes } of talk.held)
      if (this.#talks[viewer] === talk) this.#inner.read(viewer, bytes, 0, bytes.length);
    this.#talks[viewer] = undefined;
  }
}
