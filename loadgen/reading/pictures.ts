import { hash } from 'node:crypto';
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

/** The picture of a viewer whose state check threw. It equals no state. */
const BROKEN: Picture = { state: undefined, digest: 'broken' };

/** Makes pictures, so that equal states reached by different routes become one object and are folded once. */
export class Pictures {
  readonly initial: Picture;
  readonly check: StateCheck | undefined;
  readonly #byDigest = new Map<string, Picture>();
  readonly #capacity: number;

  constructor(check: StateCheck | undefined, topics: number) {
    this.check = check;
    this.#capacity = 256 + 2 * topics;
    this.initial = this.#intern(() => check?.initial);
  }

  fromSnapshot(snapshot: unknown): Picture {
    const { check } = this;
    if (check === undefined) return this.initial;
    return this.#intern(() => (check.fromSnapshot ? check.fromSnapshot(snapshot) : snapshot));
  }

  apply(picture: Picture, data: unknown): Picture {
    const { check } = this;
    if (check === undefined || picture === BROKEN) return picture;
    return this.#intern(() => check.apply(picture.state, data));
  }

  #intern(make: () => unknown): Picture {
    let picture: Picture;
    try {
      const state = make();
      picture = { state, digest: digestOf(state) };
    } catch {
      return BROKEN;
    }
    const known = this.#byDigest.get(picture.digest);
    if (known !== undefined) return known;
    if (this.#byDigest.size >= this.#capacity) this.#byDigest.clear();
    this.#byDigest.set(picture.digest, picture);
    return picture;
  }
}
