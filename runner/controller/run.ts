import { once } from 'node:events';
import { COUNTED_DOUBTS, type Doubt, type FailedStepKind } from '../../contract/doubt.ts';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { Measurements, Result } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { Fault } from '../../faults/fault.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import { cadenceOf, type Plan } from '../../loadgen/plan/plan.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import { RunClock } from '../../loadgen/run-clock.ts';
import { corruptionIn } from '../../loadgen/tally/corruption.ts';
import { type Counter, Tally } from '../../loadgen/tally/tally.ts';
import { type Disturbance, type EndpointLayout, type Tallied, Totals } from '../../loadgen/tally/totals.ts';
import type { Behind, FromWorker, ViewerExample } from '../../loadgen/worker/messages.ts';
import { stateDoubt } from '../../reports/doubts.ts';
import { describeExamples } from './examples.ts';
import { faultsPart } from './fault-runner.ts';
import { type LoadAudit, loadEndingPart } from './load-ending.ts';
import type { DoubtSink, RunPart, WatchedProcess } from './part.ts';
import { publishingPart } from './publishing-part.ts';
import type { RunCore } from './run-core.ts';
import { RunEvents } from './run-events.ts';
import { stateAuditPart, type TruthSource } from './state-audit.ts';
import { TopicTotals } from './topic-figures.ts';
import { type WorkerLine, WorkerPool } from './worker-pool.ts';
import { WorkerVitals } from './worker-vitals.ts';

/** What a run takes from its target. */
export interface TargetSetup extends EndpointLayout {
  /** One for each of the target's URLs. */
  readonly gatewayNames: readonly string[];
  readonly feed: Feed | undefined;
  readonly faults: readonly Fault[];
  readonly truth: TruthSource | undefined;
  /** Whether the target says which viewers it evicted. If it does not, an eviction looks like any other disconnect. */
  readonly reportsSlowDrops: boolean;
  readonly auditLoad?: LoadAudit | undefined;
  onPublished?(record: EventRecord): void;
}

export interface RunSetup extends TargetSetup {
  readonly scenario: Pick<Scenario, 'windows' | 'generator'>;
  readonly plan: Plan;
  readonly workers: readonly WorkerLine[];
  readonly redact?: ((text: string) => string) | undefined;
  /** How far the workers' clocks may be from the controller's, where they are on other machines. */
  clockErrorMs?(): number;
}

const PREPARE_WITHIN_MS = 300_000;
const ANSWER_WITHIN_MS = 15_000;
/** The figures of the parts that a run may not have. */
const UNMEASURED: Omit<Measurements, keyof Tallied | 'generator'> = {
  faults: [],
  failoverTime: null,
  recoveryTime: null,
  system: { peakUnreadBytes: null, foldDivergences: null, logMismatches: null, crashes: null },
  components: {},
  amplification: null,
  httpLoad: null,
};

/** Takes the workers and the parts through one run, and keeps its totals and doubts. */
export class Run implements DoubtSink {
  readonly #setup: RunSetup;
  readonly #totals: Totals;
  readonly #tally = new Tally();
  readonly #doubts: Doubt[] = [];
  readonly #parts: RunPart[];
  readonly #stop = new AbortController();
  readonly #pool: WorkerPool;
  readonly #events: RunEvents;
  readonly #vitals = new WorkerVitals();
  readonly #patienceMs: number;
  readonly #missing: ViewerExample[] = [];
  readonly #topics = new TopicTotals();
  #wrong: ViewerExample[] = [];
  #clock: RunClock | undefined;
  #isInterrupted = false;
  #isSettled = false;
  #proxyLagMs: number | null = null;

