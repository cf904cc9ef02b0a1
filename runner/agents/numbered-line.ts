import { deserialize, serialize } from 'node:v8';
import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import { messageOf } from '../../contract/errors.ts';

/** A frame is its number in four bytes, its kind in one, and a body. */
const HEADER_BYTES = 5;
const KIND = { part: 0, lastPart: 1, beat: 2, end: 3 } as const;
const BEAT_MS = 500;
/** Silence is counted in this end's beats and not in time, so that a stall here is not blamed on the other end. */
const MOST_SILENT_BEATS = 30;
const NO_RESPONDERS = 503;

export interface LineSettings<In> {
  readonly sendsOn: string;
  readonly listensOn: string;
  /** One end speaks first. The other waits for that, since what it sent before anyone listened would be lost. */
  readonly speaksFirst: boolean;
  onMessage(message: In): void;
  /** Called once, unless this end hangs up first. With no trouble, the other end hung up because it was done. */
  onEnd(trouble: string | undefined): void;
}

/**
 * Carries plain data of any size over core NATS, which may drop messages and limits their size. Everything arrives
 * once and in order, or the line ends and says why: nothing is ever skipped.
 */
export class NumberedLine<Out, In> {
  readonly #nats: NatsConnection;
  readonly #settings: LineSettings<In>;
  readonly #subscription: Subscription;
  readonly #timer: NodeJS.Timeout;
  #batch: Out[] = [];
  #parts: Uint8Array[] = [];
  #sent = 0;
  #received = 0;
  #silentBeats = 0;
  #isOver = false;

  constructor(nats: NatsConnection, settings: LineSettings<In>) {
    this.#nats = nats;
    this.#settings = settings;
    this.#subscription = nats.subscribe(settings.listensOn, {
      callback: (error, frame) => (error ? this.#break(`NATS refused the line: ${error.message}`) : this.#hear(frame)),
    });
    this.#timer = setInterval(() => this.#beat(), BEAT_MS);
    if (settings.speaksFirst) this.#write(KIND.beat);
  }

  /** What is sent in one turn is serialised together, so a plan for many workers travels once. */
  send(message: Out): void {
    if (this.#batch.push(message) === 1) queueMicrotask(() => this.#flush());
  }

  /** The other end is told of the trouble, if there is any. */
  hangUp(trouble = ''): void {
    if (this.#isOver) return;
    this.#flush();
    this.#write(KIND.end, Buffer.from(trouble).subarray(0, this.#partBytes));
    this.#isOver = true;
    clearInterval(this.#timer);
    this.#subscription.unsubscribe();
  }

  get #partBytes(): number {
    return (this.#nats.info?.max_payload ?? Infinity) - HEADER_BYTES;
  }

  #flush(): void {
    if (this.#batch.length === 0) return;
    const bytes = serialize(this.#batch);
    this.#batch = [];
    for (let at = 0; at < bytes.length; at += this.#partBytes) {
      const end = at + this.#partBytes;
      this.#write(end < bytes.length ? KIND.part : KIND.lastPart, bytes.subarray(at, end));
    }
  }

  #write(kind: number, body: Uint8Array = new Uint8Array()): void {
    if (this.#isOver || this.#nats.isClosed()) return;
    const frame = Buffer.allocUnsafe(HEADER_BYTES + body.length);
    frame.writeUInt32BE(this.#sent++);
    frame[HEADER_BYTES - 1] = kind;
    frame.set(body, HEADER_BYTES);
    // Given a reply subject, the server says at once when nobody listens, which is far sooner than silence would.
    this.#nats.publish(this.#settings.sendsOn, frame, { reply: this.#settings.listensOn });
  }

  #beat(): void {
    if (this.#nats.isClosed()) this.#break('the connection to NATS was lost');
    else if (++this.#silentBeats > MOST_SILENT_BEATS) {
      this.#break(`nothing came for ${(MOST_SILENT_BEATS * BEAT_MS) / 1000} s`);
    }
    // Beats are numbered too, so a lost frame is noticed even if it was the last.
    else if (this.#settings.speaksFirst || this.#received > 0) this.#write(KIND.beat);
  }

  #hear({ data, headers }: Msg): void {
    if (this.#isOver) return;
    if (headers?.code === NO_RESPONDERS) {
      this.#break('it is no longer connected to NATS');
      return;
    }
    this.#silentBeats = 0;
    try {
      this.#read(Buffer.from(data.buffer, data.byteOffset, data.length));
    } catch (error) {
      this.#break(`a message could not be read: ${messageOf(error)}`);
    }
  }

  #read(frame: Buffer): void {
    const kind = frame[HEADER_BYTES - 1];
    const body = frame.subarray(HEADER_BYTES);
    if (frame.readUInt32BE() !== this.#received++) this.#break('a message was lost in NATS');
    else if (kind === KIND.end) this.#end(body.toString() || undefined);
    else if (kind === KIND.part) this.#parts.push(body);
    else if (kind === KIND.lastPart) {
      const batch: In[] = deserialize(Buffer.concat([...this.#parts, body]));
      this.#parts = [];
      for (const message of batch) if (!this.#isOver) this.#settings.onMessage(message);
    }
  }

  #break(trouble: string): void {
    this.#end(trouble, trouble);
  }

  #end(trouble: string | undefined, told?: string): void {
    if (this.#isOver) return;
    this.hangUp(told);
    this.#settings.onEnd(trouble);
  }
}
