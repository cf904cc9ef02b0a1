/** What a controller and a worker say to each other. All of it is plain data, and it arrives in order. */

import type { EventNews } from '../ledger/intake.ts';
import type { Range } from '../ledger/range-sets.ts';
import type { EventRecord } from '../ledger/topic-log.ts';
import type { Plan } from '../plan/plan.ts';
import type { Cell } from '../tally/tally.ts';

export type ToWorker =
  | { readonly type: 'plan'; readonly plan: Plan; readonly worker: number }
  /** The same moment, on the machine clock and as epoch time. */
  | { readonly type: 'start'; readonly atMachineMs: number; readonly atEpochMs: number }
  /** How far this worker's clock may be from the controller's. Only a worker on another machine is told. */
  | { readonly type: 'clockError'; readonly errorMs: number }
  | { readonly type: 'news'; readonly news: EventNews }
  | { readonly type: 'faultBegins' }
  | { readonly type: 'faultHealed'; readonly fault: number; readonly beganAtMs: number; readonly endedAtMs: number }
  /** The worker says `loadFinished` once every request and write of its own has had its outcome. */
  | { readonly type: 'finishLoad' }
  /** Nothing more will be published. The worker says `drained` when all have everything, or after the plan's drain. */
  | { readonly type: 'drain' }
  /** Asks for a tick at once, so that each worker can be told of every event that any other saw. */
  | { readonly type: 'flush' }
  /** Counts what is lost. After an interrupt, that is only what has had the whole drain's time to arrive. */
  | { readonly type: 'settle'; readonly interrupted: boolean };

export interface Tick {
  readonly atMs: number;
  readonly cells: readonly Cell[];
  /** Subscribed viewers, by cohort. */
  readonly connected: readonly number[];
  readonly sightings: readonly EventRecord[];
  readonly clockErrorMs: number;
  readonly cpuSeconds: number;
  readonly memoryBytes: number;
}

export interface Recovery {
  readonly fault: number;
  readonly touched: number;
  readonly recovered: boolean;
  readonly atMs: number;
}

export interface ViewerExample {
  readonly number: number;
  readonly cohort: number;
  readonly topic: number;
  readonly missed: Range[];
}

/** The viewers of one cohort and topic that ended with the same picture. */
export interface FinalPicture {
  readonly example: ViewerExample;
  readonly sequence: number;
  readonly digest: string;
  /** False if they left before the last event, and so are right with the state at their own sequence. */
  readonly stayed: boolean;
  viewers: number;
}

export type FromWorker =
  /** With how many viewers of each group it will bring. */
  | { readonly type: 'ready'; readonly planned: readonly number[] }
  | { readonly type: 'tick'; readonly tick: Tick }
  /** How to know the tokens that the scenario's function has made, so that they can be hidden. */
  | { readonly type: 'tokensMade'; readonly prints: readonly (readonly [number, number, number])[] }
  | { readonly type: 'recovery'; readonly recovery: Recovery }
  /** With its driver's notes for the audit. */
  | { readonly type: 'loadFinished'; readonly notes: unknown }
  | { readonly type: 'drained' }
  | { readonly type: 'flushed' }
  | {
      readonly type: 'settled';
      readonly pictures: readonly FinalPicture[];
      readonly examples: readonly ViewerExample[];
    }
  /** It cannot go on. */
  | { readonly type: 'broken'; readonly reason: string };

/** One end of the line between a controller and a worker. */
export interface Channel<Out, In> {
  send(message: Out): void;
  onMessage(listener: (message: In) => void): void;
}
