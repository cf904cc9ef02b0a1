export type KeyPath = readonly (string | number)[];

/** One thing wrong with a scenario. The message follows the path, as in `viewers.0.at: ...`. */
export interface Problem {
  readonly path: KeyPath;
  readonly message: string;
}

/** `path` is dotted, for keys that hold no dot themselves. */
export function problemAt(path: string | KeyPath, message: string): Problem {
  return { path: typeof path === 'string' ? path.split('.') : path, message };
}

export function isWithin(path: KeyPath, outer: KeyPath): boolean {
  return outer.length <= path.length && outer.every((key, index) => String(key) === String(path[index]));
}

/** Each text at or below a value, with its path. */
export function* textsIn(value: unknown, path: KeyPath): Generator<[path: KeyPath, text: string]> {
  if (typeof value === 'string') yield [path, value];
  else if (typeof value === 'object' && value !== null)
    for (const [key, child] of Object.entries(value)) {
      // The schema turns a lone text into a list of one, so its path is given without the index that it never had.
      yield* textsIn(child, Array.isArray(value) && value.length === 1 ? path : [...path, key]);
    }
}
