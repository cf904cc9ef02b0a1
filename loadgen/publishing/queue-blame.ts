import type { RunClock } from '../run-clock.ts';

const BEAT_MS = 20;
/** A timer may fire this late even in an idle process. */
const TIMER_SLACK_MS = 5;
/** An answer is a stall if it takes this much longer than twice the quickest of the run. */
const STALL_MS = 100;

/** The times of one publish. `pausedMs` is how long this process stood still while it waited for the answer. */
export interface PublishTimes {
  readonly dueAtMs: number;
  readonly beganAtMs: number;
  readonly endedAtMs: number;
  readonly pausedMs: number;
}

/**
 * Splits an event's wait in the publisher's queue between Grandstand and the target. An author sends one event at a
 * time, so a rate above one for each round trip makes a queue that is Grandstand's own. The part of a queue that built
 * up behind a stall of the target's is the target's.
 */
export class QueueBlame {
  /** The longest wait that was Grandstand's own, for an earlier publish or for a connection. */
  longestOwnWaitMs = 0;
  readonly #clock: RunClock;
  /** By stream: the wait that its next event may put down to the target, and how long its last answer took. */
  readonly #stalledMs: Float64Array;
  readonly #lastAnswerMs: Float64Array;
  readonly #timer: NodeJS.Timeout;
  #quickestMs = Infinity;
  #beatAtMs: number;
  #pausedMs = 0;

  constructor(clock: RunClock, streams: number) {
    this.#clock = clock;
    this.#stalledMs = new Float64Array(streams);
    this.#lastAnswerMs = new Float64Array(streams);
    this.#beatAtMs = clock.now();
    this.#timer = setInterval(() => {
      this.#pausedMs = this.pausedMs;
      this.#beatAtMs = clock.now();
    }, BEAT_MS).unref();
  }

  /** How long this process has stood still so far. */
  get pausedMs(): number {
    return this.#pausedMs + Math.max(0, this.#clock.now() - this.#beatAtMs - BEAT_MS - TIMER_SLACK_MS);
  }

  /** How much of a publish's age was Grandstand's doing. `wasQueued` is false if it left as soon as its timer fired. */
  ownShareMs(
    stream: number,
    { dueAtMs, beganAtMs, endedAtMs, pausedMs }: PublishTimes,
    wasQueued: boolean,
    isAccepted: boolean,
  ): number {
    const answerMs = endedAtMs - beganAtMs - pausedMs;
    // A refusal may come back at once, and says nothing of how long the target takes to accept.
    if (isAccepted) this.#quickestMs = Math.min(this.#quickestMs, answerMs);
    const quickestMs = this.#quickestMs === Infinity ? 0 : this.#quickestMs;
    const lastAnswerMs = this.#lastAnswerMs[stream]!;
    const stallMs = lastAnswerMs > 2 * quickestMs + STALL_MS ? lastAnswerMs - quickestMs : 0;
    const waitMs = beganAtMs - dueAtMs;
    const targetsMs = wasQueued ? Math.min(waitMs, this.#stalledMs[stream]! + stallMs) : 0;
    this.#stalledMs[stream] = targetsMs;
    this.#lastAnswerMs[stream] = answerMs;
    if (wasQueued) this.longestOwnWaitMs = Math.max(this.longestOwnWaitMs, waitMs - targetsMs);
    return waitMs - targetsMs + pausedMs;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
