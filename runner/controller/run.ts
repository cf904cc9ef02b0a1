import { messageOf, StartError } from '../../contract/errors.ts';
import type { Measurements, Result } from '../../contract/result.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { Fault } from '../../faults/fault.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import { cadenceOf, type Plan } from '../../loadgen/plan/plan.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import { Publishing } from '../../loadgen/publishing/publishing.ts';
import { RunClock } from '../../loadgen/run-clock.ts';
import { checkRecorder } from '../../loadgen/tally/checks.ts';
import { Tally } from '../../loadgen/tally/tally.ts';
import { Totals } from '../../loadgen/tally/totals.ts';
import type { FinalPicture, FromWorker, ViewerExample } from '../../loadgen/worker/messages.ts';
import { Doubts } from './doubts.ts';
import { describeExamples } from './examples.ts';
import { FaultRunner } from './fault-runner.ts';
import { type Conclusion, longestTurnMs, runConclusion, shortfalls } from './load-ending.ts';
import { RunEvents } from './run-events.ts';
import { auditStates, type TruthSource } from './state-audit.ts';
import { type WorkerLine, WorkerPool } from './worker-pool.ts';
import { WorkerVitals } from './worker-vitals.ts';

export interface RunSetup {
  readonly scenario: Pick<Scenario, 'windows' | 'generator'>;
  readonly plan: Plan;
  /** One for each of the target's URLs. */
  readonly gatewayNames: readonly string[];
  readonly workers: readonly WorkerLine[];
  readonly feed: Feed | undefined;
  readonly faults: readonly Fault[];
  readonly truth: TruthSource | undefined;
  /** Whether the target says which viewers it evicted, through `Run.tally`. */
  readonly reportsSlowDrops: boolean;
  /** Work that goes on beside the crowd, and that the drain waits for. */
  readonly sideTasks: readonly ((clock: RunClock) => Promise<void>)[];
  /** How far the workers' clocks may be from the controller's, where they are on other machines. */
  clockErrorMs?(): number;
  readonly conclude?: Conclusion | undefined;
  onPublished?(record: EventRecord): void;
}

const PREPARE_WITHIN_MS = 300_000;
const ANSWER_WITHIN_MS = 15_000;

/** Conducts one run: starts the workers, publishes, breaks things, drains, and settles the accounts. */
export class Run {
  readonly totals: Totals;
  /** For what the controller itself counts. */
  readonly tally = new Tally();
  /** Each way in which the load was not offered or not observed. */
  readonly problems: string[] = [];
  clock: RunClock | undefined;

  readonly #setup: RunSetup;
  readonly #stop = new AbortController();
  readonly #pool: WorkerPool;
  readonly #faults: FaultRunner;
  readonly #events: RunEvents;
  readonly #doubts: Doubts;
  readonly #vitals = new WorkerVitals();
  readonly #pictures: FinalPicture[] = [];
  readonly #notes: unknown[] = [];
  readonly #missing: ViewerExample[] = [];
  #wrong: ViewerExample[] = [];
  #stateFailure: string | undefined;

