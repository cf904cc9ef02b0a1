import type { Doubt, FailedStepKind } from '../../contract/doubt.ts';
import type { Measurements, Result } from '../../contract/result.ts';
import type { RunClock } from '../../loadgen/run-clock.ts';
import type { Tallied } from '../../loadgen/tally/totals.ts';
import type { FromWorker, LoadSpan } from '../../loadgen/worker/messages.ts';

/** The name under which the run's own processes are watched. */
export const GENERATOR = 'generator';

export interface WatchedProcess {
  /** Processes of one name are added together. */
  readonly name: string;
  /** Undefined while it is not running. Its descendants count with it, unless it is the generator's. */
  pid(): number | undefined;
  /** A page with the standard process metrics, which is then read in place of the process. */
  readonly metricsUrl?: string | undefined;
}

/** One job of a run, such as publishing or an audit. The run calls the steps from `lead` to `close` in this order. */
export interface RunPart {
  /** In a traced run, one part decides when the load begins and ends. The load is over when this resolves. */
  lead?(clock: RunClock, limitLoad: (span: LoadSpan) => void): Promise<void>;
  /** Works beside the viewers, from the start of the clock. The drain waits for it. It must end once the clock stops. */
  load?(clock: RunClock): Promise<void>;
  /** Comes between the load and the drain, unless the run was cut short. */
  afterLoad?(clock: RunClock): Promise<void>;
  /** Comes once the workers have settled, unless the run was cut short. */
  audit?(): Promise<void>;
  /** Comes before the result is made, also if the run was cut short. The last part goes first. It must not throw. */
  finish?(): Promise<void>;
  /** Comes however the run ended, with the result if there is one. The last part goes first. */
  close?(result: Result | undefined): unknown;

  hear?(worker: number, message: FromWorker): void;
  /** The part's own figures so far. */
  figures?(tallied: Tallied): Partial<Omit<Measurements, keyof Tallied | 'generator'>>;
  /** Doubts that depend on the figures so far, and so may yet go away. */
  doubts?(tallied: Tallied): Doubt[];
  /** The CPU time so far of the generator's processes that are the part's own. */
  generatorCpuSeconds?(): number;
  /** The run puts their CPU and memory on its timeline. */
  readonly processes?: readonly WatchedProcess[];
}

/** How a part tells the run of a doubt that will not go away. */
export interface DoubtSink {
  doubt(...doubts: readonly Doubt[]): void;
  /** Gives a handler for the error of a step, which becomes a doubt so that what was measured is kept. */
  doubtOnError(kind: FailedStepKind): (error: unknown) => undefined;
}
