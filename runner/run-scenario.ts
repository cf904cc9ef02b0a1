import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { messageOf, UsageError } from '../contract/errors.ts';
import { type Measurements, RESULT_FORMAT_VERSION, type Result } from '../contract/result.ts';
import { launchesStack, usesStack } from '../contract/scenario.ts';
import { cohortOf, type Plan } from '../loadgen/plan/plan.ts';
import type { RunClock } from '../loadgen/run-clock.ts';
import { countCheck } from '../loadgen/tally/checks.ts';
import { judge } from '../reports/verdict.ts';
import { Run } from './controller/run.ts';
import { type Defer, withDisposers } from './disposers.ts';
import { startHttpLoad } from './http-load/start.ts';
import { describeMachine } from './machine/machine.ts';
import { guardMemory } from './machine/memory-guard.ts';
import { watchResources } from './machine/resource-watch.ts';
import { VERSION } from './package-root.ts';
import { planOf } from './plan-of.ts';
import { Supervisor } from './processes/supervisor.ts';
import type { Instrument } from './profiling/instrument.ts';
import type { ResolvedScenario } from './scenario-file/load.ts';
import { redacted } from './secrets/redacted.ts';
import { redactError } from './secrets/secrets.ts';
import type { Target, TargetContext } from './targets/target.ts';
import { localWorkers, type WorkerSource } from './workers/worker-set.ts';

export type RunnableScenario = ResolvedScenario & { readonly file?: string };

/** A run in progress, for whatever shows or serves it. */
export interface LiveRun {
  readonly loaded: RunnableScenario;
  readonly plan: Plan;
  readonly target: Target;
  readonly run: Run;
  /** The figures so far. */
  measure(): Measurements;
}

/** Starts when the target is up. The function that it gives is called with the result, or with none if there is none. */
export type RunWatcher = (live: LiveRun) => Promise<(result: Result | undefined) => void | Promise<void>>;

export interface RunOptions {
  /** Component and worker logs go in `logs/` below it. */
  readonly outDir: string;
  readonly flaw?: string | undefined;
  /** Cuts the run short. It then gives a partial result, which is never a pass. */
  readonly signal?: AbortSignal | undefined;
  readonly instrument?: Instrument | undefined;
  /** Where the workers run. On this machine by default. */
  readonly workers?: WorkerSource | undefined;
  readonly watchers?: readonly RunWatcher[] | undefined;
}

const NO_SYSTEM: Measurements['system'] = {
  peakUnreadBytes: null,
  foldDivergences: null,
  logMismatches: null,
  crashes: null,
};
const CROWDED_WORKERS_PER_CORE = 4;
const INTERRUPTED = 'The run was interrupted, so this is a partial result.';

export function newRunId(): string {
  return randomBytes(4).toString('hex');
}

export async function openTarget(context: TargetContext): Promise<Target> {
  const { scenario } = context;
  if (usesStack(scenario)) return (await import('../stack/target/stack-target.ts')).startStackTarget(scenario, context);
  if (context.flaw !== undefined) throw new UsageError('--flaw needs a scenario whose target is the bundled system.');
  return (await import('./targets/own-target.ts')).openOwnTarget(scenario, context);
}

/** Runs a scenario from start to verdict, and leaves nothing running. */
export async function runScenario(loaded: RunnableScenario, options: RunOptions): Promise<Result> {
  try {
    return await withDisposers((defer) => conduct(loaded, options, defer), loaded.redact);
  } catch (error) {
    redactError(error, loaded.redact);
    throw error;
  }
}