  constructor(setup: RunSetup) {
    const { plan, scenario, gatewayNames } = setup;
    const can = {
      sequences: true,
      publishes: plan.publisher !== undefined,
      switches: plan.groups.some(({ switchEvery }) => switchEvery !== undefined),
      gaps: plan.target.snapshot !== undefined,
      slowDrops: setup.reportsSlowDrops,
      silences: plan.target.maxSilence !== undefined,
      requests: [...(plan.load?.requests ?? []), ...plan.groups.flatMap(({ writes = [] }) => writes)].map(
        ({ name }) => name,
      ),
      checks: plan.load?.checks,
    };
    this.#setup = setup;
    this.totals = new Totals({
      plan,
      gatewayNames,
      windows: scenario.windows,
      hasFaults: setup.faults.length > 0,
      can,
    });
    this.#doubts = new Doubts(plan, this.totals, scenario.generator.maxLag);
    this.#faults = new FaultRunner(setup.faults);
    this.#pool = new WorkerPool(setup.workers, {
      message: (worker, message) => this.#hear(worker, message),
      lost: (worker, how) => this.#lose(worker, how),
    });
    this.#events = new RunEvents({
      plan,
      tally: this.tally,
      working: () => this.#pool.working,
      send: (news) => this.#pool.broadcast({ type: 'news', news }),
      sighted: (record) => this.#doubts.sighted(record),
    });
  }

  get nowMs(): number {
    return this.clock?.now() ?? 0;
  }

  get isStopped(): boolean {
    return this.#stop.signal.aborted;
  }

  /** Cuts the run short. `execute` then heals the faults and settles what it can. */
  stop(problem: string): void {
    if (!this.isStopped) this.problems.push(problem);
    this.#stop.abort();
  }

  async execute(): Promise<void> {
    const { plan, scenario } = this.#setup;
    const pool = this.#pool;
    const isStopped = new Promise((resolve) => this.#stop.signal.addEventListener('abort', resolve));
    const prepared = pool.ask((worker) => ({ type: 'plan', plan, worker }), 'ready', PREPARE_WITHIN_MS);
    if (!this.isStopped) await Promise.race([prepared, isStopped]);
    if (this.problems.length > 0) throw new StartError(this.problems[0]);

    const clock = new RunClock(this.#stop.signal);
    this.clock = clock;
    pool.broadcast({ type: 'start', atMachineMs: clock.startMachineMs, atEpochMs: clock.startEpochMs });
    const beat = setInterval(() => this.#beat(), cadenceOf(plan).newsMs);
    const patienceMs = ANSWER_WITHIN_MS + 2 * scenario.generator.maxLag;
    const healed = this.#break(clock);
    try {
      await Promise.all([
        clock.until(plan.durationMs),
        this.#publish(clock),
        healed,
        ...this.#setup.sideTasks.map((task) => task(clock)),
      ]);
      if (plan.load && !clock.isStopped) await this.#finishLoad(clock, patienceMs);
      if (!clock.isStopped) {
        if (plan.origin !== 'sightings') this.#events.relay.seal();
        await Promise.race([
          pool.ask(() => ({ type: 'drain' }), 'drained', plan.drainMs + plan.joinTimeoutMs + patienceMs),
          clock.stopped,
        ]);
      }
      const interrupted = clock.isStopped;
      await pool.ask(() => ({ type: 'flush' }), 'flushed', patienceMs);
      this.#beat();
      clearInterval(beat);
      await pool.ask(() => ({ type: 'settle', interrupted }), 'settled', patienceMs);
      this.#events.countSilences();
      if (!interrupted) await this.#audit();
    } catch (error) {
      // Even a crash of ours must not leave the user's system broken.
      this.#stop.abort();
      await healed;
      throw error;
    } finally {
      clearInterval(beat);
    }
  }

  /** The figures so far. It may be called while the run goes on. */
  measure(): Omit<Measurements, 'system' | 'amplification' | 'httpLoad'> {
    this.totals.add(this.tally.take());
    const tallied = this.totals.tallied(this.#events.measurable);
    const lag = this.totals.all.latency('lag');
    const faults = this.#faults.records;
    const recoveryTimes = faults.flatMap(({ recoveryTime }) => recoveryTime ?? []);
    return {
      ...tallied,
      faults,
      recoveryTime: recoveryTimes.length > 0 ? Math.max(...recoveryTimes) : null,
      generator: {
        lag,
        cpuSeconds: this.#vitals.cpuSeconds,
        peakMemoryBytes: this.#vitals.peakMemoryBytes,
        saturated: (lag.max ?? 0) > this.#setup.scenario.generator.maxLag,
        workers: this.#setup.workers.length,
        clockError: this.#vitals.clockErrorMs + (this.#setup.clockErrorMs?.() ?? 0),
        publishQueue: this.#events.publishing?.longestOwnWaitMs ?? null,
        problems: [
          ...this.problems,
          ...this.#doubts.list(this.nowMs, tallied.undisturbed.events.unknown ?? 0, this.#events),
        ],
      },
    };
  }

  details(): Pick<Result, 'causes' | 'examples' | 'timeline'> {
    const { totals } = this;
    return {
      causes: {
        connectFailures: totals.causes('connectFailures'),
        disconnects: totals.causes('disconnects'),
        snapshotFailures: totals.causes('snapshotFailures'),
        publishFailures: totals.causes('publishFailures'),
        requestFailures: totals.causes('requestFailures'),
      },
      examples: describeExamples(this.#setup, this.#wrong, this.#missing),
      timeline: totals.timeline.toResult(),
    };
  }

  async #publish(clock: RunClock): Promise<void> {
    const { feed, plan, onPublished } = this.#setup;
    if (feed === undefined) return;
    const giveUpAtMs = plan.durationMs + Math.max(plan.drainMs, 1000);
    this.#events.publishing = new Publishing(feed, clock, this.tally, giveUpAtMs, (record) => {
      this.#events.relay.tell(record);
      if (!record.certain) {
        // Merged now, so that the totals put it on the same side of a fault as the doubts do.
        this.totals.add(this.tally.take());
        this.#doubts.unknownPublish(record);
      }
      if (record.tag !== undefined) this.totals.timeline.mark(record.dueAtMs, record.tag);
      onPublished?.(record);
    });
    await this.#events.publishing.run();
  }

  async #finishLoad(clock: RunClock, patienceMs: number): Promise<void> {
    const { plan, conclude } = this.#setup;
    const finished = this.#pool.ask(() => ({ type: 'finishLoad' }), 'loadFinished', longestTurnMs(plan) + patienceMs);
    await Promise.race([finished, clock.stopped]);
    if (clock.isStopped) return;
    this.problems.push(...shortfalls(plan, this.totals.all.counts));
    if (conclude === undefined) return;
    // With a worker's notes missing, an audit would find more in the target than was sent, and blame the target.
    const isWhole = this.#notes.length === plan.workers;
    const record = isWhole ? checkRecorder(plan.load?.checks ?? {}, () => this.tally.at(this.nowMs)) : () => undefined;
    try {
      const logged = await runConclusion(conclude, { notes: this.#notes, record, drainMs: plan.drainMs }, clock);
      for (const event of logged) this.#events.relay.sight(event);
    } catch (error) {
      this.problems.push(`The audit could not be made: ${messageOf(error)}.`);
    }
  }

  #break(clock: RunClock): Promise<void> {
    return this.#faults.run(clock, this.#stop.signal, {
      begins: (disturbance) => {
        this.totals.add(this.tally.take());
        this.totals.disturbances.push(disturbance);
        this.#pool.broadcast({ type: 'faultBegins' });
      },
      healed: (fault, beganAtMs, endedAtMs) => {
        this.#events.relay.flush();
        this.#pool.broadcast({ type: 'faultHealed', fault, beganAtMs, endedAtMs });
      },
    });
  }

  #beat(): void {
    this.#events.beat();
    this.totals.add(this.tally.take());
    this.totals.attend(this.nowMs, this.#vitals.sample());
  }

  #hear(worker: number, message: FromWorker): void {
    switch (message.type) {
      case 'ready':
        for (const [group, count] of message.planned.entries()) this.totals.planned[group]! += count;
        break;
      case 'tick':
        this.#vitals.heard(worker, message.tick);
        this.totals.add(message.tick.cells);
        this.#events.ticked(worker, message.tick);
        break;
      case 'written':
        this.#events.written(worker, message.written);
        break;
      case 'loadFinished':
        this.#notes.push(message.notes);
        break;
      case 'recovery':
        this.#faults.recovered(worker, message.recovery, this.#pool.working, this.nowMs);
        break;
      case 'settled':
        for (const picture of message.pictures) this.#pictures.push(picture);
        this.#missing.push(...message.examples);
        this.#events.settled(message.silentTopics);
        this.#stateFailure ??= message.stateFailure;
    }
  }

  #lose(worker: number, how: string): void {
    this.#vitals.lost(worker);
    const name = `Worker ${worker + 1}`;
    this.problems.push(
      this.clock === undefined
        ? `${name} could not start: ${how}`
        : `${name} was lost (${how}), so its viewers are not accounted for. See its log beside the result.`,
    );
    if (this.#pool.working.length === 0) this.#stop.abort();
  }

  async #audit(): Promise<void> {
    const { truth } = this.#setup;
    if (truth === undefined) return;
    if (this.#stateFailure !== undefined)
      this.problems.push(
        `The scenario's ${this.#stateFailure}. The viewers that it failed for have no picture to check.`,
      );
    try {
      this.#wrong = await auditStates(this.#pictures, truth, this.tally, this.nowMs);
    } catch (error) {
      this.problems.push(`The right final state could not be had, so no viewer's was checked: ${messageOf(error)}`);
    }
  }
}
