import type { Counter } from '../tally/tally.ts';
import type { EventNews, EventRecord, Progress } from './event-record.ts';
import type { Entry, StreamLog, StreamLogs } from './stream-log.ts';

/** This stands in place of a topic for an event that names none. */
export const UNNAMED = -1;
/** This stands in place of a topic for an event that names one which is not this run's. */
export const OTHER_TOPIC = -2;

/** What a message says of one event. All the viewers of a worker that got the same bytes share one such object. */
export interface ReceivedEvent {
  /** The event's sequence, or NaN if the message has none. */
  readonly sequence: number;
  /** The event's timestamp in epoch milliseconds, or NaN if the message has none. */
  readonly sentAt: number;
  /** How much too old the event may look because its timestamp was rounded down. */
  readonly stampErrorMs: number;
  /** The topic at `fields.topic`. */
  readonly topic: number;
  /** The topic in the place where the run's own body names it. */
  readonly bodyTopic: number;
  readonly author: string | undefined;
  /** Whether its message reads like an error or a receipt. It is worked out only where viewers are authors. */
  readonly readsAsError: boolean;
  /** The object that holds this field. */
  holderOf(field: 'sequence' | 'sentAt'): object | undefined;
  /** The ledger keeps here which of the run's events this was for the last viewer, to skip the search for the next. */
  match: Match | undefined;
  /** The progress at which this last had to wait. Until the progress changes, it must wait for other viewers too. */
  waitedAt: Progress | undefined;
}

/** The event of the run that a received event was identified as. */
export interface Match {
  readonly entry: Entry;
  /** The topic that its message came under, or `UNNAMED`. */
  readonly label: number;
  /** Where its age starts. */
  readonly dueAtMs: number;
  /** The counter to add to if the delivery does not hold all that was written. */
  readonly defect: `defect:${string}` | undefined;
  /** The counter that quotes a changed value beside the one that was written. */
  readonly change?: Counter | undefined;
}

/** What a source may ask about the viewer that received an event. */
export interface Receiver {
  /** Its number in the run. */
  readonly number: number;
  /** The topic of a viewer that never holds another, and otherwise `UNNAMED`. */
  readonly onlyTopic: number;
  topics(): number[];
  /**
   * Gives 0 if the viewer does not hold the event's topic, 1 if it has no need of the event, 2 if it lacks the event,
   * and 3 if the event is the next that it should get.
   */
  need(entry: Entry): number;
}

/**
 * What a source makes of a received event. `wait` asks to be given it again when more events are known. `chatter` is no
 * event of this run. An `unnumbered` event cannot be told from the others of its topic, so only its age is known.
 */
export type Identification = Match | 'wait' | 'chatter' | 'unnumbered';

/** Something that a worker learned about what the run can verify. Each is told to the controller once. */
export type Finding =
  /** An event was counted whose topic nothing showed. */
  | 'routingUnknown'
  /** Events cannot be told apart, so loss and order are not known. */
  | 'lossUnknown'
  /** Loss and order are not known, because a viewer of several topics got events that do not name their topic. */
  | 'topicsUnknown'
  /** A subscription that stayed to the end got nothing once it was owed an event. */
  | 'viewerStarved'
  | 'sequenceRestarted'
  /** The topics seem to share one counter, and some of its numbers reached no viewer. */
  | 'numbersUnseen'
  | 'snapshotAhead'
  /** A delivery was compared with what was written. */
  | 'compared'
  /** A delivery had this key of this shape of body. */
  | `returned:${number}:${string}`;

/** How the ledger knows what was published: from the run's own authors, from a log, or from what any viewer saw. */
export interface EventSource {
  readonly logs: StreamLogs;
  /** No event that is published from this time on is owed. */
  readonly endsAtMs: number;
  /** Whether a number that a stream skipped, and that no viewer saw, was an event of that stream. */
  readonly owesUnseen: boolean;
  /** Whether events cannot be told apart, so that a subscription is known only by the newest stamp that it has had. */
  readonly isUnnumbered: boolean;
  /** How much later than a snapshot an event that it covers may seem to have been published. */
  readonly slackMs: number;
  /** How far the clock that stamps events was seen to be from this one. */
  readonly clockErrorMs: number;
  learn(news: EventNews, isOwedToAnyone: (record: EventRecord) => boolean): void;
  /** `stampMs` is the event's timestamp, counted from the start of the run. `label` is the topic that it came under. */
  identify(
    received: ReceivedEvent,
    stampMs: number,
    label: number,
    receiver: Receiver,
    atMs: number,
    lagMs: number,
  ): Identification;
  /** Takes note of an event that will be identified only later. It allocates nothing for a repeat. */
  notePending?(received: ReceivedEvent, startEpochMs: number, atMs: number): void;
  /** Whether every event that was published on a topic before `untilMs` is known. */
  knowsThrough(streams: readonly StreamLog[], untilMs: number, nowMs: number): boolean;
  /** Events that the other workers may not know of. */
  takeSightings(): EventRecord[];
}

/** What a source is built with. */
export interface SourceHost {
  find(finding: Finding): void;
  /** The latest that a time read here can be on an author's clock. */
  latest(atMs: number): number;
}

/** An entry as plain data. */
export function recordOf({ stream: _stream, body: _body, ...record }: Entry): EventRecord {
  return record;
}
