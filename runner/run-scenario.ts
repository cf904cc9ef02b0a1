import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { messageOf } from '../contract/errors.ts';
import { RESULT_FORMAT_VERSION, type Result } from '../contract/result.ts';
import { hasSteps } from '../faults/table.ts';
import { cohortOf, hasViewerAuthors, type Plan } from '../loadgen/plan/plan.ts';
import type { Feed } from '../loadgen/publishing/feed.ts';
import { countCheck } from '../loadgen/tally/checks.ts';
import { judge } from '../reports/verdict.ts';
import { Run } from './controller/run.ts';
import { type Defer, withDisposers } from './disposers.ts';
import { httpLoadPart } from './http-load/http-load.ts';
import type { LiveRun, PartStarter, RunnableScenario } from './live-run.ts';
import { describeMachine } from './machine/machine.ts';
import { sourceAddressesFor } from './machine/source-addresses.ts';
import { VERSION } from './package-root.ts';
import { Supervisor } from './processes/supervisor.ts';
import type { Instrument } from './profiling/instrument.ts';
import { resourcesPart } from './resources/resource-watch.ts';
import { redacted } from './secrets/redacted.ts';
import { redactError } from './secrets/secrets.ts';
import { amplificationPart } from './targets/amplification.ts';
import type { Target, TargetContext } from './targets/target.ts';
import { localWorkers, type WorkerSource } from './workers/worker-set.ts';

export interface RunOptions {
  /** Component and worker logs go in `logs/` below it. */
  readonly outDir: string;
  readonly flaw?: string | undefined;
  /** Cuts the run short. It then gives a partial result, which is never a pass. */
  readonly signal?: AbortSignal | undefined;
  readonly instrument?: Instrument | undefined;
  /** Where the workers run. On this machine by default. */
  readonly workers?: WorkerSource | undefined;
  /** The caller's own parts, such as one that shows progress. */
  readonly watchers?: readonly PartStarter[] | undefined;
  /** Makes it a traced run, in which one of the `watchers` must `lead`. */
  readonly tracer?: { wrapFeed(feed: Feed): Feed } | undefined;
}

const CROWDED_WORKERS_PER_CORE = 4;

export function newRunId(): string {
  return randomBytes(4).toString('hex');
}

function planOf(context: TargetContext, target: Target): Omit<Plan, 'workers'> {
  const { scenario, runId, machine } = context;
  const { feed } = target;
  return {
    runId,
    seed: scenario.seed,
    durationMs: scenario.duration,
    drainMs: scenario.drain,
    joinTimeoutMs: scenario.joinTimeout,
    sourceAddresses: sourceAddressesFor(context, target.gatewayNames.length, machine.platform, runId),
    groups: target.groups,
    topics: scenario.topics,
    target: target.planned,
    origin: feed !== undefined || hasViewerAuthors(target) ? 'authors' : target.logged ? 'log' : 'sightings',
    publisher: feed && { authors: feed.authors.length, subject: feed.subject },
    bodies: target.bodies,
    sequenced: target.sequenced,
    code: target.code,
    load: target.load,
  };
}

/** Runs a scenario from start to verdict, and leaves nothing running. */
export async function runScenario(loaded: RunnableScenario, options: RunOptions): Promise<Result> {
  const flaw = options.flaw ?? loaded.recipe?.flaw;
  try {
    return await withDisposers((defer) => runToResult(loaded, { ...options, flaw }, defer), loaded.redact);
  } catch (error) {
    redactError(error, loaded.redact);
    throw error;
  }
}

