import type { Doubt } from '../../contract/doubt.ts';
import type { Measurements, Result } from '../../contract/result.ts';
import type { ComponentReport } from '../../contract/stack.ts';
import type { Fault } from '../../faults/fault.ts';
import type { BodyShape } from '../../loadgen/ledger/body-shape.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import type { CodeReference, PlannedGroup, PlannedLoad, PlannedTarget } from '../../loadgen/plan/plan.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import type { Conclusion } from '../controller/load-ending.ts';
import type { TruthSource } from '../controller/state-audit.ts';
import type { Prompter } from '../probe/prompter.ts';
import type { Supervisor } from '../processes/supervisor.ts';
import type { Instrument } from '../profiling/instrument.ts';
import type { ResolvedScenario } from '../scenario-file/load.ts';

export interface TargetContext extends ResolvedScenario {
  /** Undefined for a scenario that was handed over as an object. */
  readonly file?: string | undefined;
  readonly runId: string;
  readonly machine: Result['machine'];
  readonly supervisor: Supervisor;
  readonly logDir: string;
  readonly flaw: string | undefined;
  readonly instrument?: Instrument | undefined;
  /** The target evicted a viewer of this group as too slow. `gateway` counts from 0. */
  onSlowDrop(group: string, gateway: number): void;
  /** A service of the bundled system recorded samples of its workload's checks. */
  onChecks?(checks: NonNullable<ComponentReport['checks']>): void;
}

/** A system that is ready for a crowd: the user's own, or the bundled one behind the same seams. */
export interface Target {
  readonly planned: PlannedTarget;
  readonly groups: readonly PlannedGroup[];
  readonly sequenced: boolean;
  readonly bodies: readonly BodyShape[];
  readonly code: CodeReference | undefined;
  /** One for each URL. */
  readonly gatewayNames: readonly string[];
  readonly feed: Feed | undefined;
  readonly faults: readonly Fault[];
  readonly truth: TruthSource | undefined;
  readonly load?: PlannedLoad | undefined;
  /** Whether it publishes by itself and has a log, of which `conclude` gives every event. */
  readonly logged?: boolean;
  /** For a probe, which runs no load, where the target publishes only when requests come. */
  prompter?(): Promise<Prompter>;
  readonly conclude?: Conclusion | undefined;
  onPublished(record: EventRecord): void;
  readonly amplification: AmplificationMeter | undefined;
  /** Set for the bundled system, which can be seen from the inside too. */
  readonly bundled: BundledView | undefined;
  close(): Promise<void>;
}

export interface BundledView {
  readonly designViewers: number;
  readonly versions: Readonly<Record<string, string>>;
  /** Those that serve metrics have a URL. */
  readonly processes: readonly { readonly name: string; readonly url: string | undefined; pid(): number | undefined }[];
  /** Reads the log afresh and checks it against what the engine acknowledged. Gives the first topic's fold. */
  audit(startEpochMs: number): Promise<unknown>;
  system(): Measurements['system'];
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

/** How the bundled system is given work and is checked, which depends on the kind of its workload. */
export interface StackWork
  extends Pick<
      Target,
      'feed' | 'bodies' | 'truth' | 'load' | 'logged' | 'prompter' | 'conclude' | 'onPublished' | 'close'
    >,
    Pick<BundledView, 'audit'> {
  logMismatches(): number | null;
}
