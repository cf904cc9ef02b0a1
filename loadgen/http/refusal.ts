import { codingOf } from './content-coding.ts';
import { ProtocolError } from './protocol-error.ts';
import type { ResponseHead } from './response-head.ts';

const MOST_BYTES = 2048;

/** A reply that turns a viewer away. It keeps as much of the body as came with the head, as the server's words. */
export class Refusal {
  readonly #head: ResponseHead;
  #text = '';

  constructor(head: ResponseHead) {
    this.#head = head;
  }

  add(bytes: Buffer, start: number, end: number): void {
    if (this.#text.length > MOST_BYTES || codingOf(this.#head) !== undefined) return;
    this.#text += bytes.toString('utf8', start, end);
  }

  error(isFinal?: boolean): ProtocolError {
    return new ProtocolError(`HTTP ${this.#head.status}`, { isFinal, words: this.#text.trim() || undefined });
  }
}
