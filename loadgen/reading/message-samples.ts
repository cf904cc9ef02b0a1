import { READS_AS_ERROR } from '../../contract/evidence.ts';
import { outlineOf, QuotedCauses } from '../tally/quoted-causes.ts';
import type { Counter } from '../tally/tally.ts';
import { isErrorText } from './error-reply.ts';
import { wordsIn } from './unreadable.ts';

interface Reasons {
  readonly passedOver: string | undefined;
  readonly unreadable: string | undefined;
}

/** A message with none of these in it is not parsed again to see whether it is an error. */
const SIGNS_OF_ERROR = /err|exception|fail|reject|refused|denied|forbidden|invalid|nack|false|status/i;

/** Keeps a sample of each of the first few sorts of message that were not read as events. */
export class MessageSamples {
  readonly #quoted = new QuotedCauses(outlineOf);
  /** One string for each counter, whose hash is then worked out only once. */
  readonly #counters = new Map<string, Counter>();

  counterOf({ passedOver = '', unreadable }: Reasons, bytes: Buffer | undefined): Counter {
    const words = bytes === undefined ? '' : wordsIn(bytes);
    // Errors have a reason of their own, or heartbeats could use up the samples before the first of them came.
    const isError = SIGNS_OF_ERROR.test(words) && isErrorText(words);
    const cause = this.#quoted.cause(isError ? READS_AS_ERROR : (unreadable ?? passedOver), words);
    const kind = isError || unreadable === undefined ? 'passedOver' : 'unreadable';
    if (!this.#counters.has(cause)) this.#counters.set(cause, `cause:${kind}:${cause}`);
    return this.#counters.get(cause)!;
  }
}
