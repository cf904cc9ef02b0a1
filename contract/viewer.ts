/** The seams of a viewer above its protocol: reading messages, keeping a picture, and staying in sync. */

export interface DecodedEvent {
  readonly sequence?: number | undefined;
  /** Epoch milliseconds. */
  readonly sentAt?: number | undefined;
  /** What the state check's `apply` is given. */
  readonly data?: unknown;
}

/**
 * Returns the events in one message, or none for chatter. It must depend on the bytes alone, because viewers that get
 * the same bytes share one call. The buffer is the decoder's to keep.
 */
export type Decoder = (message: Buffer) => readonly DecodedEvent[];

/** Gives the token of a viewer, whose number counts from 0 across the whole run. Called before the load starts. */
export type TokenSource = (viewer: number, topic: string) => string | Promise<string>;

/**
 * What a viewer makes of its events. Viewers share states, so `apply` must return a new one and leave the old one as
 * it was. States are compared as JSON.
 */
export interface StateCheck<State = unknown, Data = unknown> {
  /** Where a viewer starts on a target with no snapshot. */
  readonly initial?: State;
  /** The state in a parsed snapshot. The whole snapshot, when left out. */
  fromSnapshot?(snapshot: unknown): State;
  apply(state: State, data: Data): State;
  /** Whether an event rewrites history, so that the viewer must fetch the snapshot again. */
  isCorrection?(data: Data): boolean;
  /** The right state at the end of the run. The state in a fresh snapshot, when left out. */
  expected?(topic: string): State | Promise<State>;
}

/** A state, shared by all the viewers of a worker that hold an equal one. */
export interface Picture {
  readonly state: unknown;
  readonly digest: string;
}

/** An event, shared by all the viewers of a worker that got the same bytes. */
export interface StreamEvent {
  /** NaN where the messages have none. */
  readonly sequence: number;
  /** Epoch milliseconds, or NaN. */
  readonly sentAt: number;
  readonly isCorrection: boolean;
  /** The picture that follows `picture` once this event is applied. */
  applyTo(picture: Picture): Picture;
}

export interface Snapshot {
  readonly sequence: number;
  readonly picture: Picture;
}

export type ResyncCause = 'gap' | 'reconnect' | 'correction';

/** What the harness offers a way of syncing. */
export interface SyncHost {
  readonly viewers: number;
  readonly latestOnly: boolean;
  readonly initial: Picture;
  /** Opens the viewer's stream. */
  connect(viewer: number): void;
  /**
   * Fetches a snapshot, retrying with backoff, and hands it to `Sync.snapshot`. It is forgotten if the connection
   * drops first. With `again`, it backs off before the first request too.
   */
  fetchSnapshot(viewer: number, atLeast: number, again?: boolean): void;
  /** The viewer's picture is out of date until the next `show`. */
  resync(viewer: number, cause: ResyncCause): void;
  /** The viewer is live, with this picture. Called for each event, so it does not allocate. */
  show(viewer: number, sequence: number, picture: Picture): void;
  /** What the viewer last showed. The sequence is NaN before the first. */
  sequence(viewer: number): number;
  picture(viewer: number): Picture;
}

/** How viewers come to hold the right picture. One instance serves all the viewers of a worker. */
export interface Sync {
  /** The viewer wants to be connected: at its join, and after each backoff. */
  begin(viewer: number): void;
  /** `head` is the topic's newest sequence if the confirmation gave it, and NaN otherwise. */
  subscribed(viewer: number, head: number): void;
  event(viewer: number, event: StreamEvent): void;
  snapshot(viewer: number, snapshot: Snapshot): void;
  dropped(viewer: number): void;
}

export type SyncFactory = (host: SyncHost) => Sync;
