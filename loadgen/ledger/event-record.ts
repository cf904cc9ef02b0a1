import type { WrittenBody } from './written-body.ts';

/** A stream is the events of one author on one topic. Order is promised within a stream, and never across streams. */
export interface StreamName {
  readonly topic: number;
  /** Unique among the authors of a topic. Where the run only watches, it is the text at `fields.author`, or empty. */
  readonly author: string;
}

/** One event of the run, from its author or, where the run only watches, from the first viewer that saw it. */
export interface EventRecord extends StreamName {
  readonly sequence: number;
  /** When the event was due, which is where its age starts. */
  readonly dueAtMs: number;
  /** When it was published. A viewer that was subscribed by then is owed it. */
  readonly publishedAtMs: number;
  /** A time by which the target surely had it, so that a join which is due later must show it. */
  readonly acceptedAtMs: number;
  /** How much of its age the generator caused before it left. */
  readonly lagMs: number;
  readonly tag?: string | undefined;
  /** This is false for a publish whose outcome is unknown, until some viewer sees the event. */
  readonly certain: boolean;
  /** What was written. It is left out where the run did not write the event, or wrote something other than JSON. */
  readonly body?: WrittenBody | undefined;
  /** What was added to a watched event's timestamp, because the target's clock had stepped back. */
  readonly shiftMs?: number | undefined;
}

/** Writes on a socket that was then cut. Those that no viewer saw may never have reached the target. */
export interface CutWrites extends StreamName {
  readonly fromSequence: number;
  readonly toSequence: number;
}

/** How far the controller's knowledge reaches. */
export interface Progress {
  /** Every event that was published before this time has been reported to the workers. */
  readonly publishedThroughMs: number;
  /** Every event that was due before this time has been reported, or will never be published. */
  readonly dueThroughMs: number;
  /** The target has had an event to send since this time. It is Infinity where no more are to come. */
  readonly activeThroughMs: number;
  /** Whether the head of a watched topic has stopped. */
  readonly isSilent: boolean;
}

/** What the controller tells workers about the run's events. */
export interface EventNews extends Progress {
  readonly records: readonly EventRecord[];
  readonly cuts: readonly CutWrites[];
}

export const NOTHING_MORE: Progress = {
  publishedThroughMs: Infinity,
  dueThroughMs: Infinity,
  activeThroughMs: Infinity,
  isSilent: false,
};

/** An author's name ends in the number that `{{author}}` gives it. */
export const publisherAuthor = (number: number): string => `publisher ${number}`;
export const viewerAuthor = (number: number): string => `viewer ${number}`;
export const viewerOfAuthor = (author: string): number => Number(/^viewer (\d+)$/.exec(author)?.[1]);
export const streamKey = ({ topic, author }: StreamName): string => `${topic} ${author}`;