async function runToResult(loaded: RunnableScenario, options: RunOptions, defer: Defer): Promise<Result> {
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
    signal: options.signal,
    instrument: options.instrument,
    isTraced: options.tracer !== undefined,
    onSlowDrop(name, gateway) {
      const group = scenario.viewers.findIndex((candidate) => candidate.name === name);
      if (live !== undefined && group >= 0) live.run.count('slowDrops', 1, cohortOf(live.plan, group, gateway));
    },
    onChecks(checks) {
      if (live === undefined) return;
      const { run, plan } = live;
      try {
        for (const [name, { samples, sum }] of Object.entries(checks))
          countCheck(plan.load?.checks ?? {}, run, name, samples, sum);
      } catch (error) {
        run.count(`cause:checksUncounted:${messageOf(error)}`, 1);
      }
    },
  };

  const workerSet = await (options.workers ?? localWorkers)(context, defer);
  const { workers, agents, lookUp } = workerSet;
  for (const worker of workers)
    worker.onMessage((message) => message.type === 'tokensMade' && loaded.secrets.addTokenPrints(message.prints));
  const openFiles = Math.min(machine.openFiles, workerSet.openFiles);
  const target = await loaded.kind.open(scenario, { ...context, lookUp, machine: { ...machine, openFiles } });
  let targetClosed: Promise<void> | undefined;
  defer(() => targetClosed ?? target.close());
  if (hasSteps(scenario.faults)) await supervisor.faultExecutor.start();
  const crowded = options.workers === undefined && workers.length > CROWDED_WORKERS_PER_CORE * machine.cores;
  const { tracer } = options;
  const plan: Plan = { ...planOf(context, target), workers: workers.length, crowded, traced: tracer !== undefined };
  const run = new Run({
    ...target,
    feed: target.feed && (tracer?.wrapFeed(target.feed) ?? target.feed),
    scenario,
    plan,
    workers,
    redact,
    clockErrorMs: () => Math.max(0, ...agents().map(({ clockError }) => clockError)),
  });
  live = { loaded, plan, target, run };
  const interrupt = (): void => run.stop({ kind: 'interrupted' });
  if (options.signal?.aborted) interrupt();
  options.signal?.addEventListener('abort', interrupt);
  defer(() => options.signal?.removeEventListener('abort', interrupt));

  let finalState: unknown;
  const generator = [{ pid: () => process.pid }, ...workers].map(({ pid }) => ({ name: 'generator', pid }));
  run.add({
    processes: [...generator, ...target.processes],
    figures: () => (target.system ? { system: target.system() } : {}),
    async finish() {
      finalState = await target.auditLog?.(run.startEpochMs ?? 0).catch(run.doubtOnError('logAuditFailed'));
      // The components' last reports come as they close.
      targetClosed = target.close().catch(run.doubtOnError('targetNotClosed'));
      await targetClosed;
    },
  });
  run.add(target.record.partOf(run));
  const starters = [
    (started: LiveRun) => httpLoadPart(started, supervisor),
    workerSet.part,
    ...(options.watchers ?? []),
    (started: LiveRun) => resourcesPart(started, machine.memoryBytes),
    amplificationPart,
  ];
  for (const start of starters) {
    const part = (await start?.(live)) ?? {};
    run.add(part);
    defer(() => part.close?.(result));
  }

  const elapsed = Math.round(await run.execute());
  const { doubts, ...measurements } = redacted(run.measure(), redact);
  result = {
    formatVersion: RESULT_FORMAT_VERSION,
    mode: 'measured',
    ...judge(measurements, scenario.budgets, doubts),
    ...measurements,
    finalState: finalState ?? null,
    ...redacted(run.details(), redact),
    histograms: run.totals.encodedHistograms(),
    run: {
      id: context.runId,
      startedAt: new Date(run.startEpochMs ?? 0).toISOString(),
      elapsed,
      interrupted: run.isInterrupted,
      flaw: options.flaw ?? null,
      designViewers: loaded.kind.outline(scenario).designViewers ?? null,
      profile: null,
    },
    scenario: loaded.shown,
    machine,
    agents: agents(),
    versions: { grandstand: VERSION, node: process.versions.node, ...target.versions },
  };
  return result;
}
