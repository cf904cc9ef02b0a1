/** The seams of request load and named checks, for a bundled workload and for a TypeScript scenario alike. */

/**
 * A `rule` must hold every time, and by default one breach fails the run. A `share` is how often something was true,
 * and an `amount` is a number to total and average.
 */
export const CHECK_KINDS = ['rule', 'share', 'amount'] as const;

export interface Check {
  readonly kind: (typeof CHECK_KINDS)[number];
  readonly description?: string | undefined;
  /** What the design expects of a share, or of an amount's mean. It is shown beside the figure, and judges nothing. */
  readonly predicted?: number | undefined;
}

export type Checks = Readonly<Record<string, Check>>;

/** Adds `times` samples to a declared check: whether a rule held, whether a share's case came up, or an amount. */
export type RecordCheck = (name: string, value: boolean | number, times?: number) => void;

export interface DriverRequest {
  /** A whole URL, or a path if the target has an API of its own, as a bundled workload does. */
  readonly url: string;
  /** POST with a body and GET without, when left out. */
  readonly method?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Anything but a string is sent as JSON. */
  readonly body?: unknown;
  /** The statuses that are a success. Any 2xx, when left out. */
  readonly expect?: readonly number[] | undefined;
  /** The name that it is counted under, in place of its turn's. */
  readonly name?: string | undefined;
}

export interface DriverReply {
  readonly ok: boolean;
  /** 0 if there was no answer, in which case a write may or may not have been applied. */
  readonly status: number;
  readonly body: string;
  readonly latencyMs: number;
}

/** One slot of a schedule. */
export interface Turn {
  /** From 0. For `requests` it counts across all workers, and for `writes` it counts periods. */
  readonly index: number;
  /** From the start of the run. */
  readonly dueAtMs: number;
  /** The same moment. Send it along, for the `sentAt` of any event that the request causes. */
  readonly dueAtEpochMs: number;
  /** Never rejects. The first request is timed from when the turn was due, and later ones from when they are made. */
  send(request: DriverRequest): Promise<DriverReply>;
  /** Records one sample of a rule, as an audit does. */
  readonly rule: Audit['rule'];
  /** Says whether a read found this turn's write. */
  readBack(isFound: boolean): void;
  readonly record: RecordCheck;
}

export interface ActingViewer<State = unknown> {
  /** Unique across the run. Viewers take the topics in turn, so with an even spread it tells a topic's viewers apart. */
  readonly number: number;
  readonly topic: string;
  readonly group: string;
  /** False while it is disconnected or catching up. */
  readonly isLive: boolean;
  /** What it shows now. Viewers share states, so it must not be changed. */
  readonly state: State;
}

export interface ViewerTurn<State = unknown> extends Turn {
  readonly viewer: ActingViewer<State>;
  /** Times this turn's write until the viewer shows a state that has it. If it never does, the write was missed. */
  expectShown(hasWrite: (state: State) => boolean): void;
}

/** A method's type, so that the driver of any state can be held as a driver of an unknown one. */
type ViewerAction<State> = { act(turn: ViewerTurn<State>): Promise<void> }['act'];

export interface DriverHost<Options = unknown> {
  readonly seed: number;
  /** This worker, from 0. It gets the turns of `requests` whose `index % workers` is `worker`. */
  readonly worker: number;
  readonly workers: number;
  readonly topics: readonly string[];
  readonly options: Options;
}

/** Makes requests by code. Each worker has one, with state of its own. If it throws, the run is inconclusive. */
export interface Driver<State = unknown, Notes = unknown> {
  /** By the name of an entry of the scenario's `requests`. */
  readonly requests?: Readonly<Record<string, (turn: Turn) => Promise<void>>>;
  /** By the name of an entry of a group's `writes`. Turns come from a viewer's join until it leaves, live or not. */
  readonly writes?: Readonly<Record<string, ViewerAction<State>>>;
  /** Called each time a viewer shows a state after its first, so it should be cheap. `viewer` is its number. */
  shown?(state: State, previous: State, record: RecordCheck, viewer: number): void;
  /** Plain data for the audit, asked for once every turn is over. */
  notes?(): Notes;
}

export type DriverFactory<Options = unknown, State = unknown, Notes = unknown> = (
  host: DriverHost<Options>,
) => Driver<State, Notes> | Promise<Driver<State, Notes>>;

export interface Audit<Notes = unknown> {
  /** One for each worker. */
  readonly notes: readonly Notes[];
  readonly record: RecordCheck;
  /** Records one sample of a rule. For its first few breaches, reports show what `explain` says was wrong, and for whom. */
  rule(name: string, holds: boolean, explain: () => string): void;
  /** Asks again until the answer is true or the scenario's `drain` is used up, and gives the last answer. */
  until(isSettled: () => boolean | Promise<boolean>): Promise<boolean>;
}

/** Runs in the controller once the load is over. If it throws, the run is inconclusive. */
export type Auditor<Notes = unknown> = (audit: Audit<Notes>) => void | Promise<void>;
