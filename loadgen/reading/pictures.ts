import { hash } from 'node:crypto';
import { messageOf } from '../../contract/errors.ts';
import type { Picture, StateCheck } from '../../contract/viewer.ts';

/** JSON would drop what is in a Map or a Set, and would tell equal objects apart by the order of their keys. */
function canonical(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  if (value instanceof Set) return [...value].map(digestOf).sort();
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.sort(([a], [b]) => (String(a) < String(b) ? -1 : 1)));
}

export function digestOf(state: unknown): string {
  return hash('sha1', JSON.stringify(state, canonical) ?? '', 'base64');
}

/** The digest of a picture whose state reducer threw. Nothing may be judged by it. */
export const BROKEN_DIGEST = 'broken';
const BROKEN: Picture = { state: undefined, digest: BROKEN_DIGEST };

/**
 * A picture is the state that a viewer shows, with its digest. This makes equal states one object however they were
 * reached, so that each event is applied to them once.
 */
export class Pictures {
  readonly initial: Picture;
  readonly reducer: StateCheck | undefined;
  /** Why the state reducer first failed, if it has. */
  failure: string | undefined;
  readonly #byDigest = new Map<string, Picture>();
  readonly #capacity: number;

  constructor(reducer: StateCheck | undefined, topics: number) {
    this.reducer = reducer;
    this.#capacity = 256 + 2 * topics;
    this.initial = { state: reducer?.initial, digest: digestOf(reducer?.initial) };
    this.#byDigest.set(this.initial.digest, this.initial);
  }

  fromSnapshot(snapshot: unknown): Picture {
    const { reducer } = this;
    if (reducer === undefined) return this.initial;
    return this.#intern('fromSnapshot', () => (reducer.fromSnapshot ? reducer.fromSnapshot(snapshot) : snapshot));
  }

  /**
   * The digest of the snapshot that viewers are compared with. It throws if the reducer fails, since viewers with the
   * same broken state would otherwise pass.
   */
  truthIn(snapshot: unknown): string {
    const { digest } = this.fromSnapshot(snapshot);
    if (digest === BROKEN_DIGEST) throw new Error(this.failure);
    return digest;
  }

  apply(picture: Picture, data: unknown): Picture {
    const { reducer } = this;
    if (reducer === undefined || picture === BROKEN) return picture;
    return this.#intern('apply', () => reducer.apply(picture.state, data));
  }

  isCorrection(data: unknown): boolean {
    try {
      return this.reducer?.isCorrection?.(data) ?? false;
    } catch (error) {
      this.failure ??= `state.isCorrection failed: ${messageOf(error)}`;
      return false;
    }
  }

  #intern(name: string, make: () => unknown): Picture {
    let picture: Picture;
    try {
      const state = make();
      // With no state at all, every viewer would equal the truth.
      if (state === undefined) throw new Error('it returned nothing');
      picture = { state, digest: digestOf(state) };
    } catch (error) {
      this.failure ??= `state.${name} failed: ${messageOf(error)}`;
      return BROKEN;
    }
    const known = this.#byDigest.get(picture.digest);
    if (known !== undefined) return known;
    if (this.#byDigest.size >= this.#capacity) this.#byDigest.clear();
    this.#byDigest.set(picture.digest, picture);
    return picture;
  }
}
