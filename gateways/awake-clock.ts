/**
 * Time that passes only while this process is running its event loop. A gateway that was frozen, or deep in a
 * fan-out, has not read its viewers' answers, and must not hold that time against them.
 */
export class AwakeClock {
  readonly #longestStepMs: number;
  readonly #realMs: () => number;
  #tickedAtRealMs: number;
  #tickedAtMs = 0;

  constructor(longestStepMs: number, realMs: () => number = () => performance.now()) {
    this.#longestStepMs = longestStepMs;
    this.#realMs = realMs;
    this.#tickedAtRealMs = realMs();
  }

  /** The time is a whole number, because V8 stores an integer inside the object that holds it and boxes a fraction. */
  nowMs(): number {
    return this.#tickedAtMs + Math.round(Math.min(this.#realMs() - this.#tickedAtRealMs, this.#longestStepMs));
  }

  /** Call it from a timer that is shorter than the longest step. */
  tick(): number {
    this.#tickedAtMs = this.nowMs();
    this.#tickedAtRealMs = this.#realMs();
    return this.#tickedAtMs;
  }
}
