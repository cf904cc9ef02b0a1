/** How fast two sound clocks can move apart: 500 parts in a million, the most that ntpd slews one. */
const MOST_DRIFT = 500e-6;

/**
 * How far another machine's monotonic clock is ahead of ours. A ping proves that the offset lies in a range as wide as
 * its round trip, however unevenly that was split. Ranges are intersected, so the quickest pings decide, and the
 * result widens by what the clocks may have drifted since.
 */
export class ClockOffset {
  leastRoundTripMs = Infinity;
  /** The most that the adopted offset can have been wrong at any ping since it was adopted. */
  errorMs = 0;
  /** The most by which a ping has shown the adopted offset to be more wrong than `errorMs` allowed, as after a jump. */
  jumpMs = 0;

  #lowMs = -Infinity;
  #highMs = Infinity;
  #knownAtMs = 0;
  #adoptedMs: number | undefined;

  /** The middle of the range. */
  get estimateMs(): number {
    return (this.#lowMs + this.#highMs) / 2;
  }

  /** `theirsMs` was read at some moment between `sentAtMs` and `heardAtMs`, which are on our clock. */
  ping(sentAtMs: number, theirsMs: number, heardAtMs: number): void {
    const [pingLowMs, pingHighMs] = [theirsMs - heardAtMs, theirsMs - sentAtMs];
    const driftMs = MOST_DRIFT * (heardAtMs - this.#knownAtMs);
    const lowMs = Math.max(this.#lowMs - driftMs, pingLowMs);
    const highMs = Math.min(this.#highMs + driftMs, pingHighMs);
    // If the two do not meet, the clock moved faster than a sound one can, and only the ping can be believed.
    [this.#lowMs, this.#highMs] = lowMs <= highMs ? [lowMs, highMs] : [pingLowMs, pingHighMs];
    this.#knownAtMs = heardAtMs;
    this.leastRoundTripMs = Math.min(this.leastRoundTripMs, heardAtMs - sentAtMs);

    const adoptedMs = this.#adoptedMs;
    if (adoptedMs === undefined) return;
    const provenMs = Math.max(this.#lowMs - adoptedMs, adoptedMs - this.#highMs);
    this.jumpMs = Math.max(this.jumpMs, provenMs - this.errorMs);
    this.errorMs = Math.max(this.errorMs, adoptedMs - this.#lowMs, this.#highMs - adoptedMs);
  }

  /** Fixes the offset that the whole run uses, and gives it. It needs a ping first. */
  adopt(): number {
    if (this.#adoptedMs === undefined) {
      this.#adoptedMs = this.estimateMs;
      this.errorMs = (this.#highMs - this.#lowMs) / 2;
    }
    return this.#adoptedMs;
  }
}
