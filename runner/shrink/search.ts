/** Looks for the smallest scenario that still fails. It runs nothing itself: it yields each try, and is told the outcome. */

export interface KeptFault {
  /** Its place among the original scenario's faults, from 0. The written ones come first, and then the drawn ones. */
  readonly number: number;
  /** Its kind and what it acts on, by which a change to the original scenario is noticed. */
  readonly is: string;
  readonly forMs: number;
}

export interface Candidate {
  readonly faults: readonly KeptFault[];
  readonly viewers: number;
}

export interface Findings {
  /** The smallest candidate that has failed. */
  readonly best: Candidate;
  readonly tries: number;
  /** How often `best` was run again, and how many of those runs failed. */
  readonly repeats: number;
  readonly failedRepeats: number;
  /** Whether the search came to its end, with nothing smaller left to try. */
  readonly isComplete: boolean;
}

export interface Try {
  readonly candidate: Candidate;
  readonly isRepeat: boolean;
  /** What stands if the search is given up before this try. */
  readonly soFar: Findings;
}

export interface Limits {
  /** Repeats count too. */
  readonly tries: number;
  readonly leastViewers: number;
}

export const SHORTEST_FAULT_MS = 100;
const MOST_REPEATS = 3;

/** Is given back whether each try failed as the original did. */
type Steps<Outcome = void> = Generator<Try, Outcome, boolean>;

class Search {
  readonly #limits: Limits;
  readonly #start: Candidate;
  /** Each failed, and is smaller than the one before. */
  readonly #failing: Candidate[] = [];
  readonly #tried = new Set<string>();
  #counts = { tries: 0, repeats: 0, failedRepeats: 0 };
  #isOutOfTries = false;
  #isComplete = false;

  constructor(start: Candidate, limits: Limits) {
    this.#limits = limits;
    this.#start = start;
  }

  get #best(): Candidate {
    return this.#failing.at(-1) ?? this.#start;
  }

  get #findings(): Findings {
    return { best: this.#best, ...this.#counts, isComplete: this.#isComplete };
  }

  *run(): Steps<Findings> {
    if (this.#best.faults.length > 0) yield* this.#tryFor({ faults: [] });
    yield* this.#dropFaults();
    yield* this.#lower(this.#best.viewers, this.#limits.leastViewers, (viewers) => ({ viewers }));
    for (const [index, fault] of this.#best.faults.entries())
      yield* this.#lower(fault.forMs, SHORTEST_FAULT_MS, (shorterMs) => ({
        faults: this.#best.faults.with(index, { ...fault, forMs: shorterMs }),
      }));
    this.#isComplete = !this.#isOutOfTries;
    yield* this.#repeat();
    return this.#findings;
  }

  /** Tries the best with a change, and keeps the change if it fails. Some tries are held back for the repeats. */
  *#tryFor(change: Partial<Candidate>): Steps<boolean> {
    const candidate = { ...this.#best, ...change };
    const key = JSON.stringify([candidate.faults, candidate.viewers]);
    if (this.#tried.has(key)) return false;
    const { tries } = this.#limits;
    this.#isOutOfTries = this.#counts.tries >= tries - Math.min(MOST_REPEATS, Math.floor(tries / 3));
    if (this.#isOutOfTries) return false;
    this.#tried.add(key);
    const hasFailed = yield { candidate, isRepeat: false, soFar: this.#findings };
    this.#counts.tries++;
    if (hasFailed) this.#failing.push(candidate);
    return hasFailed;
  }

  /** Leaves out halves, then quarters, and so on down to single faults. */
  *#dropFaults(): Steps {
    for (let size = this.#best.faults.length; size > 1; ) {
      size = Math.ceil(Math.min(size, this.#best.faults.length) / 2);
      for (let from = 0; from < this.#best.faults.length; )
        if (!(yield* this.#tryFor({ faults: this.#best.faults.toSpliced(from, size) }))) from += size;
    }
  }

  /** Tries the least, and then closes in until the amount that fails is at most twice one that does not. */
  *#lower(amount: number, least: number, changeFor: (amount: number) => Partial<Candidate>): Steps {
    if (amount <= least || (yield* this.#tryFor(changeFor(least)))) return;
    for (let [holds, fails] = [least, amount]; fails > 2 * holds; ) {
      const middle = Math.round(Math.sqrt(holds * fails));
      if (yield* this.#tryFor(changeFor(middle))) fails = middle;
      else holds = middle;
    }
  }

  /** A candidate that never fails again failed by chance, so the one before it takes its place while tries are left. */
  *#repeat(): Steps {
    while (this.#counts.tries < this.#limits.tries) {
      if (this.#counts.repeats === MOST_REPEATS) {
        if (this.#counts.failedRepeats > 0 || this.#failing.length === 0) return;
        this.#failing.pop();
        this.#counts.repeats = 0;
        this.#isComplete = false;
      }
      const hasFailed = yield { candidate: this.#best, isRepeat: true, soFar: this.#findings };
      this.#counts.tries++;
      this.#counts.repeats++;
      if (hasFailed) this.#counts.failedRepeats++;
    }
  }
}

/** `start` has failed. The search tries no faults, then fewer faults, fewer viewers and shorter faults, in that order. */
export const search = (start: Candidate, limits: Limits): Steps<Findings> => new Search(start, limits).run();