async function conduct(loaded: RunnableScenario, options: RunOptions, defer: Defer): Promise<Result> {
  const { scenario, redact } = loaded;
  const machine = describeMachine();

  const supervisor = new Supervisor();
  defer(() => supervisor.close());
  const logDir = join(options.outDir, 'logs');
  let live: LiveRun | undefined;
  let result: Result | undefined;
  const context: TargetContext = {
    ...loaded,
    runId: newRunId(),
    machine,
    supervisor,
    logDir,
    flaw: options.flaw,
    instrument: options.instrument,
    onSlowDrop(name, gateway) {
      const group = scenario.viewers.findIndex((candidate) => candidate.name === name);
      if (live !== undefined && group >= 0)
        live.run.tally.at(live.run.nowMs, cohortOf(live.plan, group, gateway)).count('slowDrops', 1);
    },
    onChecks(checks) {
      if (live === undefined) return;
      const { run, plan } = live;
      const cell = run.tally.at(run.nowMs);
      try {
        for (const [name, { samples, sum }] of Object.entries(checks))
          countCheck(plan.load?.checks ?? {}, cell, name, samples, sum);
      } catch (error) {
        cell.count(`cause:loadProblems:A service's checks were not counted, because ${messageOf(error)}`, 1);
      }
    },
  };
  const interrupt = (): void => live?.run.stop(INTERRUPTED);
  options.signal?.addEventListener('abort', interrupt);
  defer(() => options.signal?.removeEventListener('abort', interrupt));

  const workerSet = await (options.workers ?? localWorkers)(context);
  defer(() => workerSet.close?.());
  const { workers, agents } = workerSet;
  for (const worker of workers)
    worker.onMessage((message) => message.type === 'tokensMade' && loaded.secrets.addTokenPrints(message.prints));
  const openFiles = Math.min(machine.openFiles, workerSet.openFiles);
  const target = await openTarget({ ...context, machine: { ...machine, openFiles } });
  const { bundled, amplification } = target;
  let targetClosed: Promise<void> | undefined;
  defer(() => targetClosed ?? target.close());
  defer(() => amplification?.close?.());
  if (scenario.faults.some(({ run, http }) => run ?? http)) await supervisor.faultWarden.start();
  const crowded = options.workers === undefined && workers.length > CROWDED_WORKERS_PER_CORE * machine.cores;
  const plan: Plan = { ...planOf(context, target), workers: workers.length, crowded };
  const httpLoad = scenario.httpLoad && (await startHttpLoad(scenario.httpLoad, plan, supervisor));
  const offerHttpLoad = async (clock: RunClock): Promise<void> => {
    run.problems.push(...((await httpLoad?.run(clock)) ?? []));
  };
  const run: Run = new Run({
    ...target,
    scenario,
    plan,
    workers,
    reportsSlowDrops: launchesStack(scenario),
    clockErrorMs: () => Math.max(0, ...agents().map(({ clockError }) => clockError)),
    sideTasks: [offerHttpLoad],
  });
  const measure = (): Measurements => {
    const seen = run.measure();
    return {
      ...seen,
      system: bundled?.system() ?? NO_SYSTEM,
      amplification: amplification?.figures(seen, Math.min(run.nowMs, plan.durationMs)) ?? null,
      httpLoad: httpLoad?.figures() ?? null,
    };
  };
  live = { loaded, plan, target, run, measure };
  await workerSet.prepare?.(plan, run);
  if (options.signal?.aborted) interrupt();
  for (const watcher of options.watchers ?? []) {
    const finish = await watcher(live);
    defer(() => finish(result));
  }
  const generator = [{ pid: () => process.pid }, ...workers, ...(httpLoad ? [httpLoad] : [])].map(({ pid }) => ({
    name: 'generator',
    pid,
  }));
  const resources = watchResources(run, [...generator, ...(bundled?.processes ?? [])]);
  defer(resources.stop);
  defer(guardMemory(run, machine.memoryBytes, resources.usedBytes));

  await amplification?.start?.();
  await run.execute();
  const elapsed = Math.round(run.nowMs);
  // What was measured is kept whatever fails from here on.
  const noteThat =
    (what: string) =>
    (error: unknown): void =>
      void run.problems.push(`${what}: ${messageOf(error)}.`);
  run.problems.push(...((await amplification?.finish?.().catch(noteThat('The inputs could not be counted'))) ?? []));
  await workerSet.finish?.().catch(noteThat("The agents' clocks could not be read again"));
  const startEpochMs = run.clock?.startEpochMs ?? 0;
  const finalState = await bundled
    ?.audit(startEpochMs)
    .catch(noteThat("The engine's log could not be read to check it"));
  // The components' last reports come as they close.
  targetClosed = target.close().catch(noteThat('The target could not be closed'));
  await targetClosed;
  const measurements = redacted(measure(), redact);
  result = {
    formatVersion: RESULT_FORMAT_VERSION,
    mode: 'measured',
    ...judge(measurements, scenario.budgets),
    ...measurements,
    finalState: finalState ?? null,
    ...redacted(run.details(), redact),
    histograms: run.totals.encodedHistograms(),
    run: {
      id: context.runId,
      startedAt: new Date(startEpochMs).toISOString(),
      elapsed,
      interrupted: run.problems.includes(INTERRUPTED),
      flaw: options.flaw ?? null,
      designViewers: bundled?.designViewers ?? null,
      profile: null,
    },
    scenario: loaded.shown,
    machine,
    agents: agents(),
    versions: { grandstand: VERSION, node: process.versions.node, ...bundled?.versions },
  };
  return result;
}
