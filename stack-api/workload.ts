import type { z } from 'zod';
import type { Audit, Checks, Driver, DriverHost } from '../contract/driver.ts';
import type { StateCheck, SyncFactory } from '../contract/viewer.ts';
import type { Rules } from './rules.ts';
import type { LogReader, ServiceHost, Store } from './service.ts';
import type { WireEvent } from './wire.ts';

/** A request that breaks a rule. It is answered with the status, the field and the message, and changes nothing. */
export class Rejection extends Error {
  readonly field: string;
  readonly status: number;

  constructor(field: string, message: string, status: number = 422) {
    super(message);
    this.status = status;
    this.field = field;
  }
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

export interface LiveEvent {
  readonly sequence: number;
  /** A `WireEvent` as JSON. */
  readonly payload: Uint8Array;
}

/** A gateway's viewers, by topic. */
export interface Audiences {
  topics(): Iterable<string>;
  send(topic: string, events: readonly LiveEvent[]): void;
}

/** The choices that a gateway is built from. */
export interface GatewayDesign {
  snapshots(origin: SnapshotOrigin): SnapshotSource;
  readonly unread: UnreadBound;
  /** Passes on a topic's next events, which are in order. */
  fanOut(topic: string, events: readonly LiveEvent[], audiences: Audiences): void;
}

/** The choices that the engine is built from. */
export interface EngineDesign<Data = unknown> {
  /** Stores admitted data, and gives the sequence for its receipt. */
  store(data: Data, topic: TopicWriter<Data>): Promise<number>;
}

/** A well-known wrong design. It replaces one part of the sound one, and nothing else knows that it is on. */
export interface Flaw<Design = unknown> {
  readonly description: string;
  /** The shipped scenario that fails with it. */
  readonly caughtBy: string;
  engine?(sound: EngineDesign): EngineDesign;
  gateway?(sound: GatewayDesign): GatewayDesign;
  readonly sync?: SyncFactory;
  /** For a workload with services: they and its driver are given what this returns. */
  design?(sound: Design): Design;
  viewer?(sound: WorkloadViewer): WorkloadViewer;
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
  /** The scenario's `publish`, which has the workload's own keys. File names in it are absolute. */
  readonly publish: Readonly<Record<string, unknown>>;
}

interface WorkloadBase<State, Data, Design> {
  readonly description: string;
  /** The audience that the design's targets are for. */
  readonly designViewers: number;
  /** Each topic is one user's, so a larger audience has more of them. */
  readonly topicsFollowViewers?: boolean;
  /** How its topics' events fold into their state. */
  readonly rules: Rules<State, Data>;
  /** Scenario keys of its own, as zod schemas with descriptions. One whose meta has `isFile` names a file. */
  readonly keys?: { readonly target?: z.ZodRawShape; readonly publish?: z.ZodRawShape };
  readonly flaws: Readonly<Record<string, Flaw<Design>>>;
}

/** The harness publishes its events from a script, to an engine that only runs its rules. */
export interface ScriptedWorkload<State = unknown, Data = unknown> extends WorkloadBase<State, Data, unknown> {
  /** One topic's submissions in order, for a log that starts empty. Throws a `UsageError` for a bad file or cue. */
  traffic(request: TrafficRequest): Promise<TrafficItem<Data>[]>;
}

/** What all the parts of a workload are told of the run. */
export interface Setting<Options> {
  readonly seed: number;
  readonly topics: readonly string[];
  /** The period of a topic that publishes on a timer, which comes from `publish.rate`. */
  readonly publishEveryMs: number;
  /** The scenario's `target`, which has the workload's own keys. */
  readonly options: Options;
}

export interface ServiceSetting<Options, Design> extends Setting<Options> {
  /** The sound design, or what a flaw made of it. */
  readonly design: Design;
}

/** An audit reads the system's stores for itself, so it works whichever services are alive. */
export interface SystemAudit<State, Options, Notes> extends Audit<Notes>, Setting<Options> {
  log<Value>(name: string): Promise<LogReader<Value>>;
  store(): Promise<Pick<Store, 'get'>>;
  redis: ServiceHost['redis'];
  urlOf: ServiceHost['urlOf'];
  /** The state of each of the run's topics, folded afresh from their log. */
  topicStates(): Promise<ReadonlyMap<string, State>>;
  /** A topic's events, as far as `topicStates` last read them. */
  topicEvents(topic: string): readonly { readonly sequence: number; readonly sentAt: number; readonly data: unknown }[];
  /** A moment as reports write it, counted from the start of the run: "4.2 s". */
  runTimeOf(epochMs: number): string;
}

/** Resolves once it is ready. A restart calls it again in a new process. */
export type Service<Options, Design> = {
  start(host: ServiceHost, setting: ServiceSetting<Options, Design>): Promise<void>;
}['start'];

/** Has services of its own, which its driver sends requests to and which publish by themselves. */
export interface ServedWorkload<State = unknown, Data = unknown, Options = unknown, Design = unknown, Notes = unknown>
  extends WorkloadBase<State, Data, Design> {
  /** Each runs as a process, and faults know it by this name. Requests go to `engine`. */
  readonly services: { readonly engine: Service<Options, Design>; readonly [name: string]: Service<Options, Design> };
  /** The choices that its flaws replace. */
  readonly design: Design;
  readonly needsRedis: boolean;
  /** Whether changes wait for the next period of `publish.rate`. That wait is not counted as recovery from a fault. */
  readonly holdsChanges?: boolean;
  /** Whether each event holds its topic's whole state, so that only the newest counts. */
  readonly latestOnly: boolean;
  readonly viewer: WorkloadViewer<State, Data>;
  readonly checks: Checks;
  /** The names of the driver's functions, which scenarios are validated against. */
  readonly requests?: readonly string[];
  readonly writes?: readonly string[];
  driver(host: DriverHost<Options>, design: Design): Driver<State, Notes> | Promise<Driver<State, Notes>>;
  /** Waits until the system has nothing more to publish, and compares it with the model. */
  audit(audit: SystemAudit<State, Options, Notes>): Promise<void>;
}

export type Workload = ScriptedWorkload | ServedWorkload;

export function isServed(workload: Workload): workload is ServedWorkload {
  return 'services' in workload;
}

/** What a viewer makes of the workload's events. Its state must be a function of the topic's. */
export type WorkloadViewer<State = unknown, Data = unknown> = StateCheck<State, WireEvent<Data>>;
