import { MessageKinds } from './message-kinds.ts';
import type { Entry } from './stream-log.ts';

const SAMPLE = 32;
/** Once this many of the run's stamps have come back, it is not by chance. */
const SURE_ECHOES = 20;
/** A server whose own stamp is sometimes the run's, by chance, is within this of the run's stamp at other times. */
const NEAR_MS = 10;

/**
 * Whether the target passes the run's timestamps on, or sets its own. A stamp that the run never wrote does not decide
 * that alone, since it may be a heartbeat's, an earlier run's or another publisher's. It must stand in for one of the
 * run's stamps that never came back.
 */
export class StampEvidence {
  readonly kinds = new MessageKinds();
  #state: 'unknown' | 'echoed' | 'replaced' = 'unknown';
  /** The first events that were owed to a viewer of this worker, and whether each one's stamp has come back. */
  readonly #sample = new Map<Entry, boolean>();
  /** Stamps that came and that the run never wrote, each with the kind of its message. */
  readonly #unwrittenStamps = new Map<number, string>();
  #echoes = 0;

  get isDecided(): boolean {
    return this.#state !== 'unknown';
  }

  get areReplaced(): boolean {
    return this.#state === 'replaced';
  }

  get wantsSamples(): boolean {
    return this.#state === 'unknown' && this.#sample.size < SAMPLE;
  }

  /** Whether a stamp that comes back could still change the decision. */
  get wantsEchoes(): boolean {
    return this.#state === 'unknown' && this.#echoes < SAMPLE;
  }

  awaited(entry: Entry): void {
    this.#sample.set(entry, false);
  }

  echoed(entry: Entry): void {
    if (this.#sample.get(entry) !== false) return;
    this.#sample.set(entry, true);
    this.#echoes++;
  }

  /** Records a stamp that may be the server's own. */
  unwritten(stampMs: number, kind: string): void {
    this.#unwrittenStamps.set(stampMs, kind);
    if (this.#unwrittenStamps.size > SAMPLE) this.#unwrittenStamps.delete(this.#unwrittenStamps.keys().next().value!);
  }

  /** Decides, if it can, from the events that were published by this time. They must have had time to come back. */
  decide(publishedByMs: number): void {
    const echoes = this.#echoes;
    const unechoed = [...this.#sample].filter(
      ([entry, isEchoed]) => !isEchoed && entry.certain && entry.publishedAtMs <= publishedByMs,
    );
    const standsIn = ([stampMs, kind]: [number, string]): boolean =>
      !this.kinds.isForeign(kind) &&
      unechoed.some(([{ dueAtMs }]) => echoes === 0 || Math.abs(stampMs - dueAtMs) <= NEAR_MS);
    if ([...this.#unwrittenStamps].some(standsIn)) this.#state = 'replaced';
    else if (echoes >= SURE_ECHOES && echoes >= 10 * unechoed.length) this.#state = 'echoed';
  }
}