  constructor(setup: RunSetup) {
    const { plan, scenario, gatewayNames, endpoints, addressesLeftOut, redact } = setup;
    const can = {
      sequences: true,
      publishes: plan.publisher !== undefined,
      switches: plan.groups.some(({ switchEvery }) => switchEvery !== undefined),
      gaps: plan.target.snapshot !== undefined,
      slowDrops: setup.reportsSlowDrops,
      silences: plan.target.maxSilence !== undefined,
      requests: [
        ...(plan.target.steps ?? []),
        ...(plan.load?.requests ?? []),
        ...plan.groups.flatMap(({ writes = [] }) => writes),
      ].map(({ name }) => name),
      checks: plan.load?.checks,
    };
    this.#setup = setup;
    this.#patienceMs = ANSWER_WITHIN_MS + 2 * scenario.generator.maxLag;
    const { windows } = scenario;
    const hasFaults = setup.faults.length > 0;
    this.#totals = new Totals({ plan, gatewayNames, endpoints, addressesLeftOut, windows, hasFaults, can, redact });
    this.#pool = new WorkerPool(setup.workers, {
      message: (worker, message) => this.#hear(worker, message),
      lost: (worker, how) => this.#lose(worker, how),
    });
    const shared = { plan, run: this, tally: this.#tally, pool: this.#pool };
    this.#events = new RunEvents(shared);
    const core: RunCore = { ...shared, totals: this.#totals, events: this.#events, merge: () => this.#merge() };
    this.#parts = [
      faultsPart(core, setup.faults, this.#stop.signal),
      publishingPart(core, setup, scenario.generator.maxLag),
      this.#events,
      loadEndingPart(core, setup.auditLoad, this.#patienceMs),
      stateAuditPart(core, setup.truth, (pictures) => {
        this.#wrong = pictures.flatMap(({ examples }) => examples);
        for (const { topic, viewers } of pictures) this.#topics.count(topic, 'wrongState', viewers);
      }),
    ];
  }

  get nowMs(): number {
    return this.#clock?.now() ?? 0;
  }

  /** Undefined until the load has begun. */
  get startEpochMs(): number | undefined {
    return this.#clock?.startEpochMs;
  }

  get isStopped(): boolean {
    return this.#stop.signal.aborted;
  }

  get isInterrupted(): boolean {
    return this.#isInterrupted;
  }

  get totals(): Readonly<Pick<Totals, 'all' | 'groups' | 'gateways' | 'connected' | 'timeline' | 'encodedHistograms'>> {
    return this.#totals;
  }

  /** The viewers that are behind now, by group. It is empty while that is not known. */
  get behind(): readonly Behind[] {
    return this.#vitals.behind;
  }

  /** The deliveries so far that were corrupted. */
  get corrupted(): number {
    const { wasReturned } = this.#events.measurable;
    return wasReturned ? corruptionIn(this.#totals.all.counts.all, wasReturned).total : 0;
  }

  /** The processes of the parts that have been added so far. */
  get processes(): WatchedProcess[] {
    return this.#parts.flatMap(({ processes = [] }) => processes);
  }

  /** Parts must be added before `execute`. Whoever adds one closes it. */
  add(part: RunPart): void {
    this.#parts.push(part);
  }

  /** Counts something that the target has just reported. */
  count(counter: Counter, weight: number, cohort?: number): void {
    this.#tally.at(this.nowMs, cohort).count(counter, weight);
  }

  /** A proxy has just been too busy to pass anything on for this long. */
  proxyLagged(lagMs: number): void {
    if (this.#clock === undefined || this.#isSettled) return;
    this.#proxyLagMs = Math.max(this.#proxyLagMs ?? 0, Math.ceil(lagMs * 10) / 10);
    this.#tally.at(Math.max(0, this.nowMs)).sample('lag', lagMs, 0, 1);
  }

  /** A fault begins. What has been counted until now stays outside it. */
  disturb(disturbance: Disturbance): void {
    this.#merge();
    this.#totals.disturb(disturbance);
  }

  doubt(...doubts: readonly Doubt[]): void {
    this.#doubts.push(...doubts);
  }

  doubtOnError(kind: FailedStepKind): (error: unknown) => undefined {
    return (error) => void this.doubt({ kind, error: messageOf(error) });
  }

  /** Cuts the run short, unless it has been already. `execute` then heals the faults and settles what it can. */
  stop(why: Doubt): void {
    if (this.#stop.signal.aborted) return;
    this.#isInterrupted = why.kind === 'interrupted';
    this.doubt(why);
    this.#stop.abort();
  }

  /** Gives how long the run took, with the drain and the audits. Throws a `StartError` if the load never began. */
  async execute(): Promise<number> {
    const clock = await this.#start();
    const beat = setInterval(() => this.#beat(), cadenceOf(this.#setup.plan).newsMs);
    const loads = this.#parts.map((part) => part.load?.(clock));
    const leader = this.#parts.find(({ lead }) => lead !== undefined);
    const led = leader?.lead?.(clock, (span) => this.#pool.broadcast({ type: 'loadSpan', span }));
    try {
      await Promise.all([led ?? clock.until(this.#setup.plan.durationMs), ...loads]);
      for (const part of this.#parts) if (!clock.isStopped) await part.afterLoad?.(clock);
      if (!clock.isStopped) await Promise.race([this.#drain(), clock.stopped]);
      const interrupted = clock.isStopped;
      await this.#pool.ask(() => ({ type: 'flush' }), 'flushed', this.#patienceMs);
      this.#beat();
      clearInterval(beat);
      await this.#pool.ask(() => ({ type: 'settle', interrupted }), 'settled', this.#patienceMs);
      this.#events.countSilences();
      if (!interrupted) for (const part of this.#parts) await part.audit?.();
    } catch (error) {
      // Even a crash of ours must not leave the user's system broken, so the faults get the time to heal.
      this.#stop.abort();
      await Promise.allSettled(loads);
      throw error;
    } finally {
      clearInterval(beat);
    }
    const elapsedMs = this.nowMs;
    this.#isSettled = true;
    for (const part of this.#parts.toReversed()) await part.finish?.();
    return elapsedMs;
  }

  /** The figures and the doubts so far. It may be called while the run goes on. */
  measure(): Measurements & Pick<Result, 'doubts'> {
    this.#merge();
    const tallied = this.#totals.tallied(this.#events.measurable);
    const lag = this.#totals.all.latency('lag');
    const ofParts = this.#parts.flatMap((part) => part.doubts?.(tallied) ?? []);
    const counted = COUNTED_DOUBTS.flatMap((kind) =>
      Object.entries(this.#totals.causes(kind)).map(([detail, count]) => ({ kind, detail, count })),
    );
    const doubts = [...this.#doubts, ...counted, ...ofParts].map(stateDoubt);
    return {
      ...tallied,
      ...this.#parts.reduce((figures, part) => Object.assign(figures, part.figures?.(tallied)), { ...UNMEASURED }),
      generator: {
        lag,
        cpuSeconds: this.#parts.reduce(
          (sum, part) => sum + (part.generatorCpuSeconds?.() ?? 0),
          this.#vitals.cpuSeconds,
        ),
        peakMemoryBytes: this.#vitals.peakMemoryBytes,
        saturated: (lag.max ?? 0) > this.#setup.scenario.generator.maxLag,
        workers: this.#setup.workers.length,
        clockError: this.#vitals.clockErrorMs + (this.#setup.clockErrorMs?.() ?? 0),
        publishQueue: this.#events.publishing?.longestOwnWaitMs ?? null,
        proxyLag: this.#proxyLagMs,
        sockets: this.#vitals.sockets,
        socketsNote: this.#vitals.socketsNote,
        problems: doubts.map(({ text }) => text),
      },
      doubts,
    };
  }

  details(): Pick<Result, 'causes' | 'examples' | 'topics' | 'moments' | 'timeline'> {
    const totals = this.#totals;
    const { wasReturned } = this.#events.measurable;
    return {
      causes: {
        connectFailures: totals.causes('connectFailures'),
        disconnects: totals.causes('disconnects'),
        snapshotFailures: totals.causes('snapshotFailures'),
        publishFailures: totals.causes('publishFailures'),
        requestFailures: totals.causes('requestFailures'),
        passedOver: totals.causes('passedOver'),
        corruptions: totals.causes('corruptions'),
        breaches: totals.causes('breaches'),
      },
      examples: describeExamples({ ...this.#setup, wasReturned, show: totals.showCause }, this.#wrong, this.#missing),
      topics: this.#topics.toResult(this.#setup.plan, wasReturned),
      moments: totals.moments(),
      timeline: totals.timeline.toResult(),
    };
  }

  async #start(): Promise<RunClock> {
    const { plan } = this.#setup;
    const { signal } = this.#stop;
    const prepared = this.#pool.ask((worker) => ({ type: 'plan', plan, worker }), 'ready', PREPARE_WITHIN_MS);
    if (!signal.aborted) await Promise.race([prepared, once(signal, 'abort')]);
    const [first] = this.#doubts;
    if (first?.kind === 'workerLost') throw new StartError(`Worker ${first.worker + 1} could not start: ${first.how}`);
    if (first !== undefined) throw new StartError(stateDoubt(first).text);
    this.#clock = new RunClock(signal);
    const { startMachineMs, startEpochMs } = this.#clock;
    this.#pool.broadcast({ type: 'start', atMachineMs: startMachineMs, atEpochMs: startEpochMs });
    return this.#clock;
  }

  #drain(): Promise<void> {
    const { origin, drainMs, joinTimeoutMs } = this.#setup.plan;
    if (origin !== 'sightings') this.#events.relay.seal();
    return this.#pool.ask(() => ({ type: 'drain' }), 'drained', drainMs + joinTimeoutMs + this.#patienceMs);
  }

  #merge(): void {
    this.#totals.add(this.#tally.take());
  }

  #beat(): void {
    this.#events.beat();
    this.#merge();
    this.#totals.recordConnected(this.nowMs, this.#vitals.sample());
  }

  #hear(worker: number, message: FromWorker): void {
    if (message.type === 'ready') {
      this.#vitals.ready(message);
      for (const [group, count] of message.planned.entries()) this.#totals.planned[group]! += count;
    } else if (message.type === 'tick') {
      this.#vitals.heard(worker, message.tick);
      this.#totals.add(message.tick.cells);
    } else if (message.type === 'settled') {
      this.#missing.push(...message.examples);
      this.#topics.add(message.topics);
    }
    for (const part of this.#parts) part.hear?.(worker, message);
  }

  #lose(worker: number, how: string): void {
    this.#vitals.lost(worker);
    this.doubt({ kind: 'workerLost', worker, how });
    if (this.#pool.working.length === 0) this.#stop.abort();
  }
}
