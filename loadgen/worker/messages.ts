/** What a controller and a worker say to each other. All of it is plain data, and it arrives in order. */

import type { CutWrites, EventNews, EventRecord } from '../ledger/event-record.ts';
import type { LedgerReport } from '../ledger/ledger.ts';
import type { Range } from '../ledger/range-sets.ts';
import type { TopicAccount, WrongsOfSubscription } from '../ledger/wrongs.ts';
import type { Plan } from '../plan/plan.ts';
import type { Cell } from '../tally/tally.ts';
import type { Story } from './stories.ts';
import type { TraceStep } from './trace.ts';

/** Only the requests and writes that are due in this time are made. A watched stream is followed until its end. */
export interface LoadSpan {
  readonly fromMs: number;
  readonly untilMs: number;
}

export type ToWorker =
  | { readonly type: 'plan'; readonly plan: Plan; readonly worker: number }
  /** The same moment, on the machine clock and as epoch time. */
  | { readonly type: 'start'; readonly atMachineMs: number; readonly atEpochMs: number }
  /** How far this worker's clock may be from the controller's. Only a worker on another machine is told. */
  | { readonly type: 'clockError'; readonly errorMs: number }
  | { readonly type: 'news'; readonly news: EventNews }
  /** A traced worker makes no request or write until it has been told this. */
  | { readonly type: 'loadSpan'; readonly span: LoadSpan }
  | { readonly type: 'faultBegins'; readonly fault: number; readonly beganAtMs: number }
  | { readonly type: 'faultHealed'; readonly fault: number; readonly beganAtMs: number; readonly endedAtMs: number }
  /** The worker says `loadFinished` once every request and write of its own has had its outcome. */
  | { readonly type: 'finishLoad' }
  /** Nothing more will be published. The worker says `drained` when all have everything, or after the plan's drain. */
  | { readonly type: 'drain' }
  /** Asks for a tick at once, so that each worker can be told of every event that any other saw. */
  | { readonly type: 'flush' }
  /** Counts what is lost. After an interrupt, that is only what has had the whole drain's time to arrive. */
  | { readonly type: 'settle'; readonly interrupted: boolean };

/** A watched topic got its first listener in a worker (1), or lost its last (-1). */
export interface Listening {
  readonly topic: number;
  readonly atMs: number;
  readonly change: 1 | -1;
}

/** What a worker's viewers have written. */
export interface Written {
  readonly records: readonly EventRecord[];
  readonly cuts: readonly CutWrites[];
  /** Every write that began before this time has been told. */
  readonly throughMs: number;
}

/** The viewers that lack an event which has been due for a while. */
export interface Behind {
  readonly viewers: number;
  /** How stale the picture of the one that is furthest behind is, or 0. */
  readonly worstMs: number;
}

export interface Tick extends LedgerReport {
  readonly atMs: number;
  readonly cells: readonly Cell[];
  /** Subscribed viewers, by cohort. */
  readonly connected: readonly number[];
  /** By group. Undefined where the run learns of events only at its end. */
  readonly behind?: readonly Behind[] | undefined;
  readonly listening: readonly Listening[];
  readonly cpuSeconds: number;
  readonly memoryBytes: number;
}

export interface Recovery {
  readonly fault: number;
  readonly touched: number;
  readonly resumed: boolean;
  /** When all were right, or else when the wait ended. null where no event came by which to tell. */
  readonly atMs: number | null;
  /** How long after the fault began a viewer was last stale. null where nothing could have shown that. */
  readonly failoverMs: number | null;
}

/** One subscription, with its viewer's story. */
export interface ViewerExample extends Story {
  readonly number: number;
  readonly cohort: number;
  readonly topic: number;
  readonly dueAtMs: number;
  readonly missed: Range[];
  readonly wrongs: WrongsOfSubscription | undefined;
  readonly failedToJoin: boolean;
}

/** The subscriptions of one cohort and topic that ended with the same picture. */
export interface FinalPicture {
  readonly cohort: number;
  readonly topic: number;
  /** At least one of them. */
  readonly examples: ViewerExample[];
  readonly sequence: number;
  readonly digest: string;
  /** False if they left before the last event, and so are right with the state at their own sequence. */
  readonly stayed: boolean;
  viewers: number;
}

export type FromWorker =
  | {
      readonly type: 'ready';
      /** How many viewers of each group it will bring. */
      readonly planned: readonly number[];
      readonly sockets?: 'epoll' | 'portable' | undefined;
      /** Why the epoll layer failed its self-test, on a system where it should work. */
      readonly socketsNote?: string | undefined;
    }
  | { readonly type: 'tick'; readonly tick: Tick }
  /** How to know the tokens that the scenario's function has made, so that they can be hidden. */
  | { readonly type: 'tokensMade'; readonly prints: readonly (readonly [number, number, number])[] }
  | { readonly type: 'trace'; readonly atMs: number; readonly step: TraceStep }
  | { readonly type: 'written'; readonly written: Written }
  | { readonly type: 'recovery'; readonly recovery: Recovery }
  /** With its driver's notes for the audit. */
  | { readonly type: 'loadFinished'; readonly notes: unknown }
  | { readonly type: 'drained' }
  | { readonly type: 'flushed' }
  | {
      readonly type: 'settled';
      readonly pictures: readonly FinalPicture[];
      readonly examples: readonly ViewerExample[];
      readonly topics: readonly TopicAccount[];
      /** The topics on which a viewer's silence was counted. */
      readonly silentTopics: readonly number[];
      /** Why the scenario's state check failed, if it did. */
      readonly stateFailure: string | undefined;
    }
  /** It cannot go on. */
  | { readonly type: 'broken'; readonly reason: string };

/** One end of the line between a controller and a worker. */
export interface Channel<Out, In> {
  send(message: Out): void;
  onMessage(listener: (message: In) => void): void;
}
