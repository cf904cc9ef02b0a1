export type Direction = 'toClient' | 'toServer';

/** The oldest bytes that wait to cross the link. The end of a connection counts as one byte. */
export interface Waiting {
  readonly direction: Direction;
  readonly bytes: number;
  readonly waitedMs: number;
}

/** What is wrong with one link. */
export interface Impairment {
  /** How many of the waiting bytes may cross now. */
  admit?(waiting: Waiting): number;
  /** How long until bytes that were refused may cross. Without it, connections take turns to ask again. */
  waitMs?(waiting: Waiting): number;
  /** How many bytes of a connection may wait before the proxy stops reading from the sender. None by default. */
  readonly inFlightBytes?: number;
  /** Set if the connections are to be reset, old and new. It is called for each. */
  onReset?(): void;
  /** Called when the link is mended, to pass on whatever it has held back. */
  end?(): void;
}

/** What a kind of fault is given to make an impairment with. */
export interface ImpairmentContext {
  /** The impairment calls it when it changes what crosses. */
  acted(): void;
  readonly seed: number;
  /** The share of the link's connections that this process carries. */
  share(): number;
}
