export type Direction = 'toClient' | 'toServer';

/** The oldest bytes that wait to cross the link. The end of a connection counts as one byte. */
export interface Waiting {
  readonly direction: Direction;
  readonly bytes: number;
  readonly waitedMs: number;
}

/** What is wrong with one link. */
export interface Impairment {
  /** How many of the waiting bytes may cross now. It is asked again every few milliseconds about the rest. */
  admit?(waiting: Waiting): number;
  /** How many bytes may wait before the proxy stops reading from the sender. None by default. */
  readonly inFlightBytes?: number;
  /** Called when the link is mended, to pass on whatever it has held back. */
  end?(): void;
}
