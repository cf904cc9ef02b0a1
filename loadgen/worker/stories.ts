/** A connection that ended, or an attempt that failed. */
export interface Setback {
  readonly atMs: number;
  readonly cause: string;
}

/** What happened to one viewer's connection. */
export interface Story {
  /** When it became live and at which URL. Absent if it never did. */
  readonly joined?: { readonly atMs: number; readonly endpoint: number } | undefined;
  readonly cutCount?: number | undefined;
  /** The first few times that it was cut off, and when it was live again. */
  readonly cuts?: (Setback & { backAtMs?: number })[] | undefined;
  /** Its last failure to connect or to get a snapshot. */
  readonly refusal?: Setback | undefined;
}

const MOST_CUTS = 3;
/** Many stories share one cause, and each is sent by itself. So a long quote is left to the run's list of causes. */
const LONGEST_CAUSE = 240;

type Setbacks = { -readonly [Key in Exclude<keyof Story, 'joined'>]?: Story[Key] };

/** Remembers enough of each viewer to tell its story, should it turn out to have been wronged. */
export class Stories {
  readonly #joinedAtMs: Float32Array;
  readonly #joinedAt: Uint16Array;
  /** Only viewers that had a setback are here. */
  readonly #setbacks = new Map<number, Setbacks>();

  constructor(viewers: number) {
    this.#joinedAtMs = new Float32Array(viewers).fill(NaN);
    this.#joinedAt = new Uint16Array(viewers);
  }

  joined(viewer: number, atMs: number, endpoint: number): void {
    this.#joinedAtMs[viewer] = atMs;
    this.#joinedAt[viewer] = endpoint;
    if (this.#setbacks.size > 0) this.liveAgain(viewer, atMs);
  }

  cut(viewer: number, atMs: number, bareCause: string, quoted: string = bareCause): void {
    const setbacks = this.#setbacksOf(viewer);
    setbacks.cutCount = (setbacks.cutCount ?? 0) + 1;
    setbacks.cuts ??= [];
    if (setbacks.cutCount <= MOST_CUTS) setbacks.cuts.push(setback(atMs, bareCause, quoted));
  }

  refused(viewer: number, atMs: number, bareCause: string, quoted: string): void {
    this.#setbacksOf(viewer).refusal = setback(atMs, bareCause, quoted);
  }

  liveAgain(viewer: number, atMs: number): void {
    for (const cut of this.#setbacks.get(viewer)?.cuts ?? []) cut.backAtMs ??= Math.round(atMs);
  }

  of(viewer: number): Story {
    const atMs = Math.round(this.#joinedAtMs[viewer]!);
    const joined = Number.isNaN(atMs) ? undefined : { atMs, endpoint: this.#joinedAt[viewer]! };
    const setbacks = this.#setbacks.get(viewer);
    return { joined, ...setbacks, cuts: setbacks?.cuts?.slice() };
  }

  /** The viewer's place goes to another. */
  forget(viewer: number): void {
    this.#joinedAtMs[viewer] = NaN;
    this.#setbacks.delete(viewer);
  }

  #setbacksOf(viewer: number): Setbacks {
    const setbacks = this.#setbacks.get(viewer) ?? {};
    this.#setbacks.set(viewer, setbacks);
    return setbacks;
  }
}

function setback(atMs: number, bareCause: string, quoted: string): Setback {
  return { atMs: Math.round(atMs), cause: quoted.length > LONGEST_CAUSE ? bareCause : quoted };
}

/** The story with each of its causes passed through a function. */
export function withCauses<Told extends Story>(story: Told, change: (cause: string) => string): Told {
  const { cuts, refusal } = story;
  if (cuts === undefined && refusal === undefined) return story;
  return {
    ...story,
    cuts: cuts?.map((cut) => ({ ...cut, cause: change(cut.cause) })),
    refusal: refusal && { ...refusal, cause: change(refusal.cause) },
  };
}
