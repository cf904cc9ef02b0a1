/** One event for `publish.send` to publish. */
export interface EventToSend {
  readonly topic: string;
  readonly author: number;
  /** NaN with `publish.ack`, where the target numbers events itself. */
  readonly sequence: number;
  /** When the event was due, in epoch milliseconds. */
  readonly sentAt: number;
  /** Set if `publish.cues` tags this event. */
  readonly tag?: string | undefined;
  /** `publish.body`, filled in. */
  readonly body: string;
}

/**
 * Publishes one event. To give `false` says that the target refused it, and to throw says that its fate is unknown.
 * Anything else is the target's reply, which `publish.ack` and `publish.accepted` read.
 */
export type Send = (event: EventToSend) => unknown;
