import { withoutLastWord } from '../tally/quoted-causes.ts';
import { codingOf } from './content-coding.ts';
import { ProtocolError } from './protocol-error.ts';
import type { ResponseHead } from './response-head.ts';

const MOST_BYTES = 2048;

/** A reply that turns a viewer away. It keeps as much of the body as came with the head, as the server's words. */
export class Refusal {
  readonly #head: ResponseHead;
  #text = '';
  #bytes = 0;

  constructor(head: ResponseHead) {
    this.#head = head;
  }

  add(bytes: Buffer, start: number, end: number): void {
    this.#bytes += end - start;
    if (this.#text.length > MOST_BYTES || codingOf(this.#head) !== undefined) return;
    this.#text += bytes.toString('utf8', start, end);
  }

  error(isFinal?: boolean): ProtocolError {
    // The rest of the body is in another packet, and a secret may lie across the two.
    const isPartial = Number(this.#head.header('content-length')) > this.#bytes;
    const words = (isPartial ? withoutLastWord(this.#text) : this.#text).trim();
    return new ProtocolError(`HTTP ${this.#head.status}`, { isFinal, words: words || undefined });
  }
}
