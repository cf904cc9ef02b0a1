import type { z } from 'zod';
import type { Doubt } from '../../contract/doubt.ts';
import type { Measurements, Result } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { FaultCatalog } from '../../faults/fault-kind.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import type { Plan, PlannedTarget } from '../../loadgen/plan/plan.ts';
import type { PartsRecord } from '../components/parts-record.ts';
import type { WatchedProcess } from '../controller/part.ts';
import type { TargetSetup } from '../controller/run.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import type { Instrument } from '../profiling/instrument.ts';
import type { Redact, Secrets } from '../secrets/secrets.ts';
import type { KeyPath, Problem } from '../validation/problem.ts';
import type { LookUp } from './look-up.ts';
import type { Script, TargetOutline } from './target-outline.ts';

/** One kind of target, such as the user's own system. It knows all that a run needs of the target until that is open. */
export interface TargetKind<S extends Scenario = Scenario> {
  /** The schema of a whole scenario. It may depend on `target` as it was written, which has not been validated. */
  schemaFor(writtenTarget?: unknown): z.ZodType<S>;
  /** What to say of a key that only another kind of target takes. */
  readonly otherKindsKeyMessage: string;
  /** The keys whose values name files. */
  readonly fileKeys: readonly KeyPath[];
  /**
   * Everything that is wrong between the keys of a scenario. `isWritten` tells a key that the user wrote from a default.
   *
   * So that one wrong value hides no other problem, the scenario may hold stand-ins for values that could not be read:
   * empty text, and NaN for anything else. No problem is reported for a stand-in elsewhere than at its own path.
   */
  problems(scenario: S, isWritten: (path: KeyPath) => boolean): Problem[];
  /** The kinds of fault that the target takes, and the names of its parts. */
  faultCatalog(scenario: S): FaultCatalog;
  outline(scenario: S): TargetOutline;
  script(scenario: S): Promise<Script>;
  /** Reads all that `open` would and throws the same `UsageError`s, but starts and contacts nothing. */
  dryRun(scenario: S, context: Pick<TargetContext, 'file' | 'machine'>): Promise<void>;
  open(scenario: S, context: TargetContext): Promise<Target>;
}

/** A kind of target that is loaded only for a scenario that needs it. */
export interface TargetKindLoader {
  /** Whether `target`, as it was written, is meant to be of this kind. */
  claims(writtenTarget: unknown): boolean;
  load(): Promise<TargetKind>;
}

/** A scenario, and the kind of target that can read it. */
export interface TargetedScenario {
  readonly scenario: Scenario;
  readonly kind: TargetKind;
}

export interface ResolvedScenario extends TargetedScenario {
  /** JSON-safe, for the result: resolved, less its secrets, with functions as "[function]". */
  readonly shown: Result['scenario'];
  /** Scrubs secrets out of any text bound for a result, report, log or terminal. */
  readonly redact: Redact;
  /** What `redact` hides. Tokens join it as they are made. */
  readonly secrets: Secrets;
}

export interface TargetContext extends ResolvedScenario {
  /** Undefined for a scenario that was handed over as an object. */
  readonly file?: string | undefined;
  readonly runId: string;
  readonly machine: Result['machine'];
  readonly supervisor: Supervisor;
  readonly logDir: string;
  readonly flaw: string | undefined;
  /** Aborted when the user cuts the run short. */
  readonly signal?: AbortSignal | undefined;
  readonly instrument?: Instrument | undefined;
  /** Set in a probe. */
  readonly isTraced?: boolean | undefined;
  /** Set if the viewers run on other machines, where a name may have other addresses. */
  readonly lookUp?: LookUp | undefined;
  /** The target evicted a viewer of this group as too slow. `gateway` counts from 0. */
  onSlowDrop(group: string, gateway: number): void;
  /** One of the target's own processes recorded samples of these named checks. */
  onChecks?(checks: Readonly<Record<string, { samples: number; sum: number }>>): void;
}

/** A system that is ready for viewers. */
export interface Target extends TargetSetup, Pick<Plan, 'groups' | 'sequenced' | 'bodies' | 'code' | 'load'> {
  /** How the plan that is printed before a run refers to it. */
  readonly description: string;
  readonly planned: PlannedTarget;
  /** Whether it publishes by itself and has a log, of which `auditLoad` gives every event. */
  readonly logged?: boolean;
  onPublished(record: EventRecord): void;
  readonly amplification: AmplificationMeter | undefined;
  /** Its components whose CPU and memory can be read. */
  readonly processes: readonly TargetProcess[];
  /** What its components and proxies do that no fault told them to. */
  readonly record: PartsRecord;
  readonly versions?: Readonly<Record<string, string>>;
  /** Reads its log afresh and compares that with what it acknowledged. Gives the final state of the first topic. */
  auditLog?(startEpochMs: number): Promise<unknown>;
  /** The figures that it reports of itself. */
  system?(): Measurements['system'];
  close(): Promise<void>;
}

interface TargetProcess extends WatchedProcess {
  /** The HTTP origin of a process that serves `/metrics`. */
  readonly url: string | undefined;
}

/** Counts a target's inputs, and the messages that it sends for them. */
export interface AmplificationMeter {
  /** Just before the run. Throws a `StartError` if there is no way to count. */
  start?(): Promise<void>;
  /** After the drain. Gives each way in which the counts may be wrong. */
  finish?(): Promise<Doubt[]>;
  /** `spanMs` is how long the load has lasted. */
  figures(
    seen: Pick<Measurements, 'events' | 'requests' | 'deliveries'>,
    spanMs: number,
  ): Measurements['amplification'];
  close?(): void;
}
