/** Events of a topic may still come for this long after a viewer has unsubscribed from it. */
const GRACE_MS = 1000;

/** The topics that viewers have lately unsubscribed from. */
export class LeftTopics {
  /** When each was left, oldest first. */
  readonly #leftAtMs = new Map<string, number>();
  readonly #keepMs: number;

  /** `inFlightMs` is the longest that an event which was sent before the unsubscribe is waited for. */
  constructor(inFlightMs: number) {
    this.#keepMs = GRACE_MS + inFlightMs;
  }

  add(viewer: number, topic: number, atMs: number): void {
    for (const [key, leftAtMs] of this.#leftAtMs) {
      if (leftAtMs >= atMs - this.#keepMs) break;
      this.#leftAtMs.delete(key);
    }
    this.#leftAtMs.delete(`${viewer} ${topic}`);
    this.#leftAtMs.set(`${viewer} ${topic}`, atMs);
  }

  /** Whether the event came within the grace, or was on its way already. A poor link may hold it up for any time. */
  excuses(viewer: number, topic: number, publishedAtMs: number, arrivedAtMs: number, hasPoorLink: boolean): boolean {
    const leftAtMs = this.#leftAtMs.get(`${viewer} ${topic}`) ?? -Infinity;
    return publishedAtMs <= leftAtMs || (hasPoorLink ? publishedAtMs : arrivedAtMs) <= leftAtMs + GRACE_MS;
  }
}
