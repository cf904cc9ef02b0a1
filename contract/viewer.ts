/** The seams of a viewer above its protocol: reading messages, keeping a picture, and staying in sync. */

export interface DecodedEvent {
  readonly sequence?: number | undefined;
  /** Epoch milliseconds. */
  readonly sentAt?: number | undefined;
  /** The name of its topic, which a viewer of several topics needs. */
  readonly topic?: string | undefined;
  /** Who wrote it, where a topic has several authors. */
  readonly author?: string | number | undefined;
  /** What the state check's `apply` is given. */
  readonly data?: unknown;
}

/**
 * Returns the events in one message, or none for chatter. It must depend on the bytes alone, because viewers that get
 * the same bytes share one call. The buffer is the decoder's to keep.
 */
export type Decoder = (message: Buffer) => readonly DecodedEvent[];

/**
 * Gives the token of a viewer, whose number counts from 0 across the whole run. It is called once for each attempt to
 * connect: for a viewer's first before the load starts, or when the viewer is due if it replaces another.
 */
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

/** What the harness offers a way of syncing. A subscription is one topic of one viewer, known by a number. */
export interface SyncHost {
  readonly subscriptions: number;
  /** Whether a skipped sequence is normal, and so no reason to fetch a snapshot. */
  readonly allowsSkips: boolean;
  readonly initial: Picture;
  /** Asks the server for the subscription's topic, connecting its viewer first if need be. */
  connect(subscription: number): void;
  /**
   * Fetches a snapshot, retrying with backoff, and hands it to `Sync.snapshot`. It is forgotten if the connection
   * drops first. With `again`, it backs off before the first request too.
   */
  fetchSnapshot(subscription: number, atLeast: number, again?: boolean): void;
  /** The subscription's picture is out of date until the next `show`. */
  resync(subscription: number, cause: ResyncCause): void;
  /** The subscription is live, with this picture. Called for each event, so it does not allocate. */
  show(subscription: number, sequence: number, picture: Picture): void;
  /** What the subscription last showed. The sequence is NaN before the first. */
  sequence(subscription: number): number;
  picture(subscription: number): Picture;
}

/** How viewers come to hold the right picture. One instance serves all the viewers of a worker. */
export interface Sync {
  /** The subscription is wanted: at its viewer's join, after each backoff, and when it takes a new topic. */
  begin(subscription: number): void;
  /**
   * `head` is the topic's newest sequence if the confirmation gave it, and NaN otherwise. `isResumed` says that the
   * server will replay what the viewer missed since its last connection.
   */
  subscribed(subscription: number, head: number, isResumed?: boolean): void;
  event(subscription: number, event: StreamEvent): void;
  snapshot(subscription: number, snapshot: Snapshot): void;
  dropped(subscription: number): void;
}

export type SyncFactory = (host: SyncHost) => Sync;
