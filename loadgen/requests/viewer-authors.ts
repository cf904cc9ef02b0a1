import type { BodyShape } from '../ledger/body-shape.ts';
import { type CutWrites, type EventRecord, viewerAuthor } from '../ledger/event-record.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { describeBody } from '../ledger/written-body.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import type { Written } from '../worker/messages.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';

/** At high rates, writes are told in batches. */
const LEAST_GAP_MS = 5;
/** A server may rightly drop a write whose connection closes before it gets to it. */
const STAY_AFTER_WRITE_MS = 1000;

export interface AuthorParts {
  readonly plan: { readonly bodies: readonly BodyShape[] };
  readonly viewerPlan: ViewerPlan;
  readonly clock: WorkerClock;
  readonly ledger: Ledger;
  tell(written: Written): void;
}

/** What became of a write. One that is `onSocket` counts as accepted for as long as its connection stays up. */
export type WriteFate = 'onSocket' | 'accepted' | 'refused' | 'unknown';

export interface EventWrite {
  readonly topic: number;
  readonly dueAtMs: number;
  /** Its place in the plan's `bodies`. */
  readonly shape: number;
  body(sequence: number): string;
  send(body: string, sequence: number): Promise<WriteFate> | WriteFate;
}

interface Stream {
  lastSequence: number;
  /** The first that was written on the current connection. */
  firstOnSocket: number | undefined;
}

interface Author {
  /** By topic. */
  readonly streams: Map<number, Stream>;
  /** Resolves when all its writes so far have a fate. They go one after another, which keeps their order. */
  tail: Promise<unknown>;
  wroteOnSocketAtMs: number;
}

/** Numbers the events that a worker's viewers write, and tells the controller of each. */
export class ViewerAuthors {
  readonly #parts: AuthorParts;
  readonly #authors = new Map<number, Author>();
  /** In the order that they began. */
  readonly #inFlight = new Set<{ readonly beganAtMs: number }>();
  #records: EventRecord[] = [];
  #cuts: CutWrites[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: AuthorParts) {
    this.#parts = parts;
  }

  write(viewer: number, write: EventWrite): Promise<WriteFate> {
    const author = this.#authors.get(viewer) ?? {
      streams: new Map(),
      tail: Promise.resolve(),
      wroteOnSocketAtMs: -Infinity,
    };
    this.#authors.set(viewer, author);
    const fate = author.tail.then(() => this.#send(viewer, author, write));
    author.tail = fate.catch(() => undefined);
    return fate;
  }

  /** The viewer's connection ended when it had not chosen to leave. */
  cut(viewer: number): void {
    const author = viewerAuthor(this.#parts.viewerPlan.number[viewer]!);
    for (const [topic, stream] of this.#authors.get(viewer)?.streams ?? []) {
      if (stream.firstOnSocket === undefined) continue;
      this.#cuts.push({ topic, author, fromSequence: stream.firstOnSocket, toSequence: stream.lastSequence });
      stream.firstOnSocket = undefined;
      this.#tellSoon();
    }
  }

  /** Whether the viewer must keep its connection, for the target to take its last write. */
  mustStay(viewer: number): boolean {
    const wroteAtMs = this.#authors.get(viewer)?.wroteOnSocketAtMs ?? -Infinity;
    return this.#parts.clock.now() < wroteAtMs + STAY_AFTER_WRITE_MS;
  }

  forget(viewer: number): void {
    this.#authors.delete(viewer);
  }

  tell(): void {
    const { clock, ledger } = this.#parts;
    const [first] = this.#inFlight;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#parts.tell({
      records: this.#records,
      cuts: this.#cuts,
      throughMs: (first?.beganAtMs ?? clock.now()) - ledger.clockMarginMs,
    });
    this.#records = [];
    this.#cuts = [];
  }

  async #send(viewer: number, author: Author, write: EventWrite): Promise<WriteFate> {
    const { plan, viewerPlan, clock, ledger } = this.#parts;
    const { topic, dueAtMs } = write;
    const { streams } = author;
    const stream = streams.get(topic) ?? { lastSequence: 0, firstOnSocket: undefined };
    streams.set(topic, stream);
    const sequence = stream.lastSequence + 1;
    const body = write.body(sequence);
    const flight = { beganAtMs: clock.now() };
    this.#inFlight.add(flight);
    try {
      const sent = write.send(body, sequence);
      // A write on the socket is counted at once, so that no cut can come between the two.
      const fate = typeof sent === 'string' ? sent : await sent;
      // The next write takes its number, so that a refusal leaves no gap.
      if (fate === 'refused') return fate;
      stream.lastSequence = sequence;
      if (fate === 'onSocket') {
        stream.firstOnSocket ??= sequence;
        author.wroteOnSocketAtMs = flight.beganAtMs;
      }
      this.#records.push({
        topic,
        author: viewerAuthor(viewerPlan.number[viewer]!),
        sequence,
        dueAtMs,
        // On another machine's clock it may have left this much sooner, before a viewer there subscribed.
        publishedAtMs: flight.beganAtMs - ledger.clockMarginMs,
        acceptedAtMs: clock.now(),
        lagMs: flight.beganAtMs - dueAtMs,
        certain: fate !== 'unknown',
        body: describeBody(body, plan.bodies, write.shape),
      });
      this.#tellSoon();
      return fate;
    } finally {
      this.#inFlight.delete(flight);
    }
  }

  #tellSoon(): void {
    this.#timer ??= setTimeout(() => this.tell(), LEAST_GAP_MS);
  }
}
