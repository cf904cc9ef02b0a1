import type { StackPublish } from './scenario.ts';
import type { StateCheck, SyncFactory } from './viewer.ts';
import type { WireEvent } from './wire.ts';

/** A submission that breaks a rule. The engine answers 422 with the field and the message, and the log is untouched. */
export class Rejection extends Error {
  readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

/** A workload's rules, as the engine runs them for each topic. Pure: no method changes its arguments. */
export interface Rules<State = unknown, Data = unknown> {
  /** Checks a submission's data against the topic so far, and returns it as it is to be logged. Throws a `Rejection`. */
  admit(input: unknown, state: State, history: readonly Data[]): Data;
  /** The incremental fold. `history` already ends with `data`, whose sequence is therefore `history.length`. */
  advance(state: State, data: Data, history: readonly Data[]): State;
  /** The full fold, which is the authority. */
  fold(history: readonly Data[]): State;
}

/** One topic's history as the engine keeps it. */
export interface TopicWriter<Data = unknown> {
  /** Logs admitted data, tells the gateways, and gives the sequence. */
  append(): Promise<number>;
  /** Changes an entry where it stands and tells nobody, then gives the head. No sound design needs it. */
  overwrite(sequence: number, data: Data): Promise<number>;
}

export interface CachedSnapshot {
  readonly throughSequence: number;
  /** A `WireSnapshot` as JSON. */
  readonly body: Uint8Array;
}

export type SnapshotOrigin = (topic: string) => Promise<CachedSnapshot>;

/** Answers a viewer's snapshot request. `fetched` is whether this very request caused a fetch from the origin. */
export type SnapshotSource = (
  topic: string,
  atLeast: number,
) => Promise<{ snapshot: CachedSnapshot; fetched: boolean }>;

export interface UnreadBound {
  readonly bytes: number;
  readonly ms: number;
}

/** The choices that a gateway is built from. */
export interface GatewayDesign {
  snapshots(origin: SnapshotOrigin): SnapshotSource;
  readonly unread: UnreadBound;
}

/** The choices that the engine is built from. */
export interface EngineDesign<Data = unknown> {
  /** Stores admitted data, and gives the sequence for its receipt. */
  store(data: Data, topic: TopicWriter<Data>): Promise<number>;
}

/** A well-known wrong design. It replaces one part of the sound one, and nothing else knows that it is on. */
export interface Flaw {
  readonly description: string;
  /** The shipped scenario that fails with it. */
  readonly caughtBy: string;
  engine?(sound: EngineDesign): EngineDesign;
  gateway?(sound: GatewayDesign): GatewayDesign;
  readonly sync?: SyncFactory;
}

export interface TrafficItem<Data = unknown> {
  readonly data: Data;
  /** Its kind, such as `wicket`, if it is worth figures of its own. */
  readonly tag?: string | undefined;
}

export interface TrafficRequest {
  readonly seed: number;
  readonly topic: string;
  /** The most items that the run has time for. */
  readonly count: number;
  /** Item indexes, from 0, and the kind of event that each must be. */
  readonly cues: ReadonlyMap<number, string>;
  /** File names in it are absolute. */
  readonly publish: StackPublish;
}

export interface Workload<State = unknown, Data = unknown> {
  readonly description: string;
  /** The audience that the design's targets are for. */
  readonly designViewers: number;
  readonly rules: Rules<State, Data>;
  /** One topic's submissions in order, for a log that starts empty. Throws a `UsageError` for a bad file or cue. */
  traffic(request: TrafficRequest): Promise<TrafficItem<Data>[]>;
  readonly flaws: Readonly<Record<string, Flaw>>;
}

/** A workload's viewer is a module of its own, so that workers load no more than they need. */
export type WorkloadViewer<State = unknown, Data = unknown> = StateCheck<State, WireEvent<Data>>;
